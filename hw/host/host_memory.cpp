#include "hw/host/host_memory.hpp"

#include <algorithm>

#include "hw/base/table_memory.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/host/host_protocol.hpp"

namespace ssdtlm {
namespace {

const DurationSetting host_memory_latency{
    {.key = "host.memory_latency",
     .initial = "200ns",
     .max = "1s",
     .description = "What the host takes to answer a read of the host memory buffer, between the "
                    "two flights over the link."}};
const CountSetting host_memory_reads{
    {.key = "nvme.host_memory_reads",
     .initial = "8",
     .min = "1",
     .max = "1024",
     .description = "Lookups in the host memory buffer that one firmware thread has under way at "
                    "once, and that so share a round trip."}};

}  // namespace

HostMemory::HostMemory(const sc_core::sc_module_name& name, HardwareContext& context, Link& link)
    : sc_module(name),
      context_(context),
      link_(link),
      round_trip_(link.round_trip() + context.settings.get(host_memory_latency)),
      reads_at_once_(context.settings.get(host_memory_reads)),
      lookups_(context.statistics.counter("host.memory.lookups",
                                          "Entries of tables that were read over the link.")),
      bytes_fetched_(context.statistics.counter(
          "host.memory.bytes_fetched", "Bytes of tables that a DMA brought to the drive.")),
      bytes_stored_(context.statistics.counter("host.memory.bytes_stored",
                                               "Bytes of tables that a DMA took to the host.")),
      busy_(context.signals.declare_flag("host.memory_busy")) {
  if (is_sata(context.settings)) {
    throw InputError(
        "memory.tables: `host` needs host.interface=nvme, since a SATA drive cannot reach the "
        "host's memory by itself; a SATA drive without DRAM has `sram`");
  }
  context.statistics.constant("host.memory.size_bytes", "The host memory buffer.",
                              host_memory_bytes(context.settings));
  socket.register_nb_transport_fw(this, &HostMemory::serve);
}

tlm::tlm_sync_enum HostMemory::serve(MemoryPayload& access, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) {
  if (context_.untimed) return tlm::TLM_COMPLETED;
  const Time start = context_.event_queue.time_after(delay);
  const Time end = end_of(access, start);
  busy_until_ = std::max(busy_until_, end);
  busy_.pulse(start, busy_until_);
  delay = context_.event_queue.delay_until(end);
  return tlm::TLM_COMPLETED;
}

Time HostMemory::end_of(const MemoryAccess& access, Time start) {
  if (access.kind == MemoryAccess::Kind::write) {
    bytes_stored_ += access.count;
    return link_.write_host_memory(start, access.count);
  }
  if (access.kind == MemoryAccess::Kind::read) {
    bytes_fetched_ += access.count;
    return link_.read_host_memory(start, 1, access.count, round_trip_);
  }
  lookups_ += access.count;
  const Time trips = later(Time{}, TimeSum{round_trip_} * divide_up(access.count, reads_at_once_));
  return link_.read_host_memory(start, access.count, access.count * lookup_bytes, trips);
}

}  // namespace ssdtlm
