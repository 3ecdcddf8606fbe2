// A page of the record begins with its generation and the length of the whole, in words of 32 bits.
// The record is the host writes (two words), two words for each block, and the dirty keys: a list,
// or a bit for each key if that is shorter.

#include "firmware/page_mapped/demand_map/saved_directory.hpp"

#include <algorithm>
#include <utility>

#include "firmware/recovery/recovery_scan.hpp"
#include "firmware/recovery/recovery_setting.hpp"

namespace ssdtlm {
namespace {

const SizeSetting power_directory_interval{
    {.key = "power.directory_interval",
     .initial = "off",
     .min = "512B",
     .word = "off",
     .description = "A demand-paged map saves its directory to flash whenever this much has been "
                    "written, which shortens the scan after a power cut."}};

constexpr std::uint32_t header_words = 2;
constexpr std::uint32_t word_bits = 32;

using Record = SavedDirectory::Record;

std::size_t block_count(const Geometry& geometry) {
  return std::size_t{geometry.planes} * geometry.blocks_per_plane;
}

std::size_t bitmap_words(MapShape shape) { return divide_up(shape.entries, word_bits); }

std::vector<std::uint32_t> encode_record(const Record& record, MapShape shape) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(record.host_writes),
                                   static_cast<std::uint32_t>(record.host_writes >> word_bits)};
  for (const auto& block : record.blocks) {
    words.push_back(block ? block->erases + 1U : 0);
    words.push_back(block ? block->number : 0);
  }
  const std::size_t start = words.size();
  if (record.dirty.size() < bitmap_words(shape)) {
    words.insert(words.end(), record.dirty.begin(), record.dirty.end());
    return words;
  }
  words.resize(start + bitmap_words(shape));
  for (const std::uint32_t key : record.dirty)
    words[start + key / word_bits] |= 1U << key % word_bits;
  return words;
}

Record decode_record(std::span<const std::uint32_t> words, std::size_t blocks, MapShape shape) {
  Record record{.host_writes = words[0] | std::uint64_t{words[1]} << word_bits};
  for (words = words.subspan(2); record.blocks.size() < blocks; words = words.subspan(2)) {
    auto& block = record.blocks.emplace_back();
    if (words[0] != 0) block = {static_cast<std::uint16_t>(words[0] - 1), words[1]};
  }
  if (words.size() < bitmap_words(shape)) {
    record.dirty.assign(words.begin(), words.end());
    return record;
  }
  for (std::uint32_t key = 0; key < shape.entries; ++key) {
    if ((words[key / word_bits] >> key % word_bits & 1U) != 0) record.dirty.push_back(key);
  }
  return record;
}

}  // namespace

std::uint32_t SavedDirectory::pages_needed(const FirmwareContext& context, MapShape shape) {
  if (!prepares_for_recovery(context.settings) ||
      context.settings.get(power_directory_interval) == 0)
    return 0;
  const std::size_t most_words = 2 + 2 * block_count(context.geometry) + bitmap_words(shape);
  return 2 * static_cast<std::uint32_t>(divide_up(most_words, shape.per_page - header_words));
}

SavedDirectory::SavedDirectory(FirmwareContext& context, MapShape shape, TranslationPages& pages)
    : context_(context),
      shape_(shape),
      pages_(pages),
      set_pages_(pages_needed(context, shape) / 2),
      interval_((context.settings.get(power_directory_interval) - 1) / context.geometry.slot_size +
                1),
      saves_(context.statistics.counter("power.directory.saves", "Times that it was saved.")),
      pages_written_(context.statistics.counter("power.directory.pages_written",
                                                "The pages that this took.")) {}

void SavedDirectory::written(std::uint32_t page, const TranslationImage& image) {
  auto entry = dirty_.lower_bound(raw(shape_.key(page, 0)));
  while (entry != dirty_.end() && shape_.page_of(MapKey{entry->first}) == page) {
    const bool clean = image.get(shape_.index_of(MapKey{entry->first})) == entry->second;
    entry = clean ? dirty_.erase(entry) : std::next(entry);
  }
}

Record SavedDirectory::take_record() const {
  const Geometry& geometry = context_.geometry;
  const FlashSpace& data = pages_.data();
  Record record{.host_writes = context_.host_writes};
  const std::vector<bool> closed = data.closed_blocks();
  for (std::uint32_t number = 0; number < geometry.planes; ++number) {
    const PlaneId plane{number};
    for (std::uint32_t block = 0; block < geometry.blocks_per_plane; ++block) {
      auto& entry = record.blocks.emplace_back();
      if (!closed[record.blocks.size() - 1]) continue;
      entry = {static_cast<std::uint16_t>(data.blocks(plane)[block].erases),
               geometry.locate(data.numbers().slot_id({plane, block}, 0)).page.block};
    }
  }
  for (const auto& [key, slot] : dirty_) {
    record.dirty.push_back(key);
    if (slot == no_slot) continue;
    const PageAddress page = data.numbers().locate(slot).page;
    record.blocks[std::size_t{raw(page.plane)} * geometry.blocks_per_plane + page.block].reset();
  }
  return record;
}

void SavedDirectory::save_if_due() {
  if (saving_ || context_.host_writes - saved_at_ < interval_) return;
  saving_ = true;
  context_.hal.start({TrafficClass::map, "saving the directory"},
                     [this](Task& task) { save(task); });
}

void SavedDirectory::save_if_outdated(Task& task) {
  if (!saving_ && context_.host_writes != saved_at_) save(task);
}

void SavedDirectory::save(Task& task) {
  saving_ = true;
  saved_at_ = context_.host_writes;
  const std::vector<std::uint32_t> words = encode_record(take_record(), shape_);
  task.look_up(words.size());
  ++generation_;
  std::vector<TranslationPages::Staged> set;
  for (std::size_t done = 0; done < words.size();) {
    std::vector<SlotId> contents{SlotId{generation_},
                                 SlotId{static_cast<std::uint32_t>(words.size())}};
    while (contents.size() < shape_.per_page)
      contents.push_back(done < words.size() ? SlotId{words[done++]} : no_slot);
    const auto page = static_cast<std::uint32_t>(first_page(generation_) + set.size());
    set.push_back({page, TranslationImage(context_.geometry)});
    set.back().image.set_all(contents);
  }
  pages_.write_all(task, set);
  ++saves_;
  pages_written_ += set.size();
  saving_ = false;
}

std::uint32_t SavedDirectory::read_set(Task& task, RecoveryScan& scan, std::uint32_t first,
                                       std::vector<std::uint32_t>& words) {
  std::vector<SlotId> places;
  for (std::uint32_t page = first; page < first + set_pages_; ++page) {
    if (scan.map.find(page) == no_slot) break;
    places.push_back(scan.map.find(page));
  }
  std::uint32_t generation = 0;
  std::size_t length = 0;
  bool whole = true;
  std::vector<SlotId> contents(shape_.per_page);
  scan.read_pages(task, places, [&](std::size_t index, std::span<Slot> slots) {
    TranslationImage image(context_.geometry);
    std::ranges::transform(slots, image.parts().begin(), &Slot::data);
    image.get_all(contents);
    generation_ = std::max(generation_, raw(contents[0]));
    if (index == 0) {
      generation = raw(contents[0]);
      length = raw(contents[1]);
    }
    whole &= words.size() == length || raw(contents[0]) == generation;
    for (std::size_t word = header_words; word < contents.size() && words.size() < length; ++word)
      words.push_back(raw(contents[word]));
  });
  return whole && words.size() == length ? generation : 0;
}

std::optional<Record> SavedDirectory::load(Task& task, RecoveryScan& scan) {
  std::vector<std::uint32_t> even;
  std::vector<std::uint32_t> odd;
  const std::uint32_t of_even = read_set(task, scan, first_page(0), even);
  const std::uint32_t of_odd = read_set(task, scan, first_page(1), odd);
  const std::uint32_t newest = std::max(of_even, of_odd);
  if (newest == 0) return std::nullopt;
  // The next one takes a number that no page has, and the place of the other set.
  generation_ += (generation_ - newest) % 2;
  return decode_record(newest == of_even ? even : odd, block_count(context_.geometry), shape_);
}

void SavedDirectory::persist(Archive& archive) {
  archive.section("saved directory");
  archive.require(dirty_.empty(), "entries are still in RAM");
  archive(generation_, saved_at_);
}

}  // namespace ssdtlm
