#pragma once

// What a host can say of where its data goes: NVMe's Zoned Namespace command set (ZNS), and
// Flexible Data Placement (FDP).

#include <array>
#include <cstdint>
#include <string_view>

namespace ssdtlm {

/// Those of Zone Management Send have NVMe's numbers. `report` is Zone Management Receive.
enum class ZoneAction : std::uint8_t { report, close, finish, open, reset, offline };

inline constexpr auto zone_action_names =
    std::to_array<std::string_view>({"report", "close", "finish", "open", "reset", "offline"});

/// In the order of the filters of Report Zones, which count from 1.
enum class ZoneState : std::uint8_t {
  empty,
  implicitly_opened,
  explicitly_opened,
  closed,
  full,
  read_only,
  offline,
};

inline constexpr auto zone_state_names = std::to_array<std::string_view>(
    {"empty", "implicitly_opened", "explicitly_opened", "closed", "full", "read_only", "offline"});

struct ZoneDescriptor {
  ZoneState state = ZoneState::empty;
  /// The write pointer, from the zone's start. That of a full zone is at its capacity, and that of
  /// a read-only or offline one at zero.
  std::uint32_t written = 0;

  bool operator==(const ZoneDescriptor&) const = default;
};

/// FDP's placement identifier.
struct PlacementId {
  static constexpr std::uint16_t any_group = 0xffff;

  std::uint16_t handle = 0;         ///< A write that names none has the first.
  std::uint16_t group = any_group;  ///< The reclaim group.

  bool operator==(const PlacementId&) const = default;
};

/// What a command says besides its operation and its sectors.
struct Placement {
  /// Of HostOp::zone, whose sector is a zone's first, and which has no sectors. A report begins
  /// with the zone that holds its sector, and its `sectors` are the most zones to tell of; zero is
  /// all.
  ZoneAction action = ZoneAction::report;
  bool all_zones = false;  ///< NVMe's Select All: those of the namespace that the action suits.
  bool append = false;     ///< A write that names a zone's first sector, and goes to its pointer.
  PlacementId id;          ///< Of a write.

  bool operator==(const Placement&) const = default;
};

/// The zones of a drive. Its last namespaces are zoned, and all have as many. Zones are numbered
/// through the drive, and limits hold for each namespace.
struct ZoneLayout {
  std::uint32_t namespaces = 0;
  std::uint32_t zones = 0;             ///< Of each.
  std::uint32_t read_only = 0;         ///< The last so many of those.
  std::uint32_t zone_sectors = 0;      ///< From one zone's start to the next.
  std::uint32_t capacity_sectors = 0;  ///< Those of them that can be written.
  std::uint32_t most_open = 0;
  std::uint32_t most_active = 0;
  std::uint64_t first_sector = 0;  ///< Of the first zone in the drive.

  [[nodiscard]] std::uint32_t count() const { return namespaces * zones; }
  [[nodiscard]] std::uint64_t sectors() const { return std::uint64_t{count()} * zone_sectors; }
  /// Whether that sector of the drive is in a zone.
  [[nodiscard]] bool holds(std::uint64_t sector) const {
    return namespaces != 0 && sector >= first_sector;
  }
  [[nodiscard]] std::uint32_t zone_of(std::uint64_t sector) const {
    return static_cast<std::uint32_t>((sector - first_sector) / zone_sectors);
  }
  [[nodiscard]] std::uint64_t start_of(std::uint32_t zone) const {
    return first_sector + std::uint64_t{zone} * zone_sectors;
  }
};

/// What FDP offers on the conventional namespaces. A drive without it has no handles.
struct FdpLayout {
  std::uint32_t handles = 0;
  std::uint32_t persistent_handles = 0;  ///< The last so many; the others are initially isolated.
  std::uint32_t groups = 0;
  std::uint64_t unit_bytes = 0;  ///< Of a reclaim unit.

  [[nodiscard]] bool knows(PlacementId id) const {
    return id == PlacementId{} ||
           (id.handle < handles && (id.group < groups || id.group == PlacementId::any_group));
  }
};

}  // namespace ssdtlm
