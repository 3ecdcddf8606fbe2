#pragma once

#include <memory>
#include <string>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// The seeded synthetic load that the `workload.*` settings describe. Generators with different
/// names for their random `stream` draw different numbers from the same seed.
std::unique_ptr<Workload> make_generator(const Settings& settings, const DriveShape& drive,
                                         const std::string& stream = "workload");

}  // namespace ssdtlm
