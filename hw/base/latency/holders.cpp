#include "hw/base/latency/holders.hpp"

#include <algorithm>

namespace ssdtlm {

void Holders::change(Time from, TrafficClass traffic_class) {
  if (earlier_.size() == forget_at_) {
    const auto needed = std::ranges::upper_bound(earlier_, oldest_wait_(), {}, &Spell::from);
    if (needed != earlier_.begin()) earlier_.erase(earlier_.begin(), needed - 1);
    forget_at_ = std::max(least_history, 2 * earlier_.size());
  }
  earlier_.push_back(latest_);
  latest_.held_before[raw(latest_.traffic_class)] += from - latest_.from;
  latest_.from = from;
  latest_.traffic_class = traffic_class;
}

Holders::ClassTimes Holders::held_until(Time at) const {
  const Spell* spell = &latest_;
  if (at < latest_.from) {
    const auto after = std::ranges::upper_bound(earlier_, at, {}, &Spell::from);
    spell = &*(after == earlier_.begin() ? after : after - 1);
  }
  ClassTimes held = spell->held_before;
  held[raw(spell->traffic_class)] += at - spell->from;
  return held;
}

void Holders::divide(LatencyBreakdown& breakdown, Stage stage, Time until) const {
  const ClassTimes before = held_until(breakdown.clock());
  const ClassTimes after = held_until(until);
  for (std::size_t traffic_class = 0; traffic_class < traffic_class_names.size(); ++traffic_class)
    breakdown.add({stage, static_cast<TrafficClass>(traffic_class)},
                  after[traffic_class] - before[traffic_class]);
}

}  // namespace ssdtlm
