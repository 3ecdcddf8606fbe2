#include "hw/memory/memory_bus.hpp"

#include "hw/base/table_memory.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting memory_buffers{
    {.key = "memory.buffers",
     .initial = "dram",
     .choices = one_of({"dram", "sram"}),
     .description = "Where data lies on its way between host and flash."}};
const ChoiceSetting dram_model{
    {.key = "dram.model",
     .initial = "pipe",
     .choices = Registry<MemoryFactory>::names,
     .description = "The model of the DRAM; see `ssdtlm list memories`."}};
const ChoiceSetting sram_model{{.key = "sram.model",
                                .initial = "pipe",
                                .choices = Registry<MemoryFactory>::names,
                                .description = "As `dram.model`, for the SRAM."}};

}  // namespace

MemoryBus::Memory::Memory(HardwareContext& context, const std::string& name)
    : site{name,
           context.statistics.utilization(name + ".utilization",
                                          "Share of the bandwidth in use; with a model of your "
                                          "own, of the run in which a burst awaits its response."),
           context.signals.declare_flag("memory." + name + "_busy")},
      dma_bytes(
          context.statistics.counter(name + ".dma_bytes", "Bytes that host and flash DMA moved.")),
      lookups(context.statistics.counter(name + ".lookups", "Accesses to the firmware's tables.")) {
}

MemoryBus::MemoryBus(const sc_core::sc_module_name& name, HardwareContext& context,
                     const Exit& exit)
    : sc_module(name),
      context_(context),
      dram_(context, "dram"),
      sram_(context, "sram"),
      tables_(memory_for(memory_tables, exit)),
      buffers_(memory_for(memory_buffers, exit)) {
  socket.register_nb_transport_fw(this, &MemoryBus::route);
}

MemoryBus::Memory& MemoryBus::memory_for(const ChoiceSetting& place, const Exit& exit) {
  // What a drive does not keep in the host's memory, it keeps in its SRAM.
  const bool on_chip = context_.settings.get(place) != "dram";
  Memory& memory = on_chip ? sram_ : dram_;
  if (memory.model) return memory;
  const MemoryFactory& factory =
      Registry<MemoryFactory>::find(context_.settings.get(on_chip ? sram_model : dram_model));
  memory.model = factory.make(memory.site.name.c_str(), context_, memory.site);
  BurstEngine::Socket& port = memory.port.emplace(("to_" + memory.site.name).c_str());
  memory.model->connect(exit(port));
  if (const MemoryTraits traits = memory.model->traits(); !traits.books_ahead) {
    memory.bursts.emplace(context_.event_queue, port, memory.site, traits,
                          std::bind_front(&MemoryBus::respond, this));
  }
  return memory;
}

bool MemoryBus::idle() const {
  return (!dram_.bursts || dram_.bursts->idle()) && (!sram_.bursts || sram_.bursts->idle());
}

tlm::tlm_sync_enum MemoryBus::route(int initiator, MemoryPayload& access, tlm::tlm_phase& phase,
                                    sc_core::sc_time& delay) {
  if (context_.untimed || access.count == 0) return tlm::TLM_COMPLETED;
  const bool lookups = access.kind == MemoryAccess::Kind::lookups;
  Memory& memory = lookups ? tables_ : buffers_;
  (lookups ? memory.lookups : memory.dma_bytes) += access.count;
  if (memory.bursts) [[unlikely]] {
    memory.bursts->start(initiator, access, context_.event_queue.time_after(delay));
    return tlm::TLM_ACCEPTED;
  }
  // The generic payload describes the first bytes, and its extension all of them.
  access.set_command(access.kind == MemoryAccess::Kind::write ? tlm::TLM_WRITE_COMMAND
                                                              : tlm::TLM_READ_COMMAND);
  access.set_address(access.address);
  access.set_data_ptr(first_bytes_.data());
  access.set_data_length(lookup_bytes);
  access.set_streaming_width(lookup_bytes);
  access.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  return (*memory.port)->nb_transport_fw(access, phase, delay);
}

void MemoryBus::respond(int initiator, MemoryPayload& access, Time end) {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = context_.event_queue.delay_until(end);
  socket[initiator]->nb_transport_bw(access, phase, delay);
}

}  // namespace ssdtlm
