#include "firmware/buffer/buffer_entries.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

BufferEntry& BufferEntries::insert(LogicalUnit unit) {
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<std::uint32_t>(entries_.size()));
    entries_.emplace_back();
    held_.resize(held_.size() + unit_sectors_);
  }
  const std::uint32_t place = vacant_.back();
  vacant_.pop_back();
  places_.at(raw(unit)) = place + 1;
  return entries_[place] = {.unit = unit, .place = place};
}

void BufferEntries::erase(BufferEntry& entry) {
  std::fill_n(held_.begin() + static_cast<std::ptrdiff_t>(bit(entry, 0)), unit_sectors_, false);
  places_.at(raw(entry.unit)) = 0;
  vacant_.push_back(entry.place);
  entry = {};
}

std::vector<LogicalUnit> BufferEntries::within(LogicalUnit first, std::uint32_t units) {
  std::vector<LogicalUnit> found;
  if (units <= entries_.size()) {
    for (std::uint32_t unit = raw(first); unit < raw(first) + units; ++unit) {
      if (find(LogicalUnit{unit}) != nullptr) found.push_back(LogicalUnit{unit});
    }
    return found;
  }
  for (const BufferEntry& entry : entries_) {
    if (entry.held != 0 && raw(entry.unit) - raw(first) < units) found.push_back(entry.unit);
  }
  std::ranges::sort(found);
  return found;
}

std::uint64_t BufferEntries::unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const {
  std::uint64_t sectors = 0;
  for (const BufferEntry& entry : entries_) {
    if (entry.dirty != 0) sectors += entry.held;
    if (entry.writing != 0 && !being_programmed.contains(entry.unit)) sectors += entry.held;
  }
  return sectors * sector_size;
}

std::uint32_t BufferEntries::store(BufferEntry& entry, const Piece& piece) {
  const std::uint32_t replaced = overlap(entry, piece);
  entry.data = entry.data.overlaid(unit_sectors_, piece.first, piece.sectors, piece.data);
  entry.held += piece.sectors - replaced;
  if (entry.held != unit_sectors_) {
    std::fill_n(held_.begin() + static_cast<std::ptrdiff_t>(bit(entry, piece.first)), piece.sectors,
                true);
  }
  return replaced;
}

std::uint32_t BufferEntries::overlap(const BufferEntry& entry, const Piece& piece) const {
  if (entry.held == 0) return 0;
  if (entry.held == unit_sectors_) return piece.sectors;
  const auto first = held_.begin() + static_cast<std::ptrdiff_t>(bit(entry, piece.first));
  return static_cast<std::uint32_t>(std::count(first, first + piece.sectors, true));
}

void BufferEntries::lay_over(const BufferEntry& entry, Piece& piece) const {
  const std::uint32_t end = piece.first + piece.sectors;
  for (std::uint32_t from = piece.first, to = from; from < end; from = ++to) {
    while (to < end && holds(entry, to)) ++to;
    if (to == from) continue;
    piece.data = piece.data.overlaid(piece.sectors, from - piece.first, to - from,
                                     entry.data.slice(from, to - from));
  }
}

Piece BufferEntries::extent(const BufferEntry& entry) const {
  std::uint32_t first = 0;
  std::uint32_t end = unit_sectors_;
  while (!holds(entry, first)) ++first;
  while (!holds(entry, end - 1)) --end;
  return {entry.unit, first,          end - first, entry.data.slice(first, end - first),
          false,      entry.placement};
}

}  // namespace ssdtlm
