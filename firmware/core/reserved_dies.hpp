#pragma once

#include <algorithm>
#include <cstdint>

namespace ssdtlm {

/// Divides the logical units and the sets of dies into parts: one for each namespace that has dies
/// of its own, and one for all the others.
struct ReservedDies {
  /// Any address of a spare area has a part, also one beyond the units.
  [[nodiscard]] std::uint32_t part_of_address(std::uint32_t address) const {
    return parts == 1 ? 0 : std::min(address % units / units_each, parts - 1);
  }
  [[nodiscard]] std::uint32_t part_of_set(std::uint32_t set) const {
    return std::min(set / sets_each, parts - 1);
  }

  std::uint32_t parts = 1;
  std::uint32_t units = 1;
  std::uint32_t units_each = 1;  ///< Of a namespace.
  std::uint32_t sets_each = 1;
};

}  // namespace ssdtlm
