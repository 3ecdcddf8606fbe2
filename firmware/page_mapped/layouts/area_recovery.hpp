#pragma once

#include <cstdint>
#include <vector>

#include "firmware/page_mapped/layouts/area_table.hpp"
#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {

/// What the across layout keeps in the spare areas of a drive that prepares for recovery.
///
/// The slot of an area has its boundary, beyond the units, for an address, and its extent in the
/// fields. A unit's own slot can be newer than an area that still covers part of it, and says so.
class AreaMarks {
 public:
  static constexpr unsigned side_bits = 7;
  static constexpr std::uint32_t most_unit_sectors = 1U << side_bits;

  /// Which areas beside a unit still cover part of it.
  struct Cover {
    bool before;
    bool after;
  };

  explicit AreaMarks(SpareFields& fields)
      : head_(fields.add(side_bits)), tail_(fields.add(side_bits)) {}

  void set_extent(Spare& spare, const Area& area) const {
    head_.set(spare, area.head);
    tail_.set(spare, area.tail);
  }
  [[nodiscard]] Area extent(const Spare& spare, std::uint32_t boundary) const {
    return {boundary, head_.get(spare), tail_.get(spare)};
  }

  // A unit has no extent, so it takes two bits of the same field.
  void set_cover(Spare& spare, Cover cover) const {
    tail_.set(spare, (cover.before ? 1U : 0U) | (cover.after ? 2U : 0U));
  }
  [[nodiscard]] Cover cover(const Spare& spare) const {
    return {(tail_.get(spare) & 1U) != 0, (tail_.get(spare) & 2U) != 0};
  }

 private:
  SpareField head_;
  SpareField tail_;
};

/// An area that a scan has found to hold the newest data of some sectors. A side that does not is
/// dead.
struct FoundArea {
  Area area;
  std::uint64_t order;
  bool head_lives;
  bool tail_lives;
  /// It cannot enter the table, and must be rolled back: a cut has interrupted its rollback, or it
  /// is back from before an unflushed trim and meets another area or finds no room.
  bool stray;
};

/// In ascending order, with at most `room` that are not strays. It drops the other areas from the
/// scan.
std::vector<FoundArea> find_areas(Task& task, RecoveryScan& scan, const AreaMarks& marks,
                                  std::uint32_t unit_sectors, std::uint64_t room);

}  // namespace ssdtlm
