#pragma once

#include <algorithm>
#include <cstdint>

#include "hw/base/environment.hpp"
#include "hw/nand/die_shares.hpp"
#include "hw/nand/nand_features.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// When a die is busy, and which commands it takes meanwhile.
///
/// A die has two kinds of busy. Its ready/busy line tells whether it takes commands; in a cache
/// operation the array works on after the line shows ready.
class DieTiming {
 public:
  DieTiming(const Environment& environment, DiePosition position);

  /// Throws a Fault if the die cannot take the step at its time.
  void admit(const OnfiStep& step) const {
    if (step.start < array_ready_at_ || suspended_) admit_while_busy(step);
  }

  /// Starts what the step starts, on that many planes.
  void advance(const OnfiStep& step, std::size_t planes);

  void held_bus(const Tenure& tenure) { shares_.held_bus(tenure); }

  /// Gives the tenure, which has ended, the die's answer.
  void answer(Tenure& tenure) const {
    tenure.ready = ready_at_ <= tenure.steps.back().start;
    tenure.ready_at = std::max(ready_at_, tenure.end());
    tenure.array_ready_at = array_ready_at_;
    tenure.suspended = suspended_;
  }

 private:
  enum class State : std::uint8_t { idle, reading, programming, erasing, suspending };

  void admit_while_busy(const OnfiStep& step) const;
  /// The array takes up the work when it can, for `lead` with the line busy and then `duration`.
  void work(State state, Time at, Time lead, Time duration, bool in_background);
  void suspend(const OnfiStep& step);
  void resume(const OnfiStep& step);

  DiePosition position_;
  ArrayTimes times_;
  Time ready_at_{};
  Time array_ready_at_{};
  Time progress_from_{};
  State state_ = State::idle;
  std::size_t planes_ = 0;

  bool suspended_ = false;
  State suspended_state_ = State::idle;
  std::size_t suspended_planes_ = 0;
  Time remaining_{};

  DieShares shares_;
  std::uint64_t& suspends_;
  Signal state_signal_;
  Signal ready_signal_;
  Signal planes_signal_;
  Signal suspended_signal_;
};

}  // namespace ssdtlm
