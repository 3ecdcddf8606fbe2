#include "hw/controller/memory.hpp"

namespace ssdtlm {
namespace {

/// The burst that one lookup takes, however small the entry.
constexpr std::uint64_t lookup_bytes = 32;

const DurationSetting dram_latency{
    {.key = "dram.latency",
     .initial = "60ns",
     .max = "1s",
     .description = "Time to the first byte, paid by each DMA and each table lookup."}};
const ByteRateSetting dram_rate{
    {.key = "dram.rate",
     .initial = "17GB/s",
     .min = "1kB/s",
     .word = "unlimited",
     .description = "Bandwidth that host DMA, flash DMA and table lookups (32 bytes each) share."}};
const DurationSetting sram_latency{{.key = "sram.latency",
                                    .initial = "4ns",
                                    .max = "1s",
                                    .description = "As `dram.latency`, for what lies in SRAM."}};
const ByteRateSetting sram_rate{{.key = "sram.rate",
                                 .initial = "64GB/s",
                                 .min = "1kB/s",
                                 .word = "unlimited",
                                 .description = "As `dram.rate`, for what lies in SRAM."}};
const ChoiceSetting memory_tables{{.key = "memory.tables",
                                   .initial = "dram",
                                   .choices = one_of({"dram", "sram"}),
                                   .description = "Where the firmware's tables and caches lie."}};
const ChoiceSetting memory_buffers{
    {.key = "memory.buffers",
     .initial = "dram",
     .choices = one_of({"dram", "sram"}),
     .description = "Where data lies on its way between host and flash."}};

}  // namespace

Memory::Bank::Bank(HardwareContext& context, const std::string& name)
    : pipe(context.statistics.utilization(name + ".utilization", "Share of the bandwidth in use.")),
      dma_bytes(
          context.statistics.counter(name + ".dma_bytes", "Bytes that host and flash DMA moved.")),
      lookups(context.statistics.counter(name + ".lookups", "Accesses to the firmware's tables.")),
      busy(context.signals.declare_flag("memory." + name + "_busy")) {}

Time Memory::Bank::serve(Time now, Time ready, std::uint64_t bytes_moved, std::uint64_t accesses) {
  const Time service = rate.time_for(bytes_moved);
  const Time end = pipe.pass(now, ready, service);
  busy.pulse(pipe.free_at() - service, pipe.free_at());
  return later(end, TimeSum{latency} * accesses);
}

Memory::Memory(const sc_core::sc_module_name& name, HardwareContext& context)
    : sc_module(name),
      context_(context),
      dram_(context, "dram"),
      sram_(context, "sram"),
      tables_(bank_for(memory_tables)),
      buffers_(bank_for(memory_buffers)) {
  socket.register_nb_transport_fw(this, &Memory::access);
}

Memory::Bank& Memory::bank_for(const ChoiceSetting& place) {
  const bool on_chip = context_.settings.get(place) == "sram";
  Bank& bank = on_chip ? sram_ : dram_;
  bank.latency = context_.settings.get(on_chip ? sram_latency : dram_latency);
  bank.rate = context_.settings.get(on_chip ? sram_rate : dram_rate);
  return bank;
}

tlm::tlm_sync_enum Memory::access(int /*initiator*/, ServicePayload& work,
                                  tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  if (context_.untimed) return tlm::TLM_COMPLETED;
  tables_.lookups += work.lookups;
  buffers_.dma_bytes += work.bytes;
  const auto costs_time = [](const Bank& bank) {
    return bank.latency != Time{} || !bank.rate.unlimited();
  };
  if (!costs_time(tables_) && !costs_time(buffers_)) return tlm::TLM_COMPLETED;

  const Time now = context_.event_queue.now();
  Time end = now + from_sc(delay);
  if (work.lookups != 0) end = tables_.serve(now, end, work.lookups * lookup_bytes, work.lookups);
  if (work.bytes != 0) end = buffers_.serve(now, end, work.bytes, 1);
  delay = to_sc(end - now);
  return tlm::TLM_COMPLETED;
}

}  // namespace ssdtlm
