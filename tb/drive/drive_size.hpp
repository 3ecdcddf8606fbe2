#pragma once

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// With the `ftl.spare_factor` that follows from `ftl.capacity`, if that is given.
Settings with_spare_for_capacity(Settings settings);

/// The drive that stands for this one under `geometry.shrink`. Its defaults must be resolved, so
/// that both have the same features. Throws an InputError that names the largest factor that works.
Settings shrunk_drive(const Settings& full);

}  // namespace ssdtlm
