#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "firmware/page_mapped/demand_map/map_cache.hpp"

namespace ssdtlm {

/// Work that other threads do for one that waits.
class Join {
 public:
  explicit Join(Task& task) : task_(task) {}

  void expect() { ++outstanding_; }
  void done() {
    if (--outstanding_ == 0) task_.wake();
  }
  void wait(const char* reason) {
    task_.wait_until(Stage::map_miss, reason, [this] { return outstanding_ == 0; });
  }

 private:
  Task& task_;
  std::uint32_t outstanding_ = 0;
};

/// An entry for which a thread needs the translation page.
struct Miss {
  enum class Need : std::uint8_t {
    slot,      ///< Its slot, pinned.
    presence,  ///< The entry in RAM.
    old_slot,  ///< After an unloaded write: its old slot released, and it outgoing no more.
  };

  Mapping* mapping;
  Need need;
  bool loaded = false;   ///< Comes back: it did take a load.
  Miss* next = nullptr;  ///< For the same load.
  Join* join = nullptr;
};

/// Moves entries between cache and flash, and keeps the map true meanwhile. When to do so is the
/// scheduler's business.
///
/// An entry is in the cache, or else outgoing, or else in the newest image of its translation page.
/// Every change takes effect in RAM at once, and the flash work follows. An entry that is assigned
/// while only flash has it is "unloaded": its old slot is unknown, and stays held until the page is
/// next read or garbage collection comes upon it.
class Pager {
 public:
  Pager(FirmwareContext& context, MapShape shape, MappedSlots& slots, TranslationPages& pages);

  /// The cache is made last, since it takes the RAM that is left.
  void make_cache(const MakeMapCache& make, const MapDesign& design, bool evicts_in_batches);

  [[nodiscard]] const MapShape& shape() const { return outgoing_.shape(); }
  [[nodiscard]] MapCache& cache() const { return *cache_; }
  MapStatistics& statistics() { return statistics_; }
  [[nodiscard]] std::uint64_t unloaded() const { return unloaded_.size(); }

  /// Serves the miss from RAM if it can. False if the translation page must be loaded.
  bool try_hit(Task& task, const Miss& miss);

  /// Returns whether the entry is now in the cache or on its way to flash. If not, its page must be
  /// loaded or written. Unless `cacheable`, it does not enter the cache.
  bool assign(Task& task, Mapping mapping, bool cacheable);
  /// Whether the entry is certain to be `no_slot`.
  [[nodiscard]] bool known_unmapped(MapKey key) const;
  /// Tells for keys of one translation page whether they are `no_slot`. It reads that page.
  void find_unmapped(Task& task, MapKey first, std::span<bool> unmapped);
  /// Points the entry to the copy that GC has made, and names its translation page if that must be
  /// written. False if the host has overwritten or trimmed the unit, so that the copy is garbage.
  bool remap(Task& task, const Remap& copy, PageList& to_write);

  /// Reads the page, and serves all the misses that are on the list by then. It empties the list.
  void load(Task& task, std::uint32_t page, Miss*& waiting);
  /// Writes what is outgoing or staged of the page, if anything still is.
  void write_back(Task& task, std::uint32_t page, MapCause cause);

  void show_levels() const;

  /// Whether only flash has the map.
  [[nodiscard]] bool cold() const {
    return cache_->used() + outgoing_.size() + unloaded_.size() == 0;
  }

 private:
  [[nodiscard]] std::optional<SlotId> peek(MapKey key) const;
  void replace(Task& task, Mapping mapping);
  void deliver(const Miss& miss, SlotId slot);
  void release(Mapping mapping) {
    if (mapping.slot != no_slot) slots_.release(mapping);
  }
  /// The newest image of a locked page. It releases the old slots of the unloaded entries.
  TranslationImage open(Task& task, std::uint32_t page, MapCause cause);

  FirmwareContext& context_;
  MappedSlots& slots_;
  TranslationPages& pages_;
  MapStatistics statistics_;
  EntryTable outgoing_;
  EntryTable unloaded_;  ///< Stands for one bit of each entry in RAM.
  std::unique_ptr<MapCache> cache_;
  Cost page_work_;
  std::uint64_t& lazy_copies_;
  Signal cache_bytes_;
  Signal outgoing_entries_;
  Signal unloaded_entries_;
};

}  // namespace ssdtlm
