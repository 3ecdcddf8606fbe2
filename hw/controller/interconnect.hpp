#pragma once

#include <memory>

#include "hw/base/util/registry.hpp"
#include "hw/context.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Carries flash operations from the cores to their channel's flash controller, and back. A model
/// says how long that takes: it passes each operation on, at once with a longer delay, or later.
/// Preconditioning, which takes no time, goes past the model.
class Interconnect : public sc_core::sc_module {
 public:
  Interconnect(const sc_core::sc_module_name& name, HardwareContext& context);

  Target<Interconnect, FlashOp> from_cores{"from_cores"};
  MultiInitiator<Interconnect, FlashOp> to_channels{"to_channels"};

 protected:
  /// The operation enters after `delay`. The programs and erases of a block must keep their order.
  virtual void carry_request(FlashPayload& op, sc_core::sc_time delay) = 0;
  virtual void carry_response(FlashPayload& op, sc_core::sc_time delay) = 0;

  void send_to_channel(FlashPayload& op, sc_core::sc_time delay) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    to_channels[channel_of(op)]->nb_transport_fw(op, phase, delay);
  }
  void send_to_cores(FlashPayload& op, sc_core::sc_time delay) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    from_cores->nb_transport_bw(op, phase, delay);
  }

 private:
  [[nodiscard]] int channel_of(const FlashOp& op) const {
    return static_cast<int>(geometry_.channel_of(op.address.plane));
  }
  tlm::tlm_sync_enum forward(FlashPayload& op, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum backward(int channel, FlashPayload& op, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  void forward_untimed(FlashPayload& op, sc_core::sc_time& delay);

  const Geometry& geometry_;
};

using InterconnectFactory = Factory<Interconnect, const sc_core::sc_module_name&, HardwareContext&>;

/// The model that `controller.interconnect` names.
std::unique_ptr<Interconnect> make_interconnect(const char* name, HardwareContext& context);

}  // namespace ssdtlm
