#include "firmware/zones/zone_states.hpp"

#include <algorithm>
#include <string>

namespace ssdtlm {
namespace {

constexpr bool is_opened(ZoneState state) {
  return state == ZoneState::implicitly_opened || state == ZoneState::explicitly_opened;
}
constexpr bool is_active_state(ZoneState state) {
  return is_opened(state) || state == ZoneState::closed;
}

/// Whether Select All takes a zone in that state.
constexpr bool is_selected(ZoneAction action, ZoneState state) {
  switch (action) {
    case ZoneAction::close:
      return is_opened(state);
    case ZoneAction::finish:
      return is_active_state(state);
    case ZoneAction::open:
      return state == ZoneState::closed;
    case ZoneAction::reset:
      return is_active_state(state) || state == ZoneState::full;
    default:
      return state == ZoneState::read_only;
  }
}

/// Whether the action may name a zone in that state.
constexpr bool is_allowed(ZoneAction action, ZoneState state) {
  switch (action) {
    case ZoneAction::close:
      return is_active_state(state);
    case ZoneAction::open:
      return is_active_state(state) || state == ZoneState::empty;
    case ZoneAction::finish:
    case ZoneAction::reset:
      return state < ZoneState::read_only;
    default:
      return state >= ZoneState::read_only;
  }
}

}  // namespace

ZoneStates::ZoneStates(const Environment& environment, const ZoneLayout& layout)
    : layout_(layout),
      zones_(layout.count()),
      resources_(layout.namespaces),
      closed_by_drive_(environment.statistics.counter(
          "zones.closed_by_drive", "Implicitly opened zones that were closed to open another.")) {
  for (std::uint32_t zone = 0; zone < zones_.size(); ++zone) {
    if (zone % layout.zones >= layout.zones - layout.read_only)
      zones_[zone].state = ZoneState::read_only;
    ++in_state_[raw(zones_[zone].state)];
  }
  for (std::size_t state = 0; state < in_state_.size(); ++state) {
    const std::string name(zone_state_names[state]);
    signals_.push_back(environment.signals.declare(
        {.path = "firmware.zones." + name, .initial = in_state_[state]}));
    environment.statistics.derived("zones.at_end." + name, "Zones in that state at the end.",
                                   [this, state](Time) { return in_state_[state]; });
  }
}

void ZoneStates::count(std::uint32_t zone, int step) {
  const ZoneState state = zones_[zone].state;
  Resources& resources = resources_of(zone);
  resources.open += is_opened(state) ? step : 0;
  resources.active += is_active_state(state) ? step : 0;
  signals_[raw(state)].set(in_state_[raw(state)] += step);
  if (state != ZoneState::implicitly_opened) return;
  if (step > 0) {
    resources.implicit.push_back(zone);
  } else {
    std::erase(resources.implicit, zone);
  }
}

void ZoneStates::enter(std::uint32_t zone, ZoneState state) {
  if (zones_[zone].state == state) return;
  count(zone, -1);
  zones_[zone].state = state;
  count(zone, 1);
}

void ZoneStates::set(std::uint32_t zone, ZoneDescriptor to) {
  enter(zone, to.state);
  zones_[zone].written = to.written;
}

CommandStatus ZoneStates::make_room(std::uint32_t zone) {
  const ZoneState state = zones_[zone].state;
  if (is_opened(state)) return CommandStatus::success;
  const Resources& resources = resources_of(zone);
  if (state == ZoneState::empty && resources.active >= layout_.most_active)
    return CommandStatus::too_many_active_zones;
  if (resources.open < layout_.most_open) return CommandStatus::success;
  if (resources.implicit.empty()) return CommandStatus::too_many_open_zones;
  enter(resources.implicit.front(), ZoneState::closed);
  ++closed_by_drive_;
  return CommandStatus::success;
}

CommandStatus ZoneStates::write(std::uint32_t zone, std::uint32_t& offset, std::uint32_t sectors,
                                bool append) {
  ZoneDescriptor& target = zones_[zone];
  if (append && offset != 0) return CommandStatus::invalid_field;
  if (target.state == ZoneState::full) return CommandStatus::zone_is_full;
  if (target.state == ZoneState::read_only) return CommandStatus::zone_is_read_only;
  if (target.state == ZoneState::offline) return CommandStatus::zone_is_offline;
  if (!append && offset != target.written) return CommandStatus::zone_invalid_write;
  if (sectors > layout_.capacity_sectors - target.written)
    return CommandStatus::zone_boundary_error;
  if (const CommandStatus status = make_room(zone); is_refusal(status)) return status;

  offset = target.written;
  target.written += sectors;
  if (target.written == layout_.capacity_sectors) {
    enter(zone, ZoneState::full);
  } else if (!is_opened(target.state)) {
    enter(zone, ZoneState::implicitly_opened);
  }
  return CommandStatus::success;
}

CommandStatus ZoneStates::read(std::uint32_t first_zone, std::uint32_t last_zone) const {
  for (std::uint32_t zone = first_zone; zone <= last_zone; ++zone) {
    if (zones_[zone].state == ZoneState::offline) return CommandStatus::zone_is_offline;
  }
  return CommandStatus::success;
}

CommandStatus ZoneStates::manage(std::uint32_t zone, ZoneAction action) {
  if (!is_allowed(action, zones_[zone].state)) return CommandStatus::invalid_zone_transition;
  switch (action) {
    case ZoneAction::open:
      if (const CommandStatus status = make_room(zone); is_refusal(status)) return status;
      enter(zone, ZoneState::explicitly_opened);
      break;
    case ZoneAction::close:
      enter(zone, ZoneState::closed);
      break;
    case ZoneAction::finish:
      set(zone, {ZoneState::full, layout_.capacity_sectors});
      break;
    default:
      set(zone, {action == ZoneAction::reset ? ZoneState::empty : ZoneState::offline});
  }
  return CommandStatus::success;
}

CommandStatus ZoneStates::manage_all(std::uint32_t zone, ZoneAction action,
                                     Scratch<std::uint32_t>& chosen) {
  if (action == ZoneAction::open && resources_of(zone).active > layout_.most_open)
    return CommandStatus::too_many_open_zones;
  const std::uint32_t first = zone - zone % layout_.zones;
  for (std::uint32_t each = first; each < first + layout_.zones; ++each) {
    if (!is_selected(action, zones_[each].state)) continue;
    manage(each, action);
    chosen.push_back(each);
  }
  return CommandStatus::success;
}

void ZoneStates::persist(Archive& archive) {
  std::vector<Resources> stored = resources_;
  for (std::uint32_t zone = 0; zone < zones_.size(); ++zone) {
    ZoneDescriptor each = zones_[zone];
    archive(each.state, each.written);
    archive.require(each.state <= ZoneState::offline && each.written <= layout_.capacity_sectors,
                    "a zone has an unknown state");
    set(zone, each);
  }
  for (std::size_t space = 0; space < stored.size(); ++space) {
    archive(stored[space].implicit);
    archive.require(std::ranges::is_permutation(stored[space].implicit, resources_[space].implicit),
                    "other zones are open");
    resources_[space].implicit = stored[space].implicit;
  }
}

}  // namespace ssdtlm
