#pragma once

#include <cstdint>
#include <vector>

#include <boost/intrusive/unordered_set.hpp>

#include "firmware/page_mapped/demand_map/age_list.hpp"
#include "firmware/page_mapped/demand_map/map_shape.hpp"
#include "firmware/page_mapped/demand_map/node_pool.hpp"

namespace ssdtlm {

struct MapEntry : boost::intrusive::unordered_set_base_hook<
                      boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  Mapping mapping;
  bool dirty = false;
  std::uint8_t segment = 0;  ///< For the replacement policy, like the next two.
  AgeLink by_age;
  AgeLink by_page;
  AgeLink by_state;
};

using EntriesByAge = AgeList<MapEntry, &MapEntry::by_age>;
using EntriesByState = AgeList<MapEntry, &MapEntry::by_state>;

/// Single map entries in RAM. The clean ones form one list, and the dirty ones a list for each
/// translation page.
class EntryTable {
 public:
  explicit EntryTable(MapShape shape) : shape_(shape), dirty_(shape.pages()) {}

  [[nodiscard]] const MapShape& shape() const { return shape_; }
  [[nodiscard]] std::uint64_t size() const { return index_.size(); }
  [[nodiscard]] EntriesByState& clean() { return clean_; }
  /// Null if the page has no dirty entry.
  [[nodiscard]] MapEntry* oldest_dirty(std::uint32_t page) const {
    return index_.empty() ? nullptr : dirty_.oldest(page);
  }

  [[nodiscard]] MapEntry* find(MapKey key) const {
    if (index_.empty()) return nullptr;
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : &*found;
  }
  void prefetch(MapKey key) const { load_soon(&buckets_[Hash()(key) & (buckets_.size() - 1)]); }

  /// The key must be new.
  MapEntry& insert(Mapping mapping, bool dirty = true);
  /// It leaves all its lists.
  void erase(MapEntry& entry);
  /// Makes it the newest of its list.
  void touch(MapEntry& entry) {
    entry.by_state.unlink();
    list_of(entry).push_back(entry);
  }
  void set_dirty(MapEntry& entry, bool dirty);

  /// Erases the dirty entries of a page, oldest first, and calls `take(mapping)` for each.
  template <class Take>
  void drain(std::uint32_t page, Take take, std::uint32_t most = ~0U) {
    for (MapEntry* entry = nullptr; most-- != 0 && (entry = oldest_dirty(page)) != nullptr;) {
      const Mapping mapping = entry->mapping;
      erase(*entry);
      take(mapping);
    }
  }

 private:
  struct KeyOf {
    using type = MapKey;
    MapKey operator()(const MapEntry& entry) const { return entry.mapping.key; }
  };
  /// Fibonacci hashing, so that strided keys spread over a power of two of buckets.
  struct Hash {
    std::size_t operator()(MapKey key) const { return (raw(key) * 0x9e3779b97f4a7c15) >> 32U; }
  };
  using Index = boost::intrusive::unordered_set<MapEntry, boost::intrusive::key_of_value<KeyOf>,
                                                boost::intrusive::hash<Hash>,
                                                boost::intrusive::power_2_buckets<true>>;

  EntriesByState& list_of(const MapEntry& entry) {
    return entry.dirty ? dirty_.at(shape_.page_of(entry.mapping.key)) : clean_;
  }

  MapShape shape_;
  NodePool<MapEntry> pool_;
  std::vector<Index::bucket_type> buckets_ = std::vector<Index::bucket_type>(256);
  mutable Index index_{{buckets_.data(), buckets_.size()}};
  EntriesByState clean_;
  ListsByPage<EntriesByState> dirty_;
};

}  // namespace ssdtlm
