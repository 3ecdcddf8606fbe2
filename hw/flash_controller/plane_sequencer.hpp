#pragma once

#include <cstdint>

#include "hw/flash_controller/sequencer.hpp"

namespace ssdtlm {

class DieSequencer;

/// Runs the reads of one independent group of planes, which its die's sequencer hands to it.
class PlaneSequencer final : public Sequencer {
 public:
  PlaneSequencer(DieSequencer& owner, HardwareContext& context, std::uint32_t channel,
                 PlaneSet planes);

  /// Takes the read at that place of the die's queue, and begins it no sooner than `at`.
  void start(std::size_t place, Time at);
  /// The earliest clock of the reads that it has taken.
  [[nodiscard]] Time oldest_taken() const;

 private:
  bool take_next_read() override;
  void retry(FlashOp& op) override;
  void finish_at(Time end) override;
  [[nodiscard]] Time oldest_wait() const override;

  DieSequencer& owner_;
  Time free_at_{};
};

}  // namespace ssdtlm
