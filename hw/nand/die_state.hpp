#pragma once

#include <cstdint>
#include <optional>

#include "hw/base/environment.hpp"
#include "hw/nand/die_shares.hpp"
#include "hw/nand/plane_reads.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// What a die is busy with and until when, and so which commands it takes. Its model gives the
/// times.
///
/// A die has two kinds of busy. Its ready/busy line tells whether it takes commands; in a cache
/// operation the array works on after the line shows ready. Under `flash.plane_reads` a read has
/// both for its group of planes alone.
class DieState {
 public:
  DieState(const Environment& environment, DiePosition position, const PlaneGroups& groups);

  /// Throws a Fault if the die cannot take the step at its time.
  void admit(const OnfiStep& step) const {
    if (step.start < array_ready_at_ || suspended_ || step.command == OnfiCommand::resume)
      admit_while_busy(step);
    if (plane_reads_ && step.start < plane_reads_->array_ready_at()) admit_while_planes_read(step);
  }

  void held_bus(const Tenure& tenure) { shares_.held_bus(tenure); }
  /// Comes when the tenure has its answer.
  void answered(const Tenure& tenure) {
    if (plane_reads_) plane_reads_->book(tenure);
  }

  /// Whether a suspend command that ends at `at` finds a program or an erase to suspend.
  [[nodiscard]] bool can_suspend(Time at) const {
    return at < array_ready_at_ && state_ != State::reading;
  }

  /// The step, which ended at `at`, has set the array to work on so many planes.
  void start(const OnfiStep& step, std::size_t planes, Time at, Time ready_at, Time array_ready_at);

  /// Of the planes that the step concerns.
  [[nodiscard]] Time ready_at(const OnfiStep& step) const {
    return in_group(step) ? plane_reads_->group_of(step).ready_at : ready_at_;
  }
  [[nodiscard]] Time array_ready_at(const OnfiStep& step) const {
    return in_group(step) ? plane_reads_->group_of(step).array_ready_at : array_ready_at_;
  }
  [[nodiscard]] bool suspended() const { return suspended_; }

 private:
  enum class State : std::uint8_t { idle, reading, programming, erasing, suspending };

  [[nodiscard]] bool in_group(const OnfiStep& step) const {
    return plane_reads_ && serves_read(step);
  }
  [[noreturn]] void refuse(const OnfiStep& step, const std::string& when) const;
  void admit_while_busy(const OnfiStep& step) const;
  void admit_while_planes_read(const OnfiStep& step) const;
  void start_in_group(const OnfiStep& step, std::size_t planes, Time ready_at, Time array_ready_at);
  void check_order(OnfiCommand command, Time from, Time array_ready_at) const;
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
  std::optional<PlaneReads> plane_reads_;
  std::uint64_t& suspends_;
  Signal state_signal_;
  Signal ready_signal_;
  Signal planes_signal_;
  Signal suspended_signal_;
};

}  // namespace ssdtlm
