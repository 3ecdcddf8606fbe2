#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/geometry.hpp"

namespace ssdtlm {

/// All planes, in `ftl.allocation_order`.
std::vector<std::uint32_t> planes_in_allocation_order(const Settings& settings,
                                                      const Geometry& geometry);

/// Whether a page's logical address decides its plane.
bool allocates_statically(const Settings& settings, const Geometry& geometry);

}  // namespace ssdtlm
