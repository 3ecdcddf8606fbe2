#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tb/app/run/load.hpp"

namespace ssdtlm {

/// The sectors that each zone of the drive holds at the start. With a `share`, so much of each
/// namespace is full; without, the zones that the load reads or resets before it writes them. A
/// zone that a trace writes without a reset holds what lies before that write. It rewinds the load.
std::vector<std::uint32_t> zones_at_start(const ZoneLayout& layout, std::optional<double> share,
                                          Load* load);

/// Writes so many sectors to each zone.
std::unique_ptr<RequestSource> writes_to_zones(const ZoneLayout& layout,
                                               std::vector<std::uint32_t> sectors);

}  // namespace ssdtlm
