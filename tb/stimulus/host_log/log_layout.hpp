#pragma once

#include <cstdint>
#include <optional>

#include "hw/base/placement.hpp"
#include "hw/base/settings/settings.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// How the host-side log cuts a zoned drive into blocks. A block's *place* is its number in the
/// row of all zones' writable blocks.
struct LogLayout {
  /// Empty unless the settings ask for the log. Throws an InputError if the drive cannot have it.
  static std::optional<LogLayout> of(const Settings& settings, const ZoneLayout& drive,
                                     std::uint64_t page_size);
  /// Whether they do, on whatever drive.
  static bool is_asked_for(const Settings& settings);

  /// The bytes that the load may address.
  [[nodiscard]] std::uint64_t capacity() const { return blocks * block_bytes(); }
  [[nodiscard]] std::uint64_t block_bytes() const {
    return std::uint64_t{block_sectors} * sector_size;
  }
  [[nodiscard]] std::uint32_t places() const { return zones * zone_blocks; }
  [[nodiscard]] std::uint64_t sector_of(std::uint32_t place) const {
    return std::uint64_t{place / zone_blocks} * zone_sectors +
           std::uint64_t{place % zone_blocks} * block_sectors;
  }

  std::uint32_t block_sectors = 0;
  std::uint32_t blocks = 0;  ///< That the load may address.
  std::uint32_t zones = 0;
  std::uint32_t zone_blocks = 0;
  std::uint32_t zone_sectors = 0;  ///< From one zone's start to the next.
  std::uint32_t handles = 0;       ///< Each has an open zone, and the cleaner has one more.
  std::uint32_t empty_zones = 0;   ///< It cleans while no more than these are empty.
  std::uint32_t cleaning_depth = 0;
};

}  // namespace ssdtlm
