#include "firmware/page_mapped/demand_map/entry_table.hpp"

#include <utility>

namespace ssdtlm {

MapEntry& EntryTable::insert(Mapping mapping, bool dirty) {
  if (index_.size() == buckets_.size() / 2) {
    std::vector<Index::bucket_type> larger(2 * buckets_.size());
    index_.rehash({larger.data(), larger.size()});
    buckets_.swap(larger);
  }
  MapEntry& entry = pool_.take();
  entry.mapping = mapping;
  entry.dirty = dirty;
  index_.insert(entry);
  list_of(entry).push_back(entry);
  return entry;
}

void EntryTable::erase(MapEntry& entry) {
  index_.erase(index_.iterator_to(entry));
  entry.by_age.unlink();
  entry.by_page.unlink();
  entry.by_state.unlink();
  pool_.give_back(entry);
}

void EntryTable::set_dirty(MapEntry& entry, bool dirty) {
  if (std::exchange(entry.dirty, dirty) != dirty) touch(entry);
}

}  // namespace ssdtlm
