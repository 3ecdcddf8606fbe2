#pragma once

#include <cstdint>
#include <vector>

#include "firmware/page_mapped/demand_map/chain.hpp"
#include "firmware/page_mapped/demand_map/map_shape.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

struct MapEntry {
  Mapping mapping;
  bool dirty = false;
  std::uint8_t segment = 0;  ///< For the replacement policy, like `by_age`.
  ChainLink<MapEntry> by_age;
  ChainLink<MapEntry> by_state;
};

using EntriesByAge = Chain<MapEntry, &MapEntry::by_age>;
using EntriesByState = Chain<MapEntry, &MapEntry::by_state>;

/// Single map entries in RAM. The clean ones form one chain, and the dirty ones a chain for each
/// translation page.
class EntryTable {
 public:
  explicit EntryTable(MapShape shape) : shape_(shape), dirty_(shape.pages()) {}

  [[nodiscard]] const MapShape& shape() const { return shape_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] EntriesByState clean() const { return clean_; }
  [[nodiscard]] EntriesByState dirty(std::uint32_t page) const {
    return size_ == 0 ? EntriesByState() : dirty_.get(page);
  }

  [[nodiscard]] MapEntry* find(MapKey key) const {
    return size_ == 0 ? nullptr : places_[place_of(key)].entry;
  }
  void prefetch(MapKey key) const {
    load_soon(&places_[home(key)]);
    load_soon(&places_[home(key)] + 1);
  }

  /// The key must be new.
  MapEntry& insert(Mapping mapping, bool dirty = true);
  void erase(MapEntry& entry);
  /// Makes it the newest of its chain.
  void touch(MapEntry& entry) { chain_of(entry).renew(entry); }
  void set_dirty(MapEntry& entry, bool dirty);

  /// Erases the dirty entries of a page, and calls `take(mapping)` for each.
  template <class Take>
  void drain(std::uint32_t page, Take take) {
    while (MapEntry* entry = dirty(page).oldest()) {
      const Mapping mapping = entry->mapping;
      erase(*entry);
      take(mapping);
    }
  }

 private:
  /// Of a hash with linear probing. It repeats the key, so that a search touches no other entry.
  struct Place {
    MapEntry* entry;
    MapKey key;
  };

  [[nodiscard]] std::size_t home(MapKey key) const {
    return (raw(key) * 0x9e3779b97f4a7c15) >> (64 - bits_);
  }
  [[nodiscard]] std::size_t wrap(std::size_t place) const {
    return place & ((std::size_t{1} << bits_) - 1);
  }
  /// That of the key, or the empty one where it belongs.
  [[nodiscard]] std::size_t place_of(MapKey key) const {
    std::size_t place = home(key);
    while (places_[place].entry != nullptr && places_[place].key != key) place = wrap(place + 1);
    return place;
  }
  EntriesByState& chain_of(const MapEntry& entry) {
    return entry.dirty ? dirty_.at(shape_.page_of(entry.mapping.key)) : clean_;
  }
  void grow();

  MapShape shape_;
  NodePool<MapEntry> pool_;
  unsigned bits_ = 8;
  ZeroedArray<Place> places_{std::size_t{1} << bits_};
  std::uint64_t size_ = 0;
  EntriesByState clean_;
  AddressTable<EntriesByState> dirty_;
};

}  // namespace ssdtlm
