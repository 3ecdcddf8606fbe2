#pragma once

#include "hw/context.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Carries flash operations from the cores to their channel's flash controller, and back.
class Interconnect : public sc_core::sc_module {
 public:
  Interconnect(const sc_core::sc_module_name& name, HardwareContext& context);

  Target<Interconnect, FlashOp> from_cores{"from_cores"};
  MultiInitiator<Interconnect, FlashOp> to_channels{"to_channels"};

 private:
  tlm::tlm_sync_enum forward(FlashPayload& op, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum backward(int channel, FlashPayload& op, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  unsigned forget(FlashPayload& stale);
  void cross(FlashOp& op, sc_core::sc_time& delay) const;

  HardwareContext& context_;
  Time latency_;
};

}  // namespace ssdtlm
