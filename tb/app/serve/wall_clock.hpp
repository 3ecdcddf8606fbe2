#pragma once

#include <algorithm>
#include <chrono>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// Ties a drive's clock to the wall's. The drive's never runs ahead, and never hurries to catch up
/// more than one step, so no request takes less real time than simulated time.
class WallClock {
 public:
  /// The drive's clock shows `now`.
  void start(Time now) {
    started_ = std::chrono::steady_clock::now();
    offset_ = now;
  }

  /// It showed the same as the drive's at the start.
  [[nodiscard]] Time wall() const {
    return offset_ + std::chrono::duration_cast<Time>(std::chrono::steady_clock::now() - started_);
  }
  /// What the drive's clock has lost for good.
  [[nodiscard]] Time lost() const { return lost_; }

  /// How far the drive may go on from `now`.
  Time step_from(Time now) {
    const Time due = wall() - lost_;
    const Time next = std::min(due, now + longest_step);
    lost_ += due - next;
    return next;
  }

 private:
  /// The network is not served during a step.
  static constexpr Time longest_step = std::chrono::milliseconds(10);

  std::chrono::steady_clock::time_point started_;
  Time offset_{};
  Time lost_{};
};

}  // namespace ssdtlm
