#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "firmware/core/gauge.hpp"
#include "firmware/page_mapped/map_store.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// An across-page area: one slot with the last `head` sectors of unit `boundary`, followed by the
/// first `tail` of the next unit. It is newer than those units' own slots.
struct Area {
  std::uint32_t boundary = 0;
  std::uint32_t head = 0;
  std::uint32_t tail = 0;
};

/// Across-FTL's AIdx and AMT (§3.2). The entries, of two words, follow the page map in the map
/// store, and so are paged if that is. The index from a boundary to its entry is always in RAM.
class AreaTable {
 public:
  static constexpr std::uint32_t entry_words = 2;

  AreaTable(FirmwareContext& context, std::uint32_t entries, const MapStore& map);

  /// With the map in RAM the index is a field of its entries, as in the paper, and an entry of
  /// either table is one access. Beside a paged map it is a hash, and each word is looked up.
  [[nodiscard]] bool in_map_entries() const { return in_map_entries_; }
  [[nodiscard]] std::uint32_t entries() const { return entries_; }
  /// Of the entries and their index.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t size() const { return areas_.value(); }
  [[nodiscard]] bool has(std::uint32_t boundary) const {
    return boundary < units_ && index_.get(boundary) != 0;
  }

  /// The key of the area's slot, the paper's APPN.
  [[nodiscard]] MapKey slot_key(std::uint32_t boundary) const {
    return MapKey{units_ + (index_.get(boundary) - 1) * entry_words};
  }
  /// The other word holds the paper's Off and Size, and is no slot.
  [[nodiscard]] bool is_extent(MapKey key) const {
    return raw(key) >= units_ && (raw(key) - units_) % entry_words == 1;
  }

  /// Fills in the heads and tails. If `in_map_entries`, they come with the caller's access to the
  /// slot.
  void load(Task& task, MapStore& map, std::span<Area> areas, Purpose purpose) const;
  /// Takes an entry for the boundary. `size` must be below `entries`.
  void reserve(std::uint32_t boundary);
  /// It does not block, and the map's commit must follow.
  void store_extent(Task& task, MapStore& map, const Area& area);
  void drop(Task& task, MapStore& map, std::uint32_t boundary);

  void persist(Archive& archive);

 private:
  [[nodiscard]] MapKey extent_key(std::uint32_t boundary) const {
    return MapKey{raw(slot_key(boundary)) + 1};
  }

  std::uint32_t units_;
  std::uint32_t entries_;
  bool in_map_entries_;
  std::uint64_t bytes_ = 0;
  AddressTable<std::uint32_t> index_;  ///< The entry's number plus one.
  /// By boundary, in place of the store's second words, if `in_map_entries`.
  AddressTable<std::uint32_t> extents_;
  std::uint32_t never_used_ = 0;
  std::vector<std::uint32_t> vacant_;
  Gauge areas_;
};

}  // namespace ssdtlm
