#pragma once

#include <cstdint>

#include "hw/protocol/onfi.hpp"
#include "hw/protocol/spans.hpp"

namespace ssdtlm {

/// The number that recordings give a die on its channel: chip by chip, as in the results.
inline std::uint32_t owner_number(const Geometry& geometry, const Grant& grant) {
  return geometry.listing_index(geometry.die_position(0, grant.tenure.die));
}

}  // namespace ssdtlm
