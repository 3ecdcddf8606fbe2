#include "tb/check/scoreboard/zone_model.hpp"

#include <algorithm>
#include <concepts>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr unsigned set_of(std::same_as<ZoneState> auto... states) {
  return ((1U << static_cast<unsigned>(states)) | ...);
}

constexpr bool is_among(ZoneState state, unsigned states) { return (set_of(state) & states) != 0; }

constexpr unsigned open_states = set_of(ZoneState::implicitly_opened, ZoneState::explicitly_opened);
constexpr unsigned active_states = open_states | set_of(ZoneState::closed);

/// What the specification says of an action of Zone Management Send. A zone that is in the state
/// `to` already stays there, and any other that is not in `from` refuses.
struct ActionRule {
  unsigned from = 0;
  unsigned selected = 0;  ///< Those to which it applies under Select All.
  ZoneState to = ZoneState::empty;
};

constexpr ActionRule rule_of(ZoneAction action) {
  using enum ZoneState;
  switch (action) {
    case ZoneAction::close:
      return {open_states, open_states, closed};
    case ZoneAction::finish:
      return {active_states | set_of(empty), active_states, full};
    case ZoneAction::open:
      return {set_of(empty, implicitly_opened, closed), set_of(closed), explicitly_opened};
    case ZoneAction::reset:
      return {active_states | set_of(full), active_states | set_of(full), empty};
    case ZoneAction::offline:
      return {set_of(read_only), set_of(read_only), offline};
    case ZoneAction::report:
      break;
  }
  return {};
}

[[noreturn]] void reject_outcome(const HostCommand& command, std::string_view subject,
                                 const std::string& how) {
  throw Fault(fmt::format("wrong {}: request {} ({} at sector {}) {}", subject, command.id,
                          name_of(command), command.sector, how));
}

void check_report(const std::vector<ZoneDescriptor>& expected, const HostCommand& report) {
  const std::vector<ZoneDescriptor>& found = report.zone_report;
  if (found == expected) return;
  if (found.size() != expected.size()) {
    reject_outcome(
        report, "zone report",
        fmt::format("must tell of {} zones, and tells of {}", expected.size(), found.size()));
  }
  const auto [right, wrong] = std::ranges::mismatch(expected, found);
  reject_outcome(report, "zone report",
                 fmt::format("must show its zone {} {}, and shows it {}", right - expected.begin(),
                             describe(*right), describe(*wrong)));
}

}  // namespace

ZoneModel::ZoneModel(const Namespaces& namespaces)
    : namespaces_(namespaces), zones_(layout().count()), resources_(layout().namespaces) {
  for (std::uint32_t zone = 0; zone < zones_.size(); ++zone) {
    if (zone % layout().zones + layout().read_only >= layout().zones)
      zones_[zone].state = ZoneState::read_only;
  }
}

void ZoneModel::predict(const HostCommand& command, Prediction& prediction) {
  prediction.status = CommandStatus::success;
  if (zones_.empty() && command.op != HostOp::zone && command.placement == Placement{}) return;
  const std::uint64_t sector = namespaces_.first_sector(command.name_space) + command.sector;
  if (command.op == HostOp::read) {
    prediction.status = read(sector, command.sectors);
  } else if (command.op == HostOp::write) {
    prediction.status = write(command, sector, prediction);
  } else if (command.op == HostOp::zone) {
    prediction.status = manage(command, sector, prediction);
  } else if (command.op == HostOp::trim && layout().holds(sector + command.sectors - 1)) {
    prediction.status = CommandStatus::invalid_opcode;
  } else if (command.op == HostOp::flush && command.placement.action == ZoneAction::finish &&
             !namespaces_.fdp().knows(command.placement.id)) {
    prediction.status = CommandStatus::invalid_field;  // It is to update a handle.
  }
}

CommandStatus ZoneModel::read(std::uint64_t sector, std::uint32_t sectors) const {
  const std::uint64_t last = sector + sectors - 1;
  if (layout().read_only == 0 || !layout().holds(last)) return CommandStatus::success;
  for (std::uint32_t zone = layout().zone_of(std::max(sector, layout().first_sector));
       zone <= layout().zone_of(last); ++zone) {
    if (zones_[zone].state == ZoneState::offline) return CommandStatus::zone_is_offline;
  }
  return CommandStatus::success;
}

CommandStatus ZoneModel::write(const HostCommand& command, std::uint64_t sector,
                               Prediction& prediction) {
  using enum CommandStatus;
  const Placement& placement = command.placement;
  if (!layout().holds(sector)) {
    if (placement.append) return invalid_opcode;
    if (!namespaces_.fdp().knows(placement.id)) return invalid_field;
    return layout().holds(sector + command.sectors - 1) ? zone_boundary_error : success;
  }
  const std::uint32_t number = layout().zone_of(sector);
  const std::uint64_t offset = sector - layout().start_of(number);
  ZoneDescriptor& zone = zones_[number];
  if (placement.id != PlacementId{} || (placement.append && offset != 0)) return invalid_field;
  if (zone.state == ZoneState::full) return zone_is_full;
  if (zone.state == ZoneState::read_only) return zone_is_read_only;
  if (zone.state == ZoneState::offline) return zone_is_offline;
  if (!placement.append && offset != zone.written) return zone_invalid_write;
  if (command.sectors > layout().capacity_sectors - zone.written) return zone_boundary_error;
  if (!is_among(zone.state, open_states)) {
    if (const CommandStatus status = make_room_to_open(number); status != success) return status;
    enter(number, ZoneState::implicitly_opened);
  }
  prediction.written_at = zone.written;
  zone.written += command.sectors;
  if (zone.written == layout().capacity_sectors) enter(number, ZoneState::full);
  return success;
}

CommandStatus ZoneModel::manage(const HostCommand& command, std::uint64_t sector,
                                Prediction& prediction) {
  prediction.zones.clear();
  prediction.report.clear();
  if (!layout().holds(sector)) return CommandStatus::invalid_opcode;
  const ZoneAction action = command.placement.action;
  const std::uint32_t zone = layout().zone_of(sector);
  const std::uint32_t first = zone - zone % layout().zones;
  if (action == ZoneAction::report) {
    const std::uint32_t left = first + layout().zones - zone;
    const std::uint32_t count = command.sectors == 0 ? left : std::min(left, command.sectors);
    prediction.report.assign(zones_.begin() + zone, zones_.begin() + zone + count);
    return CommandStatus::success;
  }
  if (command.placement.all_zones) return manage_all(action, first, prediction);
  if (sector != layout().start_of(zone)) return CommandStatus::invalid_field;
  const CommandStatus status = act(action, zone);
  if (status == CommandStatus::success) prediction.zones.push_back(zone);
  return status;
}

CommandStatus ZoneModel::manage_all(ZoneAction action, std::uint32_t first,
                                    Prediction& prediction) {
  if (action == ZoneAction::open && resources_of(first).active > layout().most_open)
    return CommandStatus::too_many_open_zones;
  for (std::uint32_t zone = first; zone < first + layout().zones; ++zone) {
    if (!is_among(zones_[zone].state, rule_of(action).selected)) continue;
    act(action, zone);
    prediction.zones.push_back(zone);
  }
  return CommandStatus::success;
}

CommandStatus ZoneModel::act(ZoneAction action, std::uint32_t zone) {
  const ActionRule rule = rule_of(action);
  const ZoneDescriptor before = zones_[zone];
  if (before.state == rule.to) return CommandStatus::success;
  if (!is_among(before.state, rule.from)) return CommandStatus::invalid_zone_transition;
  if (action == ZoneAction::open && !is_among(before.state, open_states)) {
    const CommandStatus status = make_room_to_open(zone);
    if (status != CommandStatus::success) return status;
  }
  enter(zone, rule.to);
  if (action == ZoneAction::reset) zones_[zone].written = 0;
  if (action == ZoneAction::finish) zones_[zone].written = layout().capacity_sectors;
  return CommandStatus::success;
}

CommandStatus ZoneModel::make_room_to_open(std::uint32_t zone) {
  const Resources& held = resources_of(zone);
  if (zones_[zone].state == ZoneState::empty && held.active >= layout().most_active)
    return CommandStatus::too_many_active_zones;
  if (held.open < layout().most_open) return CommandStatus::success;
  if (held.implicit.empty()) return CommandStatus::too_many_open_zones;
  enter(held.implicit.front(), ZoneState::closed);
  return CommandStatus::success;
}

void ZoneModel::enter(std::uint32_t zone, ZoneState state) {
  Resources& held = resources_of(zone);
  const ZoneState before = std::exchange(zones_[zone].state, state);
  held.open += (is_among(state, open_states) ? 1 : 0) - (is_among(before, open_states) ? 1 : 0);
  held.active +=
      (is_among(state, active_states) ? 1 : 0) - (is_among(before, active_states) ? 1 : 0);
  if (before == ZoneState::implicitly_opened) std::erase(held.implicit, zone);
  if (state == ZoneState::implicitly_opened) held.implicit.push_back(zone);
}

void ZoneModel::assume(std::uint32_t zone, ZoneDescriptor descriptor) {
  enter(zone, descriptor.state);
  zones_[zone].written = descriptor.written;
}

void ZoneModel::persist(Archive& archive) {
  archive.section("zone model");
  std::vector<std::uint32_t> implicit;
  for (const Resources& held : resources_)
    implicit.insert(implicit.end(), held.implicit.begin(), held.implicit.end());
  for (std::uint32_t zone = 0; zone < zones_.size(); ++zone) {
    ZoneDescriptor stored = zones_[zone];
    archive(stored.state, stored.written);
    archive.require(
        stored.state <= ZoneState::offline && stored.written <= layout().capacity_sectors,
        "a zone's state or write pointer is out of range");
    if (archive.restoring()) assume(zone, stored);
  }
  archive(implicit);
  if (!archive.restoring()) return;
  for (const std::uint32_t zone : implicit) {
    archive.require(zone < zones_.size() && zones_[zone].state == ZoneState::implicitly_opened,
                    "a zone is listed as open, and is not");
    enter(zone, ZoneState::implicitly_opened);  // This makes it the youngest.
  }
}

std::string describe(const ZoneDescriptor& zone) {
  return fmt::format("{} with {} sectors written",
                     zone_state_names.at(static_cast<std::size_t>(zone.state)), zone.written);
}

void check_outcome(const Prediction& prediction, const HostCommand& completed) {
  const bool unreadable =
      completed.op == HostOp::read && completed.status == CommandStatus::unrecovered_read_error;
  if ((unreadable ? CommandStatus::success : completed.status) != prediction.status) {
    reject_outcome(completed, "status",
                   fmt::format("must end with {}, and ended with {}", name_of(prediction.status),
                               name_of(completed.status)));
  }
  if (is_refusal(completed.status)) {
    if (completed.read_data.empty() && completed.zone_report.empty()) return;
    reject_outcome(completed, "data", "was refused, and has returned some");
  }
  if (completed.op == HostOp::zone) check_report(prediction.report, completed);
  if (completed.op == HostOp::write && completed.placement.append &&
      completed.appended_at != prediction.written_at) {
    reject_outcome(completed, "address",
                   fmt::format("must go to sector {} of its zone, and went to {}",
                               prediction.written_at, completed.appended_at));
  }
}

}  // namespace ssdtlm
