#include "firmware/page_mapped/demand_map/map_recovery.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ssdtlm {

MapImages read_map_images(Task& task, RecoveryScan& scan, const FirmwareContext& context,
                          MapShape shape) {
  std::vector<std::uint32_t> pages = scan.map.addresses();
  std::erase_if(pages, [&](std::uint32_t page) { return page >= shape.pages(); });
  std::vector<SlotId> places;
  places.reserve(pages.size());
  for (const std::uint32_t page : pages) places.push_back(scan.map.find(page));
  MapImages images;
  scan.read_pages(task, places, [&](std::size_t index, std::span<Slot> slots) {
    TranslationImage& image =
        images.try_emplace(pages[index], context.geometry, context.computed).first->second;
    std::ranges::transform(slots, image.parts().begin(), &Slot::data);
  });
  return images;
}

void vouch_for_unchanged_blocks(RecoveryScan& scan, const SavedDirectory::Record& record) {
  scan.shortened = true;
  for (std::size_t index = 0; index < scan.blocks.size(); ++index) {
    RecoveryScan::Block& block = scan.blocks[index];
    const auto& saved = record.blocks[index];
    if (!saved || block.kind != RecoveryScan::Block::Kind::data ||
        block.marked_erases != saved->erases)
      continue;
    block.vouched = true;
    block.number = saved->number;
  }
}

void believe_entries(Task& task, RecoveryScan& scan, const SavedDirectory::Record& record,
                     const MapImages& images, const Geometry& geometry, MapShape shape) {
  AddressTable<std::uint32_t> vouched(raw(no_slot));  // A block plus one, by its number and plane.
  for (const RecoveryScan::Block& block : scan.blocks) {
    if (block.number)
      vouched.at(*block.number * geometry.planes + raw(block.address.plane)) =
          block.address.block + 1;
  }
  std::vector<SlotId> entries(shape.per_page);
  std::vector<SlotId> doubtful;
  for (const auto& [page, image] : images) {
    image.get_all(entries);
    task.look_up(entries.size());
    for (std::uint32_t index = 0; index < shape.per_page; ++index) {
      const std::uint32_t key = raw(shape.key(page, index));
      if (entries[index] == no_slot || std::ranges::binary_search(record.dirty, key)) continue;
      SlotAddress at = geometry.locate(entries[index]);
      at.page.block = vouched.get(at.page.block * geometry.planes + raw(at.page.plane));
      if (at.page.block-- == 0) continue;
      const SlotId slot = geometry.slot_id(at.page, at.slot);
      const SlotId met = scan.data.find(key);
      if (met == no_slot) {
        scan.data.set(key, slot);
      } else if (met != slot && !scan.newer_than(met, record.host_writes).value_or(false)) {
        doubtful.push_back(slot);
      }
    }
  }
  scan.examine(task, doubtful);
}

std::vector<TranslationPages::Staged> corrected_pages(Task& task, const RecoveryScan& scan,
                                                      const MapImages& images,
                                                      const Geometry& geometry, MapShape shape,
                                                      const SlotNumbers& numbers) {
  std::set<std::uint32_t> pages;
  for (const auto& [page, image] : images) pages.insert(page);
  for (const std::uint32_t key : scan.data.addresses())
    pages.insert(pages.end(), shape.page_of(MapKey{key}));
  std::vector<TranslationPages::Staged> corrected;
  std::vector<SlotId> right(shape.per_page);
  std::vector<SlotId> stored(shape.per_page);
  for (const std::uint32_t page : pages) {
    task.look_up(shape.per_page);
    for (std::uint32_t index = 0; index < shape.per_page; ++index) {
      const SlotId slot = scan.data.find(raw(shape.key(page, index)));
      const SlotAddress at = geometry.locate(slot);
      right[index] = slot == no_slot ? no_slot : numbers.slot_id(at.page, at.slot);
    }
    const auto image = images.find(page);
    if (image != images.end()) image->second.get_all(stored);
    if (image != images.end() && stored == right) continue;
    corrected.push_back({page, TranslationImage(geometry)});
    corrected.back().image.set_all(right);
  }
  return corrected;
}

}  // namespace ssdtlm
