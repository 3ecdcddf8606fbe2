#pragma once

#include <cstdint>

#include "hw/base/environment.hpp"
#include "hw/nand/die_shares.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// What a die is busy with and until when, and so which commands it takes. Its model gives the
/// times.
///
/// A die has two kinds of busy. Its ready/busy line tells whether it takes commands; in a cache
/// operation the array works on after the line shows ready.
class DieState {
 public:
  DieState(const Environment& environment, DiePosition position);

  /// Throws a Fault if the die cannot take the step at its time.
  void admit(const OnfiStep& step) const {
    if (step.start < array_ready_at_ || suspended_ || step.command == OnfiCommand::resume)
      admit_while_busy(step);
  }

  void held_bus(const Tenure& tenure) { shares_.held_bus(tenure); }

  /// Whether a suspend command that ends at `at` finds a program or an erase to suspend.
  [[nodiscard]] bool can_suspend(Time at) const {
    return at < array_ready_at_ && state_ != State::reading;
  }

  /// The command, which ended at `at`, has set the array to work on so many planes.
  void start(OnfiCommand command, std::size_t planes, Time at, Time ready_at, Time array_ready_at);

  [[nodiscard]] Time ready_at() const { return ready_at_; }
  [[nodiscard]] Time array_ready_at() const { return array_ready_at_; }
  [[nodiscard]] bool suspended() const { return suspended_; }

 private:
  enum class State : std::uint8_t { idle, reading, programming, erasing, suspending };

  void admit_while_busy(const OnfiStep& step) const;
  void suspend(Time at);
  void resume(Time at);

  DiePosition position_;
  Time ready_at_{};
  Time array_ready_at_{};
  State state_ = State::idle;
  std::size_t planes_ = 0;

  bool suspended_ = false;
  State suspended_state_ = State::idle;
  std::size_t suspended_planes_ = 0;

  DieShares shares_;
  std::uint64_t& suspends_;
  Signal state_signal_;
  Signal ready_signal_;
  Signal planes_signal_;
  Signal suspended_signal_;
};

}  // namespace ssdtlm
