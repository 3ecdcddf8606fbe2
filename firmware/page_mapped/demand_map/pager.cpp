#include "firmware/page_mapped/demand_map/pager.hpp"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const auto map_page_cycles = cycle_setting(
    "map_page", "200", "Loading from, or merging entries into, one translation page.");

}  // namespace

Pager::Pager(FirmwareContext& context, MapShape shape, MappedSlots& slots, TranslationPages& pages)
    : context_(context),
      slots_(slots),
      pages_(pages),
      statistics_(context, shape),
      outgoing_(shape),
      unloaded_(shape),
      page_work_(context.cost(map_page_cycles)),
      lazy_copies_(context.statistics.counter(
          "map.lazy_copies", "Entries that garbage collection changed in RAM only.")),
      cache_bytes_(context.signals.declare({.path = "firmware.map.cache_bytes", .bits = 48})),
      outgoing_entries_(context.signals.declare({"firmware.map.outgoing_entries"})),
      unloaded_entries_(context.signals.declare({"firmware.map.unloaded_entries"})) {}

void Pager::make_cache(const MakeMapCache& make, const MapDesign& design, bool evicts_in_batches) {
  cache_ = make({context_, design, statistics_, pages_, outgoing_, evicts_in_batches});
  context_.statistics.constant("map.cache_bytes", "The size of the map cache.", cache_->capacity());
  context_.statistics.derived("map.cache_used_bytes", "What it holds at the end.",
                              [this](Time) { return cache_->used(); });
}

void Pager::show_levels() const {
  cache_bytes_.set(cache_->used());
  outgoing_entries_.set(outgoing_.size());
  unloaded_entries_.set(unloaded_.size());
}

std::optional<SlotId> Pager::peek(MapKey key) const {
  const MapEntry* entry = outgoing_.find(key);
  return entry != nullptr ? entry->mapping.slot : cache_->peek(key);
}

void Pager::deliver(const Miss& miss, SlotId slot) {
  if (miss.need != Miss::Need::slot) return;
  miss.mapping->slot = slot;
  if (slot != no_slot) slots_.pin(*miss.mapping);
}

bool Pager::try_hit(Task& task, const Miss& miss) {
  const MapKey key = miss.mapping->key;
  const MapEntry* entry = outgoing_.find(key);
  // Another thread may have read the page, and so released the old slot already.
  if (miss.need == Miss::Need::old_slot) return entry == nullptr && unloaded_.find(key) == nullptr;
  const auto slot = entry != nullptr ? entry->mapping.slot : cache_->find(task, key);
  if (slot) deliver(miss, *slot);
  return slot.has_value();
}

void Pager::replace(Task& task, Mapping mapping) {
  if (MapEntry* entry = outgoing_.find(mapping.key)) {
    entry->mapping = mapping;
  } else {
    cache_->update(task, mapping);
  }
}

bool Pager::known_unmapped(MapKey key) const {
  const auto slot = peek(key);
  return slot ? *slot == no_slot : pages_.blank(shape().page_of(key));
}

bool Pager::assign(Task& task, Mapping mapping, bool cacheable) {
  pages_.changed(mapping);
  if (const auto old = peek(mapping.key)) {
    replace(task, mapping);
    release({mapping.key, *old});
    return true;
  }
  const bool adopted = cacheable && cache_->adopt(mapping);
  if (!adopted) outgoing_.insert(mapping);
  if (!adopted || !pages_.blank(shape().page_of(mapping.key))) unloaded_.insert(mapping);
  return adopted;
}

bool Pager::remap(Task& task, const Remap& copy, PageList& to_write) {
  const MapKey key = copy.key;
  if (!slots_.held({key, copy.from})) {  // The host was faster than GC.
    release({key, copy.to});
    return false;
  }
  release({key, copy.from});
  const auto current = peek(key);
  if (current && *current != copy.from) {
    // The host overwrote the unit without loading its entry, so nobody knew that `from` was stale.
    // GC has just found that slot, and the next load need not release it.
    MapEntry* mark = unloaded_.find(key);
    if (mark == nullptr) {
      throw Fault(
          fmt::format("broken map: entry {} leads to slot {}, and yet slot {} is valid for it",
                      raw(key), raw(*current), raw(copy.from)));
    }
    unloaded_.erase(*mark);
    release({key, copy.to});
    return false;
  }
  pages_.changed({key, copy.to});
  // An entry that is not in RAM has had no unloaded write, so flash still leads to `from`.
  if (current) {
    replace(task, {key, copy.to});
  } else {
    outgoing_.insert({key, copy.to});
  }
  if (current && cache_->copies_lazily()) {
    ++lazy_copies_;
  } else {
    to_write.add(shape().page_of(key));
  }
  return true;
}

TranslationImage Pager::open(Task& task, std::uint32_t page, MapCause cause) {
  task.spend(page_work_);
  if (pages_.needs_read(page)) statistics_.page_read(cause);
  TranslationImage image = pages_.read(task, page);
  unloaded_.drain(page, [&](Mapping mark) {
    release({mark.key, image.get(shape().index_of(mark.key))});
  });
  return image;
}

void Pager::find_unmapped(Task& task, MapKey first, std::span<bool> unmapped) {
  const std::uint32_t page = shape().page_of(first);
  const TranslationPages::Lock lock(pages_, task, page);
  task.spend(page_work_);
  if (pages_.needs_read(page)) statistics_.page_read(MapCause::trim);
  // Not `open`: the page may be cached, and evicted as a newer image during this read.
  TranslationImage image = pages_.read(task, page);
  if (pages_.staged(page)) image = pages_.read(task, page);
  std::vector<SlotId> stored(shape().per_page);
  image.get_all(stored);
  task.look_up(divide_up(unmapped.size(), map_entries_per_access));
  for (std::uint32_t index = 0; index < unmapped.size(); ++index) {
    const MapKey key{raw(first) + index};
    unmapped[index] = peek(key).value_or(stored[shape().index_of(key)]) == no_slot;
  }
}

void Pager::load(Task& task, std::uint32_t page, Miss*& waiting) {
  const TranslationPages::Lock lock(pages_, task, page);
  const TranslationImage image = open(task, page, MapCause::load);
  for (Miss* miss = std::exchange(waiting, nullptr); miss != nullptr; miss = miss->next) {
    cache_->fill(task, miss->mapping->key, image);
    deliver(*miss, *peek(miss->mapping->key));
    miss->loaded = true;
    if (miss->join != nullptr) miss->join->done();
  }
  show_levels();
}

void Pager::write_back(Task& task, std::uint32_t page, MapCause cause) {
  const TranslationPages::Lock lock(pages_, task, page);
  const bool eager_copy = cause == MapCause::gc && !cache_->copies_lazily();
  if (outgoing_.oldest_dirty(page) == nullptr && !pages_.staged(page) && !eager_copy) return;
  TranslationImage image = open(task, page, cause);
  // From here the entries are only in the image, which the lock keeps others from missing.
  Scratch<Mapping> updates;
  const bool alone = cause == MapCause::write_back && !cache_->victims_share_writes();
  outgoing_.drain(
      page, [&](Mapping mapping) { updates.push_back(mapping); }, alone ? 1 : shape().per_page);
  cache_->join_write(page, cause, updates);
  task.look_up(updates.size());
  task.fetch_table(updates.size() * cached_entry_bytes);
  image.apply(updates.all());
  statistics_.page_written(cause);
  show_levels();
  pages_.write(task, page, std::move(image), cause == MapCause::write_back);
}

}  // namespace ssdtlm
