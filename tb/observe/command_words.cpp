#include "tb/observe/command_words.hpp"

#include <fmt/format.h>

namespace ssdtlm {

std::string op_word(const HostCommand& command) {
  const Placement& placement = command.placement;
  const bool all =
      command.op == HostOp::zone && placement.all_zones && placement.action != ZoneAction::report;
  return std::string(name_of(command)) + (all ? "_all" : "");
}

std::uint64_t offset_of(const HostRequest& completed) {
  const bool appended = completed.op == HostOp::write && completed.placement.append &&
                        completed.status == CommandStatus::success;
  return (completed.drive_sector + (appended ? completed.appended_at : 0)) * sector_size;
}

std::uint64_t size_of(const HostCommand& command) {
  return command.op == HostOp::zone ? 0 : std::uint64_t{command.sectors} * sector_size;
}

std::string phrase_of(const HostRequest& completed) {
  const std::string_view name = name_of(completed);
  const Placement& placement = completed.placement;
  std::string text = fmt::format("{} {}", name[0] == 'a' || name[0] == 'o' ? "an" : "a", name);
  if (completed.op == HostOp::flush) return text;
  if (completed.op != HostOp::zone) {
    text += " of " + readable_size(size_of(completed));
  } else if (placement.action == ZoneAction::report) {
    text += " from the zone";
  } else if (placement.all_zones) {
    return text + " of all zones";
  } else {
    text += " of the zone";
  }
  text += fmt::format(" at byte {}", offset_of(completed));
  if (placement.id != PlacementId{}) text += fmt::format(" with handle {}", placement.id.handle);
  if (placement.id.group != PlacementId::any_group)
    text += fmt::format(" in reclaim group {}", placement.id.group);
  return text;
}

}  // namespace ssdtlm
