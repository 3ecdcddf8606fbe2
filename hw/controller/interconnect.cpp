#include "hw/controller/interconnect.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting interconnect_model{
    {.key = "controller.interconnect",
     .initial = "crossbar",
     .choices = Registry<InterconnectFactory>::names,
     .description = "The model of the way between the cores and the flash controllers; see `ssdtlm "
                    "list interconnects`."}};

}  // namespace

std::unique_ptr<Interconnect> make_interconnect(const char* name, HardwareContext& context) {
  return Registry<InterconnectFactory>::find(context.settings.get(interconnect_model))
      .make(name, context);
}

Interconnect::Interconnect(const sc_core::sc_module_name& name, HardwareContext& context)
    : sc_module(name), geometry_(context.geometry) {
  from_cores.register_nb_transport_fw(this, &Interconnect::forward);
  from_cores.register_b_transport(this, &Interconnect::forward_untimed);
  to_channels.register_nb_transport_bw(this, &Interconnect::backward);
}

tlm::tlm_sync_enum Interconnect::forward(FlashPayload& op, tlm::tlm_phase& /*phase*/,
                                         sc_core::sc_time& delay) {
  carry_request(op, delay);
  return tlm::TLM_ACCEPTED;
}

tlm::tlm_sync_enum Interconnect::backward(int /*channel*/, FlashPayload& op,
                                          tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  carry_response(op, delay);
  return tlm::TLM_COMPLETED;
}

void Interconnect::forward_untimed(FlashPayload& op, sc_core::sc_time& delay) {
  to_channels[channel_of(op)]->b_transport(op, delay);
}

}  // namespace ssdtlm
