#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// What a generator does on a zoned namespace. Its addresses count only the sectors that can be
/// written, so zone n begins at n times the capacity of a zone.
struct ZoneUse {
  /// Throws an InputError for a load that zones cannot take.
  ZoneUse(const Settings& settings, const DriveShape& space);

  [[nodiscard]] std::string description() const;

  SectorSpan span;
  std::uint32_t first_zone = 0;
  std::uint32_t end_zone = 0;
  std::uint32_t open_zones = 0;  ///< Zero if it does not write.
  bool appends = false;
  bool reads = false;
  bool sequential = false;
};

/// For each phase of a flow; a trace has none.
using ZoneUses = std::vector<std::optional<ZoneUse>>;

/// Throws an InputError unless the flows of one namespace keep to its limits together, and each
/// always finds a zone. Phases with the same span go on in the same open zones.
void require_enough_zones(const std::vector<const ZoneUses*>& flows, const ZoneLayout& zones);

}  // namespace ssdtlm
