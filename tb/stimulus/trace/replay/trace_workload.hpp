#pragma once

#include <cstdint>
#include <memory>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// Whether the settings name a trace.
bool has_trace(const Settings& settings);

/// Streams the trace that the settings name. It reads the whole trace first, and throws an
/// InputError that names file, line and cause if it cannot be replayed.
std::unique_ptr<Workload> make_trace_workload(const Settings& settings, const DriveShape& shape);

/// The bytes of the extents that the trace touches, whatever `shape.capacity` is. A drive of that
/// capacity takes the trace with its locality unchanged.
std::uint64_t trace_capacity_needed(const Settings& settings, const DriveShape& shape);

}  // namespace ssdtlm
