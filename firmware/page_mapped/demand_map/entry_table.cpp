#include "firmware/page_mapped/demand_map/entry_table.hpp"

#include <utility>

namespace ssdtlm {

MapEntry& EntryTable::insert(Mapping mapping, bool dirty) {
  if (++size_ > places_.all().size() / 2) grow();
  MapEntry& entry = pool_.take();
  entry = {.mapping = mapping, .dirty = dirty};
  places_[place_of(mapping.key)] = {&entry, mapping.key};
  chain_of(entry).add_newest(entry);
  return entry;
}

void EntryTable::erase(MapEntry& entry) {
  // Entries behind the gap move into it, unless that would put them before their home.
  std::size_t gap = place_of(entry.mapping.key);
  for (std::size_t next = wrap(gap + 1); places_[next].entry != nullptr; next = wrap(next + 1)) {
    if (wrap(next - home(places_[next].key)) < wrap(next - gap)) continue;
    places_[gap] = places_[next];
    gap = next;
  }
  places_[gap].entry = nullptr;
  chain_of(entry).remove(entry);
  pool_.give_back(entry);
  --size_;
}

void EntryTable::set_dirty(MapEntry& entry, bool dirty) {
  if (entry.dirty == dirty) return;
  chain_of(entry).remove(entry);
  entry.dirty = dirty;
  chain_of(entry).add_newest(entry);
}

void EntryTable::grow() {
  const auto old = std::exchange(places_, ZeroedArray<Place>(std::size_t{1} << ++bits_));
  for (const Place& place : old.all()) {
    if (place.entry != nullptr) places_[place_of(place.key)] = place;
  }
}

}  // namespace ssdtlm
