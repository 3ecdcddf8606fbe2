#pragma once

#include <cstdint>
#include <memory>

#include "hw/base/util/registry.hpp"
#include "hw/context.hpp"
#include "hw/protocol/memory_port.hpp"

namespace ssdtlm {

/// The controller of one channel, which turns flash operations into tenures of its bus. This class
/// speaks the protocols of its three sockets, and carries out the untimed operations of
/// preconditioning. A model derives from it, and decides what happens when.
class FlashController : public sc_core::sc_module {
 public:
  FlashController(const sc_core::sc_module_name& name, HardwareContext& context,
                  std::uint32_t channel);

  Target<FlashController, FlashOp> interconnect{"interconnect"};
  Initiator<FlashController, Tenure> bus{"bus"};
  MemoryPort memory;

  /// At a power cut it may `respond` at once to the operations that have not begun. Those that it
  /// carries out change no cell.
  virtual void drop_queues() {}
  /// The power returns when this holds, and every operation is back.
  [[nodiscard]] virtual bool at_rest() const { return true; }

 protected:
  /// The operation is there at `arrival`, which may lie ahead.
  virtual void accept(FlashOp& op, Time arrival) = 0;
  /// The tenure holds the bus until `released`, and its die is ready at `ready`. Both may lie
  /// ahead.
  virtual void granted(TenurePayload& tenure, Time released, Time ready) = 0;
  /// Ends a `dma` that has returned false.
  virtual void dma_ended(FlashOp& /*op*/) {}

  /// Asks for the bus from `at` on. A tenure that takes no time is granted within this call.
  void request_bus(TenurePayload& tenure, Time at) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = event_queue_.delay_until(at);
    if (bus->nb_transport_fw(tenure, phase, delay) == tlm::TLM_COMPLETED)
      granted(tenure, at, event_queue_.time_after(delay));
  }

  /// Moves a program's bytes out of the buffer memory, or a read's into it, from the clock of the
  /// operation's latency breakdown. Returns true if that clock already stands at the end.
  bool dma(FlashOp& op, std::uint32_t bytes) {
    const bool into_memory = op.command == FlashCommand::read;
    return memory.dma(into_memory ? MemoryAccess::Kind::write : MemoryAccess::Kind::read, bytes,
                      op.breakdown, &op);
  }

  /// Returns the operation at `at`. Time that no stage has been charged with counts as `array`.
  void respond(FlashOp& op, Time at) {
    op.breakdown.charge_until(Stage::array, at);
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = event_queue_.delay_until(at);
    interconnect->nb_transport_bw(static_cast<FlashPayload&>(op), phase, delay);
  }

 private:
  tlm::tlm_sync_enum from_interconnect(FlashPayload& op, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay);
  tlm::tlm_sync_enum from_bus(TenurePayload& tenure, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  void run_untimed(FlashPayload& op, sc_core::sc_time& delay);

  const Geometry& geometry_;
  const EventQueue& event_queue_;
  Time released_{};  ///< Of the tenure between its END_REQ and its BEGIN_RESP.
  TenurePayload untimed_;
};

using FlashControllerFactory =
    Factory<FlashController, const sc_core::sc_module_name&, HardwareContext&, std::uint32_t>;

/// Turns off the defaults that change what a die takes from its controller, unless that is the
/// shipped one. A user's model that keeps their rules has them given.
Settings limit_to_controller(Settings settings);

/// The model that `flash.controller` names.
std::unique_ptr<FlashController> make_flash_controller(const char* name, HardwareContext& context,
                                                       std::uint32_t channel);

}  // namespace ssdtlm
