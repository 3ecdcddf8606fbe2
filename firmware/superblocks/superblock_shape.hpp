#pragma once

#include <cstdint>
#include <optional>

#include "firmware/core/reserved_dies.hpp"
#include "hw/base/geometry.hpp"

namespace ssdtlm {

/// How the settings group the flash into superblocks.
struct SuperblockShape {
  /// Nothing if the drive has none. Refuses settings that cannot work together.
  static std::optional<SuperblockShape> of(const Settings& settings, const Geometry& flash);

  /// What `auto` stands for: the widest superblock, and the stripe of a drive with so many dies in
  /// one.
  static std::uint32_t usual_dies(const Settings& settings, const Geometry& flash);
  static std::uint32_t usual_stripe(std::uint32_t dies);

  [[nodiscard]] ReservedDies reserved_dies(std::uint32_t units, std::uint32_t page_units) const;

  std::uint32_t dies = 0;       ///< Of a set. A superblock has a block in each of their planes.
  std::uint32_t sets = 0;       ///< Each has superblocks of its own.
  std::uint32_t stripe = 0;     ///< Pages of which one is parity; zero for none.
  std::uint32_t word_line = 1;  ///< The pages of one program in a plane.
  std::uint32_t namespaces = 1;
  std::uint32_t reserved_namespaces = 0;
};

}  // namespace ssdtlm
