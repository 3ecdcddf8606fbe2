#include "hw/controller/interconnect.hpp"

namespace ssdtlm {
namespace {

const DurationSetting interconnect_latency{
    {.key = "controller.interconnect_latency",
     .initial = "50ns",
     .max = "1s",
     .description = "Time for a flash operation to reach its flash controller, and again for its "
                    "result to return."}};

}  // namespace

Interconnect::Interconnect(const sc_core::sc_module_name& name, HardwareContext& context)
    : sc_module(name), context_(context), latency_(context.settings.get(interconnect_latency)) {
  from_cores.register_nb_transport_fw(this, &Interconnect::forward);
  from_cores.register_transport_dbg(this, &Interconnect::forget);
  to_channels.register_nb_transport_bw(this, &Interconnect::backward);
}

unsigned Interconnect::forget(FlashPayload& stale) {
  const auto channel = static_cast<int>(context_.geometry.channel_of(stale.address.plane));
  return to_channels[channel]->transport_dbg(stale);
}

void Interconnect::cross(FlashOp& op, sc_core::sc_time& delay) const {
  if (context_.untimed) return;
  op.breakdown.add(Stage::interconnect, latency_);
  delay += to_sc(latency_);
}

tlm::tlm_sync_enum Interconnect::forward(FlashPayload& op, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay) {
  cross(op, delay);
  const auto channel = static_cast<int>(context_.geometry.channel_of(op.address.plane));
  return to_channels[channel]->nb_transport_fw(op, phase, delay);
}

tlm::tlm_sync_enum Interconnect::backward(int /*channel*/, FlashPayload& op, tlm::tlm_phase& phase,
                                          sc_core::sc_time& delay) {
  cross(op, delay);
  return from_cores->nb_transport_bw(op, phase, delay);
}

}  // namespace ssdtlm
