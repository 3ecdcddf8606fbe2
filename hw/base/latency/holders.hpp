#pragma once

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "hw/base/latency/latency_breakdown.hpp"

namespace ssdtlm {

/// Which traffic class held a resource when, so that a wait for it can be divided among them. A
/// traffic class counts as the holder until the next one takes over.
class Holders {
 public:
  /// `oldest_wait` tells how far back a wait can still reach. It is asked seldom.
  explicit Holders(std::function<Time()> oldest_wait) : oldest_wait_(std::move(oldest_wait)) {}

  /// `from` never goes back.
  void hold(Time from, TrafficClass traffic_class) {
    if (traffic_class != latest_.traffic_class) change(from, traffic_class);
  }

  /// Charges the latency breakdown for waiting from its clock until `until`.
  void charge(LatencyBreakdown& breakdown, Stage stage, Time until) const {
    if (until <= breakdown.clock()) return;
    if (breakdown.clock() >= latest_.from) {
      breakdown.add({stage, latest_.traffic_class}, until - breakdown.clock());
    } else {
      divide(breakdown, stage, until);
    }
  }

 private:
  using ClassTimes = std::array<Time, traffic_class_names.size()>;

  struct Spell {
    Time from{};
    TrafficClass traffic_class = TrafficClass::host_read;
    ClassTimes held_before{};
  };

  static constexpr std::size_t least_history = 64;

  void change(Time from, TrafficClass traffic_class);
  void divide(LatencyBreakdown& breakdown, Stage stage, Time until) const;
  [[nodiscard]] ClassTimes held_until(Time at) const;

  Spell latest_;
  std::vector<Spell> earlier_;
  std::size_t forget_at_ = least_history;
  std::function<Time()> oldest_wait_;
};

}  // namespace ssdtlm
