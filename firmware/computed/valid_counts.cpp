#include "firmware/computed/valid_counts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace ssdtlm {
namespace {

double standard_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
  return radius * std::cos(2 * std::numbers::pi * random.fraction());
}

}  // namespace

// With y = rate * places, (1 - exp(-y)) / y is the valid share of all. It falls with y, and lies
// below 1 / y.
Decay::Decay(double places, double items) : places_(places) {
  constexpr int halvings = 60;
  const double share = std::max(items, 0.5) / places;
  double low = 0;
  double high = 1 / share;
  for (int step = 0; step < halvings; ++step) {
    const double y = (low + high) / 2;
    (-std::expm1(-y) / y > share ? low : high) = y;
  }
  rate_ = high / places;
}

double Decay::victim_share() const { return std::exp(-rate_ * places_); }

std::vector<std::uint32_t> steady_valid_counts(std::span<const std::uint32_t> places,
                                               double unpadded, std::uint32_t items,
                                               VictimOrder order, Random& random) {
  // Greedy knows a block only by its count. One stays at the count j for a time of 1 / j, so counts
  // are spread as the rounded values of a decay that begins half an item higher, without noise.
  const double head_start = order == VictimOrder::fewest_valid ? 0.5 : 0;
  const double all = std::reduce(places.begin(), places.end(), 0.0);
  const double rate =
      Decay(all, items * all / (all * unpadded + head_start * static_cast<double>(places.size())))
          .rate();

  std::vector<std::uint32_t> counts;
  std::int64_t missing = items;
  double age = 0;
  for (const std::uint32_t size : places) {
    const double share = std::exp(-rate * age) * -std::expm1(-rate * size) / (rate * size);
    double count = (size * unpadded + head_start) * share;
    if (order == VictimOrder::oldest)
      count += std::sqrt(count * std::max(1 - share, 0.0)) * standard_normal(random);
    counts.push_back(static_cast<std::uint32_t>(std::clamp<double>(std::round(count), 0, size)));
    missing -= counts.back();
    age += size;
  }
  while (missing != 0) {
    const std::size_t block = random.below(counts.size());
    if (counts[block] == (missing > 0 ? places[block] : 0)) continue;
    const int step = missing > 0 ? 1 : -1;
    counts[block] += step;
    missing -= step;
  }
  return counts;
}

// Under greedy a block lives for the sum of those times, which spreads the counts as in any renewal
// process. In the order of age all live equally long.
std::uint32_t steady_erases(double mean, double places, double victim_share, VictimOrder order,
                            std::uint32_t widest_gap, Random& random) {
  double offset = 0;
  const double least = std::max(1.0, places * victim_share);
  if (order == VictimOrder::fewest_valid && least < places) {
    offset = standard_normal(random) * std::sqrt(mean * (1 / least - 1 / places)) /
             std::log(places / least);
  }
  const double widest = widest_gap == 0 ? mean : std::min(mean, (widest_gap - 1) / 2.0);
  return static_cast<std::uint32_t>(mean + std::clamp(offset, -widest, widest) + random.fraction());
}

}  // namespace ssdtlm
