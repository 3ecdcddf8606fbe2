#pragma once

#include <cstdint>
#include <span>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/scratch.hpp"
#include "firmware/page_mapped/layouts/area_table.hpp"

namespace ssdtlm {

/// What Across-FTL's write routine (§3.3.1) makes of one write. It touches neither map nor flash.
class AcrossPlan {
 public:
  /// A direct write, if `old` is empty, or else an AMerge.
  struct AreaWrite {
    Area area;
    Area old;
    const Piece* left;  ///< Null if nothing is written on that side.
    const Piece* right;
    bool across;  ///< By an across-page write, so that it saves a program.
  };

  /// A unit that goes to a slot of its own, with its parts of the areas that are rolled back.
  struct UnitWrite {
    std::uint32_t unit;
    const Piece* piece = nullptr;
    const Area* before = nullptr;
    const Area* after = nullptr;
  };

  /// `areas` are those at either end of any piece, in ascending order. At most `room` are made.
  AcrossPlan(std::uint32_t unit_sectors, std::span<const Piece> pieces, std::span<const Area> areas,
             std::uint64_t room);

  Scratch<AreaWrite> area_writes;
  Scratch<UnitWrite> unit_writes;  ///< In ascending order.
  Scratch<std::uint32_t> dropped;  ///< The boundaries of areas that are no more afterwards.
  std::uint32_t rollbacks = 0;     ///< Those of them of which something had to be saved.
  std::uint32_t refused = 0;       ///< Across-page writes for which there was no room.

 private:
  [[nodiscard]] const Piece* piece_of(std::uint32_t unit) const;
  [[nodiscard]] const Area* area_at(std::uint32_t boundary) const;
  [[nodiscard]] bool meets_head(const Piece* piece, const Area* area) const;
  static bool meets_tail(const Piece* piece, const Area* area);
  [[nodiscard]] bool is_across(const Piece* left, const Piece* right) const;
  /// Adds the write if it fits one slot and meets no second area.
  bool try_area(const Area& old, const Piece* left, const Piece* right);
  void roll_back(const Area& area);
  UnitWrite& unit_write(std::uint32_t unit);

  std::uint32_t unit_sectors_;
  std::span<const Piece> pieces_;
  std::span<const Area> areas_;
  std::uint64_t room_;
};

/// The area at that boundary, among some in ascending order; null if there is none.
const Area* find_area(std::span<const Area> areas, std::uint32_t boundary);

}  // namespace ssdtlm
