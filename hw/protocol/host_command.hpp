#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/host_op.hpp"
#include "hw/base/latency/latency_breakdown.hpp"
#include "hw/base/placement.hpp"
#include "hw/protocol/data.hpp"

namespace ssdtlm {

/// How a command has ended, by NVMe's status code type and status code.
enum class CommandStatus : std::uint16_t {
  success = 0x000,
  invalid_opcode =
      0x001,              ///< A zone command on a conventional namespace, or a trim on a zoned one.
  invalid_field = 0x002,  ///< It names no zone's start, or an unknown handle or reclaim group.
  zone_boundary_error = 0x1b8,
  zone_is_full = 0x1b9,
  zone_is_read_only = 0x1ba,
  zone_is_offline = 0x1bb,
  zone_invalid_write = 0x1bc,
  too_many_active_zones = 0x1bd,
  too_many_open_zones = 0x1be,
  invalid_zone_transition = 0x1bf,
  unrecovered_read_error = 0x281,
};

/// The specification's words for it.
constexpr std::string_view name_of(CommandStatus status) {
  switch (status) {
    case CommandStatus::success:
      return "Successful Completion";
    case CommandStatus::invalid_opcode:
      return "Invalid Command Opcode";
    case CommandStatus::invalid_field:
      return "Invalid Field in Command";
    case CommandStatus::zone_boundary_error:
      return "Zone Boundary Error";
    case CommandStatus::zone_is_full:
      return "Zone Is Full";
    case CommandStatus::zone_is_read_only:
      return "Zone Is Read Only";
    case CommandStatus::zone_is_offline:
      return "Zone Is Offline";
    case CommandStatus::zone_invalid_write:
      return "Zone Invalid Write";
    case CommandStatus::too_many_active_zones:
      return "Too Many Active Zones";
    case CommandStatus::too_many_open_zones:
      return "Too Many Open Zones";
    case CommandStatus::invalid_zone_transition:
      return "Invalid Zone State Transition";
    case CommandStatus::unrecovered_read_error:
      return "Unrecovered Read Error";
  }
  return "";
}

/// Whether the command was turned away, and so has moved no data and changed nothing.
constexpr bool is_refusal(CommandStatus status) {
  return status != CommandStatus::success && status != CommandStatus::unrecovered_read_error;
}

/// A host's command, as the host gives it and as the firmware gets it.
struct HostCommand {
  std::uint64_t id = 0;
  HostOp op = HostOp::read;
  bool fua = false;
  bool zeroes = false;  ///< NVMe's Write Zeroes: a write for which no data crosses the link.
  Placement placement;
  std::uint16_t queue = 0;  ///< The queue pair that it uses.
  /// The namespace, from 1, in which the host counts `sector`. With zero, as the firmware always
  /// gets it, sectors count from the start of the drive.
  std::uint16_t name_space = 0;
  std::uint64_t sector = 0;
  std::uint32_t sectors = 0;
  Data write_data;
  /// Commands take effect in this order. One that is fetched again after a power cut gets a new
  /// one.
  std::uint64_t fetch_number = 0;

  CommandStatus status = CommandStatus::success;
  /// Of an append: the sectors from its zone's start to where it was written.
  std::uint32_t appended_at = 0;
  std::vector<Segment> read_data;
  std::vector<ZoneDescriptor> zone_report;
  bool unmapped = false;       ///< A read met addresses that hold no data.
  LatencyBreakdown breakdown;  ///< From the submission to the completion.
};

}  // namespace ssdtlm
