#include "firmware/page_mapped/layouts/area_patches.hpp"

#include <algorithm>

namespace ssdtlm {

/// Takes what the target wants of its unit's sectors `first` to `end`, which the entry's slot
/// holds from `from` on.
bool AreaPatches::add_part(Piece& target, MapKey key, std::uint32_t first, std::uint32_t end,
                           std::uint32_t from) {
  const std::uint32_t start = std::max(first, target.first);
  const std::uint32_t stop = std::min(end, target.first + target.sectors);
  if (start >= stop) return false;
  add({&target, start - target.first, key, from + start - first, stop - start});
  return true;
}

bool AreaPatches::add_areas(Piece& target, const Area* before, const Area* after) {
  const bool tail = before != nullptr && add_part(target, table_.slot_key(before->boundary), 0,
                                                  before->tail, before->head);
  const bool head = after != nullptr && add_part(target, table_.slot_key(after->boundary),
                                                 unit_sectors_ - after->head, unit_sectors_, 0);
  return tail || head;
}

bool AreaPatches::add_own_slot(Piece& target, const Area* before, const Area* after) {
  const std::uint32_t first = before != nullptr ? before->tail : 0;
  const std::uint32_t end = unit_sectors_ - (after != nullptr ? after->head : 0);
  return add_part(target, MapKey{raw(target.unit)}, first, end, first);
}

/// Whether the unit has sectors that neither the write nor the areas that are rolled back bring.
bool AreaPatches::needs_own_slot(const AcrossPlan::UnitWrite& write) const {
  const std::uint32_t first = write.before != nullptr ? write.before->tail : 0;
  const std::uint32_t end = unit_sectors_ - (write.after != nullptr ? write.after->head : 0);
  const Piece* piece = write.piece;
  return first < end &&
         (piece == nullptr || piece->first > first || piece->first + piece->sectors < end);
}

Scratch<Mapping> AreaPatches::add_old_data(const AcrossPlan& plan, Scratch<Piece>& slots) {
  slots.reserve(plan.unit_writes.size() + plan.area_writes.size());
  Scratch<Mapping> unread;
  for (const AcrossPlan::UnitWrite& write : plan.unit_writes) {
    Piece& slot = slots.emplace_back(Piece{LogicalUnit{write.unit}, 0, unit_sectors_});
    if (needs_own_slot(write)) {
      add({&slot, 0, MapKey{write.unit}, 0, unit_sectors_});
    } else {
      unread.push_back({MapKey{write.unit}});
    }
    add_areas(slot, write.before, write.after);
  }
  for (const auto& [area, old, left, right, across] : plan.area_writes) {
    const MapKey key = table_.slot_key(area.boundary);
    Piece& slot = slots.emplace_back(Piece{LogicalUnit{raw(key)}, 0, unit_sectors_});
    if (across && left->sectors == area.head && right->sectors == area.tail) {
      unread.push_back({key});
    } else {
      add({&slot, area.head - old.head, key, 0, old.head + old.tail});
    }
  }
  return unread;
}

}  // namespace ssdtlm
