#include "tb/stimulus/trace/replay/footprint.hpp"

#include <algorithm>
#include <limits>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

/// Takes `run` into `into` if it begins inside it or right after it.
bool absorb_run(SectorRun& into, const SectorRun& run) {
  if (run.device != into.device || run.first < into.first || run.first > into.end) return false;
  into.end = std::max(into.end, run.end);
  into.requests += run.requests;
  return true;
}

}  // namespace

void Footprint::add(SectorRun run) {
  if (grain_ > 1) {
    run.first -= run.first % grain_;
    run.end = divide_up(run.end, grain_) * grain_;
  }
  if (runs_.size() > merged_ && absorb_run(runs_.back(), run)) return;
  runs_.push_back(run);
  constexpr std::size_t least_batch = 1U << 14U;
  if (runs_.size() >= 2 * merged_ + least_batch) runs();
}

const std::vector<SectorRun>& Footprint::runs() {
  if (merged_ == runs_.size()) return runs_;
  const auto before = [](const SectorRun& a, const SectorRun& b) {
    return (Wide{a.device} << 64U | a.first) < (Wide{b.device} << 64U | b.first);
  };
  const auto fresh = runs_.begin() + static_cast<std::ptrdiff_t>(merged_);
  boost::sort::pdqsort_branchless(fresh, runs_.end(), before);
  std::inplace_merge(runs_.begin(), fresh, runs_.end(), before);
  merged_ = 0;
  for (const SectorRun& run : runs_) {
    if (merged_ == 0 || !absorb_run(runs_[merged_ - 1], run)) runs_[merged_++] = run;
  }
  runs_.resize(merged_);
  return runs_;
}

std::uint64_t Footprint::sectors() {
  std::uint64_t sum = 0;
  for (const SectorRun& run : runs()) sum += run.end - run.first;
  return sum;
}

Footprint Footprint::coarsened(std::uint64_t grain) {
  Footprint coarse(grain);
  for (const SectorRun& run : runs()) coarse.add(run);
  return coarse;
}

std::uint64_t saturated_bytes(std::uint64_t sectors) {
  return std::min(sectors, std::numeric_limits<std::uint64_t>::max() / sector_size) * sector_size;
}

}  // namespace ssdtlm
