#pragma once

#include <cstdint>

#include "tb/drive/drive_model.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// `settings` are as the user gave them.
DriveShape shape_of_drive(const Settings& settings, const Geometry& geometry,
                          std::uint64_t capacity);

/// With its zones and handles.
DriveShape shape_of_drive(const DriveModel& drive);

/// The same for the drive of those settings, without building it.
DriveShape shape_of_drive(const Settings& settings);

/// Applies `geometry.fit`, which chooses `geometry.blocks_per_plane`.
Settings fit_drive(Settings settings);

/// Warns if the spare that its planes need, and not the trace, has decided a fitted drive's size.
void warn_of_loose_fit(const Settings& settings, DriveModel& drive);

}  // namespace ssdtlm
