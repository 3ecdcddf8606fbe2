#include "firmware/page_mapped/layouts/area_table.hpp"

#include <bit>
#include <utility>

#include "firmware/page_mapped/layouts/patchwork.hpp"

namespace ssdtlm {
namespace {

/// A boundary and an entry's number, for each area that can exist.
constexpr std::uint64_t hash_entry_bytes = 8;
constexpr unsigned tail_bits = 16;

/// It numbers the area at the unit's end, or none, and has a bit for one at its start.
std::uint64_t index_field_bytes(std::uint32_t entries) {
  constexpr std::uint64_t byte_bits = 8;
  return static_cast<std::uint64_t>(std::bit_width(entries)) / byte_bits + 1;
}

void set_extent(Area& area, std::uint32_t extent) {
  area.head = extent >> tail_bits;
  area.tail = extent & ((1U << tail_bits) - 1);
}

}  // namespace

AreaTable::AreaTable(FirmwareContext& context, std::uint32_t entries, const MapStore& map)
    : units_(context.units),
      entries_(entries),
      in_map_entries_(map.all_in_ram()),
      index_(context.units),
      extents_(in_map_entries_ ? context.units : 0),
      areas_(context.signals, "firmware.across.areas") {
  const std::uint64_t index_bytes =
      in_map_entries_ ? units_ * index_field_bytes(entries) : entries * hash_entry_bytes;
  const std::uint64_t table_bytes = std::uint64_t{entries} * entry_words * map_entry_bytes;
  bytes_ = index_bytes + table_bytes;
  context.claim_ram(index_bytes);
  context.statistics.constant("across.index_bytes", "The index of the areas, which is in RAM.",
                              index_bytes);
  context.statistics.constant(
      "across.table_bytes", "The across-page table, which is where the page map is.", table_bytes);
}

void AreaTable::load(Task& task, MapStore& map, std::span<Area> areas, Purpose purpose) const {
  if (in_map_entries_) {
    for (Area& area : areas) set_extent(area, extents_.get(area.boundary));
    return;
  }
  // The slot's word comes along, so that a paged table is read once for both.
  Scratch<Mapping> words;
  for (const Area& area : areas) {
    words.push_back({slot_key(area.boundary)});
    words.push_back({extent_key(area.boundary)});
  }
  task.look_up(areas.size());
  look_up_unordered(task, map, words.all(), purpose);
  for (std::size_t index = 0; index < areas.size(); ++index)
    set_extent(areas[index], raw(words[index * entry_words + 1].slot));
}

void AreaTable::reserve(std::uint32_t boundary) {
  if (vacant_.empty()) vacant_.push_back(never_used_++);
  index_.at(boundary) = vacant_.back() + 1;
  vacant_.pop_back();
  areas_.up();
}

void AreaTable::store_extent(Task& task, MapStore& map, const Area& area) {
  const std::uint32_t extent = area.head << tail_bits | area.tail;
  if (in_map_entries_) {
    extents_.at(area.boundary) = extent;
  } else {
    map.assign(task, {extent_key(area.boundary), SlotId{extent}});
  }
}

void AreaTable::drop(Task& task, MapStore& map, std::uint32_t boundary) {
  map.clear(task, slot_key(boundary), in_map_entries_ ? 1 : entry_words);
  vacant_.push_back(std::exchange(index_.at(boundary), 0) - 1);
  areas_.down();
}

void AreaTable::persist(Archive& archive) {
  archive.table(index_);
  archive.table(extents_);
  archive(never_used_, vacant_, areas_);
}

}  // namespace ssdtlm
