#include "tb/stimulus/workload/reuse_target.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ssdtlm {
namespace {

// The note of a request's first unit has its size, and above that its start within the unit.
// That of a region has where in it the last request ended.
constexpr unsigned note_size_bits = 16;
constexpr std::uint32_t note_size_mask = (1U << note_size_bits) - 1;

}  // namespace

ReuseTarget::ReuseTarget(const Settings& settings, const ReuseKind& kind, SectorSpan span)
    : kind_(&kind),
      grains_(settings, kind, span),
      curve_(settings, kind, grains_.count),
      debts_(curve_),
      stack_(grains_.count) {
  rewind();
}

void ReuseTarget::rewind() {
  debts_ = BandDebts(curve_);
  stack_ = LruStack(grains_.count);
  deferred_.assign(curve_.points().size(), 0);
  set_rates(0);
}

std::optional<std::uint64_t> ReuseTarget::draw_depth(Random& random) const {
  double rest = random.fraction();
  for (std::size_t band = 0; band < deferred_.size(); ++band) {
    rest -= debts_.bands[band].rate;
    if (rest < 0) return curve_.draw_depth(band, stack_.size(), random);
  }
  // A miss is any grain that the largest cache does not hold, touched before or not.
  const std::uint64_t least = curve_.least_depth(deferred_.size());
  const std::uint64_t depth = least + random.below(grains_.count + 1 - least);
  return depth <= stack_.size() ? std::optional(depth) : std::nullopt;
}

std::optional<ReuseTarget::Place> ReuseTarget::suggest(std::uint32_t sectors,
                                                       Random& random) const {
  const std::optional<std::uint64_t> depth = draw_depth(random);
  if (!depth) return std::nullopt;
  const LruStack::Use use = kind_->spatial ? stack_.near_depth(*depth, 0, 0)
                                           : stack_.near_depth(*depth, sectors, note_size_mask);
  const std::uint64_t begin = grains_.sector_of(use.key);
  if (!kind_->spatial && (use.note & note_size_mask) == sectors) {
    return Place{begin + (use.note >> note_size_bits), true};
  }
  if (!kind_->spatial || random.chance(0.5)) {
    return Place{begin + random.below(grains_.sectors), false};
  }
  // Near the last request there, up to two regions away, so that the next one can be begun.
  const auto gap = static_cast<std::uint64_t>(
      8 * std::pow(static_cast<double>(grains_.sectors) / 4, random.fraction()));
  const std::uint64_t from = begin + use.note;
  return Place{random.chance(0.5) ? from + gap : from - std::min(from, gap + sectors), false};
}

double ReuseTarget::gain(const Request& request) const {
  const auto [first, last] = grains_.keys_of(request);
  const std::uint32_t grains = last - first + 1;
  // A long request is judged by a few of its grains.
  const std::uint32_t samples = std::min(grains, 3U);
  double sum = 0;
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    const std::uint32_t ahead = (2 * sample + 1) * grains / (2 * samples);
    const std::uint64_t depth = stack_.depth_of(first + ahead);
    sum += debts_.bands[curve_.band_of(depth == LruStack::never ? depth : depth + ahead)].worth;
  }
  return sum * grains / samples;
}

void ReuseTarget::record(const Request& request) {
  const auto [first, last] = grains_.keys_of(request);
  const std::uint64_t start = request.sector - grains_.sector_of(first);
  for (std::uint32_t key = first; key <= last; ++key) {
    std::uint64_t note = 0;
    if (kind_->spatial) {
      note = std::min(grains_.sectors, request.sector + request.sectors - grains_.sector_of(key));
    } else if (key == first && std::max<std::uint64_t>(start, request.sectors) <= note_size_mask) {
      note = start << note_size_bits | request.sectors;
    }
    debts_.bands[curve_.band_of(stack_.use({key, static_cast<std::uint32_t>(note)}))].owed -= 1;
  }
  const double grains = last - first + 1;
  set_rates(grains);
  debts_.settle(grains, grains);
}

/// No distance can exceed the data touched so far, so at first the longer ones become first
/// touches. Later they take the place of first touches until they have caught up. Thus the
/// footprint grows fast and then slowly, as a trace's does, and ends at the size that the curve
/// implies.
void ReuseTarget::set_rates(double grains) {
  BandDebts::Band& misses = debts_.bands.back();
  const double deferred = std::accumulate(deferred_.begin(), deferred_.end(), 0.0);
  const bool catches_up = deferred > 0 && stack_.size() + 1 >= curve_.least_depth(deferred_.size());
  const double repaid = catches_up ? std::min(1 / grains, misses.share / deferred) : 0;
  misses.rate = 1;
  for (std::size_t i = 0; i < deferred_.size(); ++i) {
    BandDebts::Band& band = debts_.bands[i];
    band.rate = band.share * curve_.share_within(i, stack_.size()) + repaid * deferred_[i];
    deferred_[i] = std::max(0.0, deferred_[i] + grains * (band.share - band.rate));
    misses.rate -= band.rate;
  }
}

}  // namespace ssdtlm
