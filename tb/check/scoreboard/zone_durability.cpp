#include "tb/check/scoreboard/zone_durability.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/units.hpp"
#include "tb/check/scoreboard/stamps_of_data.hpp"

namespace ssdtlm {

ZoneDurability::ZoneDurability(const Stamps& stamps, Scoreboard& scoreboard,
                               std::uint32_t unit_sectors)
    : stamps_(stamps),
      scoreboard_(scoreboard),
      zones_(scoreboard.zones()),
      layout_(zones_.layout()),
      unit_sectors_(unit_sectors),
      histories_(layout_.count()) {
  restart();
}

void ZoneDurability::restart() {
  for (std::uint32_t zone = 0; zone < histories_.size(); ++zone) {
    const ZoneContents& contents = zones_.contents_of(zone);
    const ZoneState state = zones_.state_of(zone);
    const bool worn = state == ZoneState::read_only || state == ZoneState::offline;
    histories_[zone] = {0, {{contents, worn ? state : ZoneState::empty, contents.sectors()}}};
  }
}

ZoneDurability::Promise ZoneDurability::promise_all_of(std::uint32_t zone) const {
  const auto& [first, generations] = histories_[zone];
  return {zone, generations.back().contents.sectors(), first + generations.size() - 1};
}

std::vector<ZoneDurability::Promise> ZoneDurability::fetched(const HostRequest& request) {
  if (request.op == HostOp::write) {
    const std::uint32_t zone = layout_.zone_of(request.drive_sector);
    histories_[zone].generations.back().contents.append(request);
    return {promise_all_of(zone)};
  }
  const ZoneAction action = request.placement.action;
  if (action == ZoneAction::open || action == ZoneAction::close) return {};
  std::vector<Promise> promises;
  for (const std::uint32_t zone : request.predicted.zones) {
    std::vector<Generation>& generations = histories_[zone].generations;
    if (action == ZoneAction::finish) {
      ZoneContents& contents = generations.back().contents;
      contents.append(layout_.capacity_sectors - contents.sectors(), 0);
    } else {
      generations.push_back({{}, zones_.state_of(zone)});
    }
    promises.push_back(promise_all_of(zone));
  }
  return promises;
}

void ZoneDurability::make_durable(const Promise& promise) {
  auto& [first, generations] = histories_[promise.zone];
  if (promise.generation < first) return;
  generations.erase(generations.begin(),
                    generations.begin() + static_cast<std::ptrdiff_t>(promise.generation - first));
  first = promise.generation;
  generations.front().durable = std::max(generations.front().durable, promise.sectors);
}

ZoneDescriptor ZoneDurability::after_cut(const Generation& generation, std::uint32_t kept) const {
  if (kept == 0) return {generation.unwritten, 0};
  return {kept == layout_.capacity_sectors ? ZoneState::full : ZoneState::closed, kept};
}

void ZoneDurability::recovered(std::vector<ZoneDescriptor> found,
                               std::vector<std::uint32_t>& units) {
  found_ = std::move(found);
  for (std::uint32_t zone = 0; zone < histories_.size(); ++zone) {
    std::vector<Generation>& generations = histories_[zone].generations;
    const ZoneDescriptor now = found_.at(zone);
    const ZoneDescriptor least = after_cut(generations.front(), generations.front().durable);
    std::uint32_t longest = 0;
    for (const Generation& each : generations) longest = std::max(longest, each.contents.sectors());
    std::erase_if(generations, [&](const Generation& each) {
      return now.written < each.durable || now.written > each.contents.sectors() ||
             now != after_cut(each, now.written);
    });
    if (generations.empty()) {
      throw Fault(
          fmt::format("lost in a power cut: zone {} must be {} or something later, and is {}", zone,
                      describe(least), describe(now)));
    }
    for (Generation& each : generations) each.contents.truncate(now.written);
    const std::uint64_t first = layout_.start_of(zone) / unit_sectors_;
    for (std::uint64_t unit = 0; unit < divide_up(longest, unit_sectors_); ++unit)
      units.push_back(static_cast<std::uint32_t>(first + unit));
  }
}

void ZoneDurability::check(std::uint32_t unit, const Data& data) {
  const std::uint64_t sector = std::uint64_t{unit} * unit_sectors_;
  const std::uint32_t zone = layout_.zone_of(sector);
  const auto first = static_cast<std::uint32_t>(sector - layout_.start_of(zone));
  std::vector<Generation>& generations = histories_[zone].generations;
  for (std::uint32_t i = 0; i < unit_sectors_; ++i) {
    const Data found = data.slice(i, 1);
    if (found.has_lost_sectors() && scoreboard_.may_lose_sectors()) continue;
    const std::uint64_t oldest = generations.front().contents.stamp_of(first + i);
    std::erase_if(generations, [&, stamp = stamp_in(found)](const Generation& each) {
      return each.contents.stamp_of(first + i) != stamp;
    });
    if (!generations.empty()) continue;
    throw Fault(fmt::format("lost in a power cut: sector {} of zone {} must hold {}, and holds {}",
                            first + i, zone, stamps_.describe(oldest),
                            scoreboard_.describe(found)));
  }
}

void ZoneDurability::checked() {
  for (std::uint32_t zone = 0; zone < histories_.size(); ++zone)
    zones_.assume(zone, found_[zone].state,
                  std::move(histories_[zone].generations.back().contents));
  restart();
}

}  // namespace ssdtlm
