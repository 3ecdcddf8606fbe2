#include "hw/base/latency/root_history.hpp"

#include <algorithm>
#include <numeric>

namespace ssdtlm {
namespace {

constexpr RootTimes no_totals{};

double as_weight(Time time) { return static_cast<double>(time.count()); }

/// An instant, as a share of the way from one point to the next.
struct Place {
  const RootTimes* before;
  const RootTimes* after;
  double share;

  [[nodiscard]] double gained(std::size_t cause) const {
    return share * as_weight((*after)[cause] - (*before)[cause]);
  }
};

Place place_of(const std::vector<RootHistory::Point>& points, Time at) {
  if (at >= points.back().at) return {&points.back().totals, &points.back().totals, 0};
  const auto after = std::ranges::upper_bound(points, at, {}, &RootHistory::Point::at);
  const bool first = after == points.begin();
  const Time length = first ? std::accumulate(after->totals.begin(), after->totals.end(), Time{})
                            : after->at - after[-1].at;
  const Time ahead = after->at - at;
  return {first ? &no_totals : &after[-1].totals, &after->totals,
          ahead >= length ? 0 : as_weight(length - ahead) / as_weight(length)};
}

}  // namespace

RootMix RootHistory::growth(Time from, Time to) const {
  RootMix mix{};
  if (points_.empty()) return mix;
  const Place start = place_of(points_, from);
  const Place end = place_of(points_, to);
  for (std::size_t cause = 0; cause < mix.size(); ++cause) {
    if ((*end.after)[cause] == (*start.before)[cause]) continue;
    mix[cause] = std::max(0.0, as_weight((*end.before)[cause] - (*start.before)[cause]) +
                                   end.gained(cause) - start.gained(cause));
  }
  return mix;
}

RootMix RootHistory::steps_since(Time from) const {
  RootMix mix{};
  const auto first = std::ranges::lower_bound(points_, from, {}, &Point::at);
  if (first == points_.end()) return mix;
  const RootTimes& before = first == points_.begin() ? no_totals : first[-1].totals;
  for (std::size_t cause = 0; cause < mix.size(); ++cause)
    mix[cause] = as_weight(points_.back().totals[cause] - before[cause]);
  return mix;
}

void RootHistory::thin_out() {
  constexpr std::uint64_t age_per_gap = 16;
  const Time now = points_.back().at;
  std::size_t kept = 1;
  for (std::size_t point = 1; point < points_.size(); ++point) {
    if (point + 1 < points_.size()) {
      const Time next = points_[point + 1].at;
      if (next - points_[kept - 1].at <= (now - next) / age_per_gap) continue;
    }
    points_[kept++] = points_[point];
  }
  points_.resize(kept);
  thin_at_ = std::max(least_thinned, 2 * kept);
}

}  // namespace ssdtlm
