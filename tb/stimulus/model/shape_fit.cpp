#include "tb/stimulus/model/shape_fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

std::string exact_sectors(std::uint64_t sectors) {
  return format_quantity(sectors * sector_size, Dimension::size);
}

/// "4KiB:70,16KiB:30"
std::string with_percentages(const SizeCounts& counts) {
  double total = 0;
  for (const auto& [sectors, count] : counts) total += static_cast<double>(count);
  std::vector<std::string> parts;
  for (const auto& [sectors, count] : counts) {
    parts.push_back(
        fmt::format("{}:{:.3g}", exact_sectors(sectors), 100 * static_cast<double>(count) / total));
  }
  return join(parts, ",");
}

}  // namespace

std::string fitted_sizes(const SizeCounts& counts) {
  constexpr std::size_t commonest = 10;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& size) { return size.second; });
  SizeCounts kept;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> others;
  for (const auto& [sectors, count] : ranked) {
    if (kept.size() < commonest) {
      kept[sectors] = count;
      continue;
    }
    auto& [requests, sum] = others[std::bit_ceil(sectors)];
    requests += count;
    sum += count * sectors;
  }
  for (const auto& [bound, other] : others) {
    kept[(other.second + other.first / 2) / other.first] += other.first;
  }
  return with_percentages(kept);
}

FittedAlignment fitted_alignment(const StartCounts& counts, std::uint64_t least_period) {
  std::vector<double> starts(counts.begin(), counts.end());
  const double total = std::accumulate(starts.begin(), starts.end(), 0.0);
  while (starts.size() > least_period) {
    const std::size_t half = starts.size() / 2;
    double difference = 0;
    double noise = 0;
    for (std::size_t i = 0; i < half; ++i) {
      difference += std::abs(starts[i] - starts[i + half]);
      noise += std::sqrt(starts[i] + starts[i + half]);
    }
    if (difference > 0.15 * total + noise) break;
    for (std::size_t i = 0; i < half; ++i) starts[i] += starts[i + half];
    starts.resize(half);
  }
  SizeCounts shifts;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (starts[i] > total / 500) shifts[i] = static_cast<std::uint64_t>(starts[i]);
  }
  return {exact_sectors(starts.size()), with_percentages(shifts)};
}

}  // namespace ssdtlm
