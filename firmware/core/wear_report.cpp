#include "firmware/core/wear_report.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "hw/base/nand_limits.hpp"

namespace ssdtlm {

WearReport::WearReport(FirmwareContext& context)
    : context_(context), counts_(context.flash.planes) {
  report_distribution(context.statistics);
  report_lifetime(context.statistics);
}

void WearReport::raise_erases(PageAddress block, std::uint32_t erases) {
  std::vector<std::uint32_t>& counts = counts_[raw(block.plane)];
  if (block.block >= counts.size()) counts.resize(block.block + 1);
  most_ = std::max(most_, erases);
  erases_ += erases - std::exchange(counts[block.block], erases);
}

std::uint32_t WearReport::erases_of(PageAddress block) const {
  const std::vector<std::uint32_t>& counts = counts_[raw(block.plane)];
  return block.block < counts.size() ? counts[block.block] : 0;
}

std::uint64_t WearReport::good_blocks() const {
  const Geometry& geometry = context_.flash;
  return std::uint64_t{geometry.planes} *
         (geometry.blocks_per_plane - factory_bad_blocks_per_plane(context_.settings, geometry));
}

double WearReport::mean() const {
  return static_cast<double>(erases_) / static_cast<double>(good_blocks());
}

std::vector<std::uint64_t> WearReport::histogram() const {
  std::vector<std::uint64_t> blocks(most_ + 1);
  blocks[0] = good_blocks();
  for (const auto& counts : counts_) {
    for (const std::uint32_t count : counts) {
      --blocks[0];
      ++blocks[count];
    }
  }
  return blocks;
}

void WearReport::report_distribution(Statistics& statistics) {
  constexpr std::string_view description = "Erases of a block since the drive was new.";
  const auto percentile = [&](const std::string& name, std::uint64_t percent) {
    statistics.derived("wear.erase_counts." + name, description, [this, percent](Time) {
      const std::uint64_t rank =
          std::max<std::uint64_t>(1, divide_up(good_blocks() * percent, 100));
      const std::vector<std::uint64_t> blocks = histogram();
      std::uint64_t count = 0;
      for (std::uint64_t below = blocks[0]; below < rank;) below += blocks[++count];
      return count;
    });
  };
  percentile("min", 0);
  for (const unsigned percent : {10U, 50U, 90U, 99U})
    percentile("p" + std::to_string(percent), percent);
  percentile("max", 100);
  statistics.derived("wear.erase_counts.mean", description, [this](Time) { return mean(); });
  statistics.derived("wear.erase_counts.stddev", description, [this](Time) {
    double squares = 0;
    double deviation = -mean();
    for (const std::uint64_t blocks : histogram()) {
      squares += static_cast<double>(blocks) * deviation * deviation;
      deviation += 1;
    }
    return std::sqrt(squares / static_cast<double>(good_blocks()));
  });
}

void WearReport::report_lifetime(Statistics& statistics) {
  const std::uint64_t endurance = rated_endurance(context_.settings);
  // `amount` is what the run achieved with its erases.
  const auto project = [this, endurance, &statistics](double amount,
                                                      bool even) -> Statistics::Value {
    const auto erases = static_cast<double>(statistics.count("flash.erases.total"));
    if (erases == 0 || most_ == 0) return {};
    const auto budget = static_cast<double>(endurance * good_blocks());
    return amount * budget / erases * (even ? 1 : mean() / most_);
  };
  const auto bytes = [&statistics] {
    return static_cast<double>(statistics.count("ftl.bytes_written") +
                               statistics.count("buffer.carried_bytes"));
  };
  statistics.derived("wear.lifetime.bytes",
                     "Host writes until the most worn block reaches nand.endurance.",
                     [=](Time) { return project(bytes(), false); });
  statistics.derived("wear.lifetime.bytes_if_even", "The same if all blocks wore alike.",
                     [=](Time) { return project(bytes(), true); });
  statistics.derived("wear.lifetime.days", "How long the first takes at the run's rate.",
                     [=](Time elapsed) {
                       constexpr double seconds_per_day = 86'400;
                       return project(to_seconds(elapsed) / seconds_per_day, false);
                     });
}

void WearReport::persist(Archive& archive) {
  archive.section("wear");
  erases_ = 0;
  for (std::vector<std::uint32_t>& counts : counts_) {
    archive(counts);
    for (const std::uint32_t count : counts) {
      erases_ += count;
      most_ = std::max(most_, count);
    }
  }
}

}  // namespace ssdtlm
