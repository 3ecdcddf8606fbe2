#pragma once

#include <cstdint>

#include "firmware/page_mapped/layouts/across_plan.hpp"
#include "firmware/page_mapped/layouts/patchwork.hpp"

namespace ssdtlm {

/// Gathers the sectors of units that lie partly in across-page areas, and partly in their own
/// slots.
class AreaPatches : public Patchwork {
 public:
  AreaPatches(const AreaTable& table, std::uint32_t unit_sectors)
      : table_(table), unit_sectors_(unit_sectors) {}

  /// Each takes what the target wants from there, and returns false if that is nothing. The areas
  /// are those at the unit's two ends, or null.
  bool add_areas(Piece& target, const Area* before, const Area* after);
  bool add_own_slot(Piece& target, const Area* before, const Area* after);

  /// Makes a piece for the old data under each slot of the plan, units first, with the slot's key
  /// as its `unit`. Returns the entries of which nothing is needed.
  Scratch<Mapping> add_old_data(const AcrossPlan& plan, Scratch<Piece>& slots);

 private:
  bool add_part(Piece& target, MapKey key, std::uint32_t first, std::uint32_t end,
                std::uint32_t from);
  [[nodiscard]] bool needs_own_slot(const AcrossPlan::UnitWrite& write) const;

  const AreaTable& table_;
  std::uint32_t unit_sectors_;
};

}  // namespace ssdtlm
