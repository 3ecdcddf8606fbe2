#pragma once

#include "hw/base/environment.hpp"

namespace ssdtlm {

/// Adds the drive's energy and mean power to its statistics. It follows from their counts, so it
/// costs the run nothing.
void declare_energy(const Environment& environment);

}  // namespace ssdtlm
