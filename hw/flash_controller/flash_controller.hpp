#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/context.hpp"
#include "hw/flash_controller/die_sequencer.hpp"
#include "hw/flash_controller/ecc_engine.hpp"
#include "hw/protocol/service.hpp"

namespace ssdtlm {

/// The controller of one channel: a queue and a sequencer for each die, ECC, and the DMA between
/// the bus and the buffer memory.
class FlashController : public sc_core::sc_module {
 public:
  FlashController(const sc_core::sc_module_name& name, HardwareContext& context,
                  std::uint32_t channel);

  Target<FlashController, FlashOp> interconnect{"interconnect"};
  Initiator<FlashController, Tenure> bus{"bus"};
  ServicePort memory;

  [[nodiscard]] const Holders& bus_holders() const { return bus_holders_; }

  /// For a power cut: forgets the operations that have not begun.
  void drop_queues();
  [[nodiscard]] bool at_rest() const;

 private:
  [[nodiscard]] Time oldest_bus_wait() const;
  friend class DieSequencer;

  tlm::tlm_sync_enum accept(FlashPayload& op, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  unsigned forget(FlashPayload& stale);
  tlm::tlm_sync_enum granted(Payload<Tenure>& tenure, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  /// Takes a read through ECC and into memory. Returns false if it must be tried again.
  bool deliver_read(FlashOp& op, std::uint32_t erases);
  /// Returns an operation to the firmware.
  void deliver(FlashOp& op);

  /// A program moves the whole page, and a read the whole codewords that hold its sectors.
  [[nodiscard]] std::uint32_t data_bytes(const FlashOp& op) const;
  /// The data bytes with their share of the spare area.
  [[nodiscard]] std::uint32_t bus_bytes(const FlashOp& op) const;

  [[nodiscard]] std::uint32_t spare_bytes(std::uint32_t data) const;
  [[nodiscard]] std::uint32_t spare_bytes_of_page() const {
    return spare_bytes(context_.geometry.page_size);
  }

  HardwareContext& context_;
  EccEngine ecc_;
  double spare_ratio_;
  std::vector<std::unique_ptr<DieSequencer>> sequencers_;
  Holders bus_holders_{[this] { return oldest_bus_wait(); }};
};

}  // namespace ssdtlm
