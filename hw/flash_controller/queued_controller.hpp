#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/flash_controller/die_sequencer.hpp"
#include "hw/flash_controller/ecc_engine.hpp"
#include "hw/flash_controller/flash_controller.hpp"

namespace ssdtlm {

/// The shipped flash controller: a queue and a sequencer for each die, ECC, and the DMA between the
/// bus and the buffer memory.
class QueuedController final : public FlashController {
 public:
  QueuedController(const sc_core::sc_module_name& name, HardwareContext& context,
                   std::uint32_t channel);

  void drop_queues() override;
  [[nodiscard]] bool at_rest() const override;

 private:
  friend class DieSequencer;
  friend class Sequencer;

  void accept(FlashOp& op, Time arrival) override;
  void granted(TenurePayload& tenure, Time released, Time ready) override;
  void dma_ended(FlashOp& op) override;
  /// Takes a read through ECC and into memory. Returns false if it must be tried again.
  bool deliver_read(FlashOp& op, CellCondition cells);
  /// Returns an operation to the firmware.
  void deliver(FlashOp& op) { respond(op, op.breakdown.clock()); }

  [[nodiscard]] DieSequencer& sequencer_for(const FlashOp& op) const {
    return *sequencers_[context_.geometry.die_on_channel(op.address.plane)];
  }
  [[nodiscard]] Time oldest_bus_wait() const;

  /// A program moves the whole page, and a read the whole codewords that hold its sectors.
  [[nodiscard]] std::uint32_t data_bytes(const FlashOp& op) const;
  /// The data bytes with their share of the spare area.
  [[nodiscard]] std::uint32_t bus_bytes(const FlashOp& op) const;
  /// What a partial-page read of the group senses in each plane; zero if it needs a whole page.
  [[nodiscard]] std::uint32_t sensed_bytes(const OpGroup& group) const;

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
