#pragma once

#include <vector>

#include "hw/base/latency/root_causes.hpp"

namespace ssdtlm {

/// How running totals of root causes have grown. It is thinned out with age, so it stays small: the
/// start of a stretch is found to within a sixteenth of its age.
class RootHistory {
 public:
  struct Point {
    Time at{};
    RootTimes totals{};
  };

  void clear() { points_.clear(); }

  /// The totals at `at`, which never goes back.
  void note(Time at, const RootTimes& totals) {
    if (points_.size() >= thin_at_) thin_out();
    points_.push_back({at, totals});
  }

  /// The growth between two times, if it was even from each point to the next. Before the first
  /// point the totals grew from zero as fast as time.
  [[nodiscard]] RootMix growth(Time from, Time to) const;

  /// The growth up to the last point, if it came in steps at the points, from `from` on.
  [[nodiscard]] RootMix steps_since(Time from) const;

 private:
  static constexpr std::size_t least_thinned = 64;

  void thin_out();

  std::vector<Point> points_;
  std::size_t thin_at_ = least_thinned;
};

}  // namespace ssdtlm
