#include "tb/stimulus/workload/known_zones.hpp"

#include <iterator>
#include <utility>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

std::optional<std::uint32_t> next_in_span(const std::set<std::uint32_t>& zones, const ZoneUse& use,
                                          std::uint32_t from) {
  for (const std::uint32_t start : {from, use.first_zone}) {
    const auto found = zones.lower_bound(start);
    if (found != zones.end() && *found < use.end_zone) return *found;
  }
  return std::nullopt;
}

}  // namespace

KnownZones::KnownZones(const ZoneLayout& layout)
    : layout_(layout), zones_(layout.zones - layout.read_only) {
  for (std::uint32_t zone = 0; zone < zones_.size(); ++zone) empty_.insert(empty_.end(), zone);
}

std::vector<std::uint32_t> KnownZones::learn(std::span<const ZoneDescriptor> report) {
  std::vector<std::uint32_t> strays;
  for (std::uint32_t number = 0; number < zones_.size() && number < report.size(); ++number) {
    Zone& zone = zones_[number];
    const auto [state, written] = report[number];
    zone.pointer = written;
    zone.writable = state < ZoneState::read_only;
    set_readable(number, zone.hold == Hold::before_reset ? 0 : written);
    if (zone.hold != Hold::none) continue;
    if (state == ZoneState::empty) {
      empty_.insert(number);
      continue;
    }
    empty_.erase(number);
    if (state < ZoneState::full) strays.push_back(number);
  }
  return strays;
}

std::uint32_t KnownZones::take(const ZoneUse& use, std::uint32_t from) {
  if (const auto empty = next_in_span(empty_, use, from)) {
    empty_.erase(*empty);
    zones_[*empty].hold = Hold::writing;
    return *empty;
  }
  const std::uint32_t count = use.end_zone - use.first_zone;
  for (std::uint32_t step = 0; step < count; ++step) {
    const std::uint32_t number = use.first_zone + (from - use.first_zone + step) % count;
    if (zones_[number].hold != Hold::none || !zones_[number].writable) continue;
    zones_[number].hold = Hold::before_reset;
    set_readable(number, 0);
    return number;
  }
  throw InputError("workload.span: too few of its zones can still be written");
}

void KnownZones::set_readable(std::uint32_t zone, std::uint32_t sectors) {
  const bool had_some = std::exchange(zones_[zone].readable, sectors) != 0;
  if (sectors == 0) readable_.erase(zone);
  if (sectors != 0 && !had_some) readable_.insert(zone);
}

std::optional<std::uint32_t> KnownZones::next_readable(const ZoneUse& use,
                                                       std::uint32_t from) const {
  return next_in_span(readable_, use, from);
}

std::optional<std::uint32_t> KnownZones::some_readable(const ZoneUse& use,
                                                       std::uint64_t draw) const {
  const auto first = next_readable(use, use.first_zone);
  if (!first) return std::nullopt;
  const std::uint32_t last = *std::prev(readable_.lower_bound(use.end_zone));
  return next_readable(use, *first + static_cast<std::uint32_t>(draw % (last - *first + 1)));
}

}  // namespace ssdtlm
