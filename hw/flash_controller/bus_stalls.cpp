#include "hw/flash_controller/bus_stalls.hpp"

namespace ssdtlm {

void BusStalls::forget() {
  const auto needed = std::ranges::upper_bound(stalls_, oldest_wait_(), {}, &Stall::end);
  if (needed != stalls_.begin()) stalls_.erase(stalls_.begin(), needed - 1);
  forget_at_ = std::max(least_history, 2 * stalls_.size());
}

Time BusStalls::until(Time at) const {
  if (at >= stalls_.back().end) return stalls_.back().total;
  const auto next = std::ranges::upper_bound(stalls_, at, {}, &Stall::end);
  if (next == stalls_.begin()) return next->total;
  return next->total - std::min(next->end - at, next->total - next[-1].total);
}

}  // namespace ssdtlm
