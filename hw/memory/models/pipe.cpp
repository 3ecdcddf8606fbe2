#include "hw/base/kernel/pipe.hpp"

#include "hw/memory/memory_model.hpp"
#include "hw/protocol/memory_access.hpp"

namespace ssdtlm {
namespace {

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

/// A latency and a bandwidth, whatever the address. It stores nothing.
class PipeMemory final : public MemoryModel {
 public:
  PipeMemory(const sc_core::sc_module_name& name, HardwareContext& context, const MemorySite& site)
      : MemoryModel(name),
        event_queue_(context.event_queue),
        latency_(context.settings.get(site.name == "sram" ? sram_latency : dram_latency)),
        rate_(context.settings.get(site.name == "sram" ? sram_rate : dram_rate)),
        pipe_(site.busy),
        busy_(site.busy_signal) {
    socket_.register_nb_transport_fw(this, &PipeMemory::serve);
  }

  void connect(tlm::tlm_initiator_socket<>& port) override { port.bind(socket_); }
  [[nodiscard]] MemoryTraits traits() const override { return {.books_ahead = true}; }

 private:
  tlm::tlm_sync_enum serve(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                           sc_core::sc_time& delay) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (latency_ == Time{} && rate_.unlimited()) return tlm::TLM_COMPLETED;
    const MemoryAccess& access = static_cast<MemoryPayload&>(payload);
    const bool chain = access.kind == MemoryAccess::Kind::lookups;
    const Time service = rate_.time_for(chain ? access.count * lookup_bytes : access.count);
    const Time end = pipe_.pass(event_queue_.now(), event_queue_.time_after(delay), service);
    busy_.pulse(pipe_.free_at() - service, pipe_.free_at());
    delay = event_queue_.delay_until(later(end, TimeSum{latency_} * (chain ? access.count : 1)));
    return tlm::TLM_COMPLETED;
  }

  tlm_utils::passthrough_target_socket<PipeMemory> socket_{"socket"};
  const EventQueue& event_queue_;
  Time latency_;
  Rate rate_;
  Pipe pipe_;
  Signal busy_;
};

const Registration<MemoryFactory> pipe_registration{
    {"pipe", "A latency and a bandwidth, whatever the address.",
     MemoryFactory::construct<PipeMemory>}};

}  // namespace
}  // namespace ssdtlm
