#pragma once

// What the commands of a controller read and change.

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/namespaces.hpp"
#include "hw/context.hpp"
#include "hw/nvme/drive_port.hpp"
#include "hw/nvme/reply.hpp"
#include "hw/nvme/transport.hpp"

namespace ssdtlm::nvme {

inline constexpr std::uint32_t version = 0x0002'0000;
inline constexpr std::string_view firmware_revision = "1";
inline constexpr std::uint16_t endurance_group = 1;  ///< The only one.
inline constexpr std::uint32_t most_event_requests = 4;
inline constexpr std::uint32_t error_log_entries = 64;
/// In kelvin. The model has no heat.
inline constexpr std::uint32_t temperature = 300;
inline constexpr std::uint32_t warning_temperature = 343;

enum class CommandSet : std::uint8_t { nvm = 0, zoned = 2 };

/// Of all the controllers of a subsystem.
struct SharedState {
  /// A figure of the drive's statistics, or zero if it has none of that name.
  [[nodiscard]] double figure(std::string_view figure_name) const;
  [[nodiscard]] std::uint64_t count(std::string_view figure_name) const {
    return static_cast<std::uint64_t>(figure(figure_name));
  }
  [[nodiscard]] std::uint32_t block_bytes() const { return block_sectors * sector_size; }
  [[nodiscard]] std::uint64_t blocks(std::uint32_t nsid) const {
    return namespaces.sectors(nsid) / block_sectors;
  }
  [[nodiscard]] bool has_fdp() const { return namespaces.fdp().handles != 0; }
  [[nodiscard]] bool has_fdp(std::uint32_t nsid) const {
    return has_fdp() && !namespaces.zoned(nsid);
  }

  std::string name;
  HardwareContext& context;
  Namespaces namespaces;
  std::uint32_t block_sectors;  ///< Of a logical block.
  DrivePort port;

  struct Traffic {
    std::uint64_t commands = 0;
    std::uint64_t sectors = 0;
  };
  Traffic read;
  Traffic written;
  std::uint64_t media_errors = 0;
  std::uint64_t errors = 0;
  std::deque<Structure> error_log;  ///< The newest first.

  std::vector<bool> placement_off;        ///< By NSID: the host has disabled the directive.
  std::vector<std::uint8_t> fdp_filters;  ///< By handle: a bit for each type of event to log.
  std::deque<Structure> fdp_events;       ///< The oldest first.
};

/// The values of the features that a host can change, most as Set Features gives them. A reset
/// brings back these.
struct Features {
  explicit Features(const Profile& profile)
      : queues((profile.io_queues - 1U) * 0x1'0001U),
        keep_alive_ms(profile.fabric ? profile.fabric->keep_alive_ms : 0) {}

  [[nodiscard]] bool temperature_alarm() const {
    return temperature >= over_temperature || temperature <= under_temperature;
  }

  std::uint32_t queues;
  bool queues_fixed = false;  ///< An I/O queue has been made.
  std::uint32_t keep_alive_ms;
  std::uint32_t over_temperature = warning_temperature;
  std::uint32_t under_temperature = 0;
  std::uint32_t write_cache = 1;
  std::uint32_t coalescing = 0;
  std::uint32_t uncoalesced_vectors = 0;  ///< A bit each.
  std::uint32_t atomicity = 0;
  std::uint32_t events = 0;
  std::uint64_t timestamp_offset = 0;  ///< From the simulated time, in milliseconds.
  bool timestamp_set = false;
};

struct ControllerState {
  /// Clears CC, and brings back the features' defaults.
  void reset();
  /// Whether the drive has it, and CC.CSS has enabled it.
  [[nodiscard]] bool offers(CommandSet set) const;
  [[nodiscard]] CommandSet command_set_of(std::uint32_t nsid) const {
    return shared.namespaces.zoned(nsid) ? CommandSet::zoned : CommandSet::nvm;
  }
  [[nodiscard]] bool exists(std::uint32_t nsid) const {
    return nsid != 0 && nsid <= shared.namespaces.count();
  }
  [[nodiscard]] bool active(std::uint32_t nsid) const {
    return exists(nsid) && offers(command_set_of(nsid));
  }
  /// For a command that needs one active namespace.
  [[nodiscard]] Status check_namespace(std::uint32_t nsid) const;
  /// The 8 bytes of the Timestamp feature.
  [[nodiscard]] std::uint64_t timestamp() const;
  [[nodiscard]] std::uint64_t milliseconds() const;

  SharedState& shared;
  Profile profile;
  Features features{profile};
  std::uint32_t cc = 0;
};

}  // namespace ssdtlm::nvme
