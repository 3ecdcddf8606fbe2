#include "tb/stimulus/workload/sweep_target.hpp"

#include <algorithm>

#include "tb/stimulus/workload/open_runs.hpp"

namespace ssdtlm {

SweepTarget::SweepTarget(const Settings& settings, SectorSpan span)
    : units_(settings, sweep_kind(), span),
      curve_(settings, sweep_kind(), units_.count),
      debts_(curve_),
      sweeps_(units_.count) {}

void SweepTarget::rewind() {
  debts_ = BandDebts(curve_);
  sweeps_ = Sweeps(units_.count);
  ends_.clear();
}

std::optional<std::uint64_t> SweepTarget::suggest(Random& random) const {
  return ends_.empty() ? std::nullopt : std::optional(draw_recent(ends_, random));
}

double SweepTarget::gain(const Request& write) const {
  const auto [first, last] = units_.keys_of(write);
  std::uint32_t length = length_before(first);
  double sum = 0;
  for (std::uint32_t key = first; key <= last; ++key) {
    const std::uint32_t known = sweeps_.length_at(key);
    length = known == 0 ? length + 1 : known;
    if (known == 0) sum += debts_.bands[curve_.band_of(length)].worth;
  }
  return sum;
}

void SweepTarget::record(const Request& write) {
  const auto [first, last] = units_.keys_of(write);
  double cold = 0;
  bool ends_cold = false;
  for (std::uint32_t key = first; key <= last; ++key) {
    ends_cold = sweeps_.write(key, length_before(key));
    if (!ends_cold) continue;
    cold += 1;
    debts_.bands[curve_.band_of(sweeps_.length_at(key))].owed -= 1;
  }
  debts_.settle(last - first + 1, cold);
  if (!ends_cold) return;

  std::erase_if(ends_, [&, first = first, last = last](std::uint64_t end) {
    const std::uint32_t key = units_.key_of(end - 1);
    return key + 1 >= first && key <= last;
  });
  // A sweep that may grow no longer would only keep others out.
  if (debts_.bands[curve_.band_of(sweeps_.length_at(last) + 1)].share == 0) return;
  ends_.push_back(write.sector + write.sectors);
  constexpr std::size_t most = 16;
  constexpr std::ptrdiff_t latest = 4;
  if (ends_.size() <= most) return;
  ends_.erase(std::ranges::min_element(
      ends_.begin(), ends_.end() - latest, {},
      [&](std::uint64_t end) { return sweeps_.length_at(units_.key_of(end - 1)); }));
}

}  // namespace ssdtlm
