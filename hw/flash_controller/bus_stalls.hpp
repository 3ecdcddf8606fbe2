#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// When the host's work kept a die only for the sake of the bus. Whoever waited for the die then
/// waited for the bus.
class BusStalls {
 public:
  /// `oldest_wait` tells how far back a wait can still reach. It is asked seldom.
  explicit BusStalls(std::function<Time()> oldest_wait) : oldest_wait_(std::move(oldest_wait)) {}

  /// What earlier stalls cover counts once.
  void add(Time from, Time to) {
    const Stall last = stalls_.back();
    if (to <= last.end) return;
    if (stalls_.size() == forget_at_) forget();
    stalls_.push_back({to, last.total + (to - std::max(from, last.end))});
  }

  [[nodiscard]] Time between(Time from, Time to) const { return until(to) - until(from); }

 private:
  struct Stall {
    Time end{};
    Time total{};  ///< Of this one and all before it.
  };

  static constexpr std::size_t least_history = 32;

  void forget();
  [[nodiscard]] Time until(Time at) const;

  std::vector<Stall> stalls_{1};
  std::size_t forget_at_ = least_history;
  std::function<Time()> oldest_wait_;
};

}  // namespace ssdtlm
