#pragma once

#include <cstdint>
#include <vector>

#include "firmware/page_mapped/layouts/area_table.hpp"
#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {

/// What the across layout keeps in the spare areas of a drive that expects power cuts.
///
/// The slot of an area has its boundary, beyond the units, for an address, and its extent for its
/// marks. A unit's own slot can be newer than an area that still covers part of it, and says so.
struct AreaMarks {
  static constexpr unsigned side_bits = 7;
  static constexpr std::uint32_t most_unit_sectors = 1U << side_bits;
  static constexpr std::uint32_t under_area_before = 1;
  static constexpr std::uint32_t under_area_after = 2;

  static std::uint32_t of(const Area& area) { return area.head << side_bits | area.tail; }
};

/// An area that a scan has found to hold the newest data of some sectors. A side that does not is
/// dead.
struct FoundArea {
  Area area;
  std::uint64_t order;
  bool head_lives;
  bool tail_lives;
  /// It cannot enter the table, and must be rolled back: a cut has interrupted its rollback, or it
  /// is back from before a trim and meets another area or finds no room.
  bool stray;
};

/// In ascending order, with at most `room` that are not strays. It drops the other areas from the
/// scan.
std::vector<FoundArea> find_areas(RecoveryScan& scan, std::uint32_t unit_sectors,
                                  std::uint64_t room);

}  // namespace ssdtlm
