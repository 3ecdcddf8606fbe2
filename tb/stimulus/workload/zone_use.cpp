#include "tb/stimulus/workload/zone_use.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/workload/generator.hpp"
#include "tb/stimulus/workload/operation_mix.hpp"

namespace ssdtlm {
namespace {

const CountSetting workload_open_zones{
    {.key = "workload.open_zones",
     .initial = "1",
     .min = "1",
     .max = "65536",
     .description = "The zones that a writer on a zoned namespace fills at once."}};
const FlagSetting workload_zone_append{
    {.key = "workload.zone_append",
     .initial = "false",
     .description = "A writer on a zoned namespace sends Zone Append in place of Write."}};

void refuse_what_zones_cannot_take(const Settings& settings) {
  for (const auto& [key, off] :
       {std::pair{"workload.trim_fraction", "0"}, std::pair{"workload.across_fraction", "0"},
        std::pair{"workload.streaming", "false"}}) {
    if (settings.holds(key, off)) continue;
    throw InputError(fmt::format(
        "{}: a zoned namespace is written at its write pointers, and takes no trim; set it to {}, "
        "or play the load through the host-side log (host_log.enabled=true)",
        key, off));
  }
}

/// The zones that a flow may hold open, by the first and the end of a span.
using Holdings = std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>;

Holdings holdings_of(const ZoneUses& flow) {
  Holdings holdings;
  for (const auto& use : flow) {
    if (!use || use->open_zones == 0) continue;
    std::uint32_t& held = holdings[{use->first_zone, use->end_zone}];
    held = std::max(held, use->open_zones);
  }
  return holdings;
}

void require_room_in_spans(const std::vector<Holdings::value_type>& all) {
  for (const auto& [span, held] : all) {
    std::uint64_t wanted = 0;
    for (const auto& [other, count] : all)
      wanted += other.first < span.second && span.first < other.second ? count : 0;
    if (wanted <= span.second - span.first) continue;
    throw InputError(fmt::format(
        "workload.open_zones: writers may hold {} zones of a span that has {}; lower it, or give "
        "them more zones (workload.offset, workload.span)",
        wanted, span.second - span.first));
  }
}

}  // namespace

ZoneUse::ZoneUse(const Settings& settings, const DriveShape& space)
    : span(addressed_span(settings, space)) {
  refuse_what_zones_cannot_take(settings);
  const OperationMix mix(settings);
  const std::uint32_t capacity = space.zones.capacity_sectors;
  first_zone = static_cast<std::uint32_t>(span.begin / capacity);
  end_zone = static_cast<std::uint32_t>(divide_up(span.end, capacity));
  reads = mix.reads;
  sequential = mix.sequential;
  if (!mix.writes) return;
  if (span.begin % capacity != 0 || span.end % capacity != 0) {
    throw InputError(fmt::format(
        "workload.{}: a writer takes whole zones, so make it a multiple of {}",
        span.begin % capacity != 0 ? "offset" : "span",
        format_quantity(std::uint64_t{space.zones.zone_sectors} * sector_size, Dimension::size)));
  }
  open_zones = settings.get32(workload_open_zones);
  appends = settings.get(workload_zone_append);
}

std::string ZoneUse::description() const {
  const std::string zones = fmt::format("It uses zones {} to {}", first_zone, end_zone - 1);
  if (open_zones == 0) return zones + ".";
  return fmt::format("{}, {} {} at a time, and resets a full one when none is empty.", zones,
                     appends ? "appends to" : "writes", open_zones);
}

void require_enough_zones(const std::vector<const ZoneUses*>& flows, const ZoneLayout& zones) {
  std::vector<Holdings::value_type> all;
  std::uint64_t open = 0;
  std::uint64_t active = 0;
  for (const ZoneUses* flow : flows) {
    std::uint32_t at_once = 0;
    for (const auto& holding : holdings_of(*flow)) {
      all.push_back(holding);
      at_once = std::max(at_once, holding.second);
      active += holding.second;
    }
    open += at_once;
    const auto meets_trace = [flow](const ZoneUses* other) {
      return other != flow && std::ranges::any_of(*other, std::logical_not{});
    };
    if (at_once != 0 && std::ranges::any_of(flows, meets_trace)) {
      throw InputError(
          "flow.namespace: a generator that writes cannot share a zoned namespace with another "
          "flow's trace; give each its own (zns.namespaces), or make them phases of one flow");
    }
  }
  // This comes first, since no limit can be raised above the number of zones.
  require_room_in_spans(all);
  if (open > zones.most_open || active > zones.most_active) {
    const bool too_open = open > zones.most_open;
    throw InputError(fmt::format(
        "workload.open_zones: the writers of a namespace keep {0} zones {1}, and it allows {2}; "
        "use fewer, or raise zns.max_{1}",
        too_open ? open : active, too_open ? "open" : "active",
        too_open ? zones.most_open : zones.most_active));
  }
}

}  // namespace ssdtlm
