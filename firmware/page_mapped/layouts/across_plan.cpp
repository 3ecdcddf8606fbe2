#include "firmware/page_mapped/layouts/across_plan.hpp"

#include <algorithm>

namespace ssdtlm {

const Area* find_area(std::span<const Area> areas, std::uint32_t boundary) {
  const auto found = std::ranges::lower_bound(areas, boundary, {}, &Area::boundary);
  return found != areas.end() && found->boundary == boundary ? &*found : nullptr;
}

AcrossPlan::AcrossPlan(std::uint32_t unit_sectors, std::span<const Piece> pieces,
                       std::span<const Area> areas, std::uint64_t room)
    : unit_sectors_(unit_sectors), pieces_(pieces), areas_(areas), room_(room) {
  for (const Area& area : areas) {
    const Piece* left = piece_of(area.boundary);
    const Piece* right = piece_of(area.boundary + 1);
    if (!meets_head(left, &area)) left = nullptr;
    if (!meets_tail(right, &area)) right = nullptr;
    if ((left != nullptr || right != nullptr) && !try_area(area, left, right)) roll_back(area);
  }
  for (const Piece& piece : pieces) {
    const std::uint32_t unit = raw(piece.unit);
    const Piece* next = piece_of(unit + 1);
    if (is_across(&piece, next) && area_at(unit) == nullptr) try_area({unit}, &piece, next);
    const bool in_area = std::ranges::any_of(area_writes.all(), [&](const AreaWrite& write) {
      return write.left == &piece || write.right == &piece;
    });
    if (!in_area) unit_write(unit).piece = &piece;
  }
}

const Piece* AcrossPlan::piece_of(std::uint32_t unit) const {
  const auto found = std::ranges::lower_bound(pieces_, LogicalUnit{unit}, {}, &Piece::unit);
  return found != pieces_.end() && raw(found->unit) == unit ? &*found : nullptr;
}

const Area* AcrossPlan::area_at(std::uint32_t boundary) const {
  return find_area(areas_, boundary);
}

bool AcrossPlan::meets_head(const Piece* piece, const Area* area) const {
  return piece != nullptr && area != nullptr &&
         piece->first + piece->sectors > unit_sectors_ - area->head;
}

bool AcrossPlan::meets_tail(const Piece* piece, const Area* area) {
  return piece != nullptr && area != nullptr && piece->first < area->tail;
}

bool AcrossPlan::is_across(const Piece* left, const Piece* right) const {
  return left != nullptr && right != nullptr && left->first + left->sectors == unit_sectors_ &&
         right->first == 0 && left->sectors + right->sectors <= unit_sectors_;
}

bool AcrossPlan::try_area(const Area& old, const Piece* left, const Piece* right) {
  Area area = old;
  if (left != nullptr) area.head = std::max(area.head, unit_sectors_ - left->first);
  if (right != nullptr) area.tail = std::max(area.tail, right->first + right->sectors);
  if (area.head + area.tail > unit_sectors_ || meets_tail(left, area_at(old.boundary - 1)) ||
      meets_head(right, area_at(old.boundary + 1))) {
    return false;
  }
  if (old.head == 0) {
    if (room_ == 0) {
      ++refused;
      return false;
    }
    --room_;
  }
  area_writes.push_back({area, old, left, right, is_across(left, right)});
  return true;
}

void AcrossPlan::roll_back(const Area& area) {
  const auto covers = [](const Piece* piece, std::uint32_t first, std::uint32_t end) {
    return piece != nullptr && piece->first <= first && piece->first + piece->sectors >= end;
  };
  const bool save_head = !covers(piece_of(area.boundary), unit_sectors_ - area.head, unit_sectors_);
  const bool save_tail = !covers(piece_of(area.boundary + 1), 0, area.tail);
  if (save_head) unit_write(area.boundary).after = &area;
  if (save_tail) unit_write(area.boundary + 1).before = &area;
  if (save_head || save_tail) ++rollbacks;
  dropped.push_back(area.boundary);
}

AcrossPlan::UnitWrite& AcrossPlan::unit_write(std::uint32_t unit) {
  const auto place =
      std::partition_point(unit_writes.begin(), unit_writes.end(),
                           [&](const UnitWrite& write) { return write.unit < unit; });
  return place != unit_writes.end() && place->unit == unit ? *place
                                                           : *unit_writes.insert(place, {unit});
}

}  // namespace ssdtlm
