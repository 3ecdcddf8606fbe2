#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/environment.hpp"
#include "hw/nand/nand_features.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// Until when each independent group of a die's planes is busy with a read.
class PlaneReads {
 public:
  struct Group {
    Time ready_at{};
    Time array_ready_at{};  ///< Later than that in a cache read.
    std::size_t planes = 0;
    Time booked_until{};  ///< In `plane_utilization`.
  };

  PlaneReads(const Environment& environment, DiePosition position, const PlaneGroups& groups);

  [[nodiscard]] const Group& group_of(const OnfiStep& step) const {
    return groups_[layout_.of(step.op->address.plane)];
  }
  /// Of the last group to be so.
  [[nodiscard]] Time ready_at() const { return ready_at_; }
  [[nodiscard]] Time array_ready_at() const { return array_ready_at_; }

  /// The step has set so many planes of its group to work.
  void start(const OnfiStep& step, std::size_t planes, Time ready_at, Time array_ready_at);
  /// The tenure, and the array's work after it, occupy a read's group, or else every group.
  void book(const Tenure& tenure);
  /// Sets the number of planes that sense, from `at` until they all have ended.
  void show(Signal planes, Time at) const;

 private:
  PlaneGroups layout_;
  std::vector<Group> groups_;
  Time ready_at_{};
  Time array_ready_at_{};
  TimeSum& occupied_;
  std::uint64_t& overlapped_;
};

}  // namespace ssdtlm
