#pragma once

#include <cstdint>
#include <string>

namespace ssdtlm {

class DriveModel;

/// How a setting bears on the drive that preconditioning leaves.
enum class Bearing : std::uint8_t {
  none,
  through_pages,  ///< Of the load: only by the pages that `footprint` and `aged` write for it.
  through_cuts,   ///< Only by whether the power is cut at all: the dies then keep stale pages.
  direct,
};

/// `direct` for every setting that is not known to be otherwise.
Bearing bearing_of(const std::string& key, const DriveModel& drive);

/// Whether it is a setting of the drive, which a snapshot brings, and not of the run.
bool describes_drive(const std::string& key, const DriveModel& drive);

bool is_of_load(const std::string& key);
/// A setting of hardware that preconditioning does not use.
bool is_of_timed_hardware(const std::string& key);

}  // namespace ssdtlm
