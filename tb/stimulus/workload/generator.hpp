#pragma once

#include <memory>
#include <string>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// The seeded synthetic load that the `workload.*` settings describe. Generators with different
/// names for their random `stream` draw different numbers from the same seed.
std::unique_ptr<Workload> make_generator(const Settings& settings, const DriveShape& drive,
                                         const std::string& stream = "workload",
                                         const OpenEnd* open_end = nullptr);

/// The sectors that it addresses; on a zoned namespace as ZoneUse counts them.
SectorSpan addressed_span(const Settings& settings, const DriveShape& drive);

/// Whether those settings give the generator neither a count nor a duration.
bool has_no_length(const Settings& settings);

}  // namespace ssdtlm
