#pragma once

#include <memory>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// The same load, whose writes name the placement handles and the reclaim group that the settings
/// give. Throws an InputError if its namespace lacks one of them.
std::unique_ptr<Workload> with_handles(std::unique_ptr<Workload> load, const Settings& settings,
                                       const DriveShape& space);

}  // namespace ssdtlm
