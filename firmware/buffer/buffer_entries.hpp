#pragma once

#include <cstdint>
#include <vector>

#include "firmware/core/ftl.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// What the write-back buffer holds of one mapping unit.
struct BufferEntry {
  LogicalUnit unit{};
  std::uint32_t place = 0;  ///< Its own number.
  Data data;                ///< Of the whole unit, of which only the held sectors mean anything.
  std::uint32_t held = 0;   ///< Sectors.
  /// Numbers the version that waits to be written out, and the one that is being; zero for none.
  std::uint64_t dirty = 0;
  std::uint64_t writing = 0;
  std::uint32_t readers = 0;  ///< Reads that fetch the unit's other sectors from the scheme.
  bool forced = false;        ///< A write with FUA waits for it.
  PlacementId placement;      ///< Of the last write to it.
};

/// The buffer's entries by unit, and which sectors each holds. References to them last until the
/// next `insert`.
class BufferEntries {
 public:
  BufferEntries(std::uint32_t units, std::uint32_t unit_sectors)
      : unit_sectors_(unit_sectors), places_(units) {}

  /// Null if the buffer has nothing of the unit.
  BufferEntry* find(LogicalUnit unit) {
    const std::uint32_t place = places_.get(raw(unit));
    return place == 0 ? nullptr : &entries_[place - 1];
  }
  BufferEntry& operator[](std::uint32_t place) { return entries_[place]; }
  void prefetch(LogicalUnit unit) const { places_.prefetch(raw(unit)); }

  BufferEntry& insert(LogicalUnit unit);
  void erase(BufferEntry& entry);

  /// The units of a range that have entries, in ascending order.
  [[nodiscard]] std::vector<LogicalUnit> within(LogicalUnit first, std::uint32_t units);

  /// Of all versions, but for those on their way out whose units are `being_programmed`.
  [[nodiscard]] std::uint64_t unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const;

  /// Returns how many of the piece's sectors the entry held already.
  std::uint32_t store(BufferEntry& entry, const Piece& piece);
  /// How many of the piece's sectors it holds.
  [[nodiscard]] std::uint32_t overlap(const BufferEntry& entry, const Piece& piece) const;
  /// Lays those sectors over the piece's data.
  void lay_over(const BufferEntry& entry, Piece& piece) const;
  /// From the first to the last sector that it holds.
  [[nodiscard]] Piece extent(const BufferEntry& entry) const;

 private:
  [[nodiscard]] std::size_t bit(const BufferEntry& entry, std::uint32_t sector) const {
    return std::size_t{entry.place} * unit_sectors_ + sector;
  }
  [[nodiscard]] bool holds(const BufferEntry& entry, std::uint32_t sector) const {
    return entry.held == unit_sectors_ || held_[bit(entry, sector)];
  }

  std::uint32_t unit_sectors_;
  AddressTable<std::uint32_t> places_;  ///< The place plus one.
  std::vector<BufferEntry> entries_;
  std::vector<std::uint32_t> vacant_;
  std::vector<bool> held_;  ///< Not kept up for an entry that holds its whole unit.
};

}  // namespace ssdtlm
