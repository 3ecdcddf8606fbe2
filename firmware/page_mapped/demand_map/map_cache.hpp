#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "firmware/page_mapped/demand_map/entry_table.hpp"
#include "firmware/page_mapped/demand_map/map_statistics.hpp"
#include "firmware/page_mapped/demand_map/translation_pages.hpp"
#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {

/// Translation pages that need to be written. `add` names each only once.
class PageList : public Scratch<std::uint32_t> {
 public:
  void add(std::uint32_t page) {
    if (std::find(rbegin(), rend(), page) == rend()) push_back(page);
  }
};

/// What a cache works with.
struct CacheParts {
  FirmwareContext& context;
  const MapDesign& design;
  MapStatistics& statistics;
  TranslationPages& pages;
  /// Changed entries on their way to flash. No entry is both here and in the cache.
  EntryTable& outgoing;
  /// Whether the scheduling evicts many entries at once.
  bool evicts_in_batches;
};

/// The part of a demand-paged map that is in RAM. It decides what to keep; no call blocks.
class MapCache {
 public:
  virtual ~MapCache() = default;

  [[nodiscard]] virtual std::uint64_t capacity() const = 0;
  [[nodiscard]] virtual std::uint64_t used() const = 0;
  /// The bytes to free ahead of a load. What it takes beyond them is freed after it.
  [[nodiscard]] virtual std::uint64_t room_for_miss() const = 0;
  /// The entries that are cached and evicted as one.
  [[nodiscard]] virtual std::uint32_t grain() const = 0;

  /// Counts as a use.
  virtual std::optional<SlotId> find(Task& task, MapKey key) = 0;
  [[nodiscard]] virtual std::optional<SlotId> peek(MapKey key) const = 0;

  /// Changes an entry that it has.
  virtual void update(Task& task, Mapping mapping) = 0;
  /// Takes a changed entry that it does not have, if it can do so without the translation page.
  virtual bool adopt(Mapping /*mapping*/) { return false; }
  /// Takes from a translation page that has been read. Afterwards the key is in RAM.
  virtual void fill(Task& task, MapKey key, const TranslationImage& image) = 0;

  /// Evicts, towards `bytes`, what it would evict first anyway and needs no write for.
  virtual void shed_clean(std::uint64_t /*bytes*/) {}
  /// Evicts down to `bytes`. Dirty victims become outgoing or staged, and their pages are named.
  virtual void shrink(Task& task, std::uint64_t bytes, PageList& to_write) = 0;
  [[nodiscard]] virtual bool parks() const { return false; }
  /// Makes outgoing some entries that it has set aside. It names no page if there are none.
  virtual void unpark(PageList& /*to_write*/) {}

  /// If not, `shrink` names a page once for each of its dirty victims.
  [[nodiscard]] virtual bool victims_share_writes() const { return true; }
  /// Whether garbage collection need not write the entries that it changes in the cache.
  [[nodiscard]] virtual bool copies_lazily() const { return true; }
  /// Adds the dirty entries that go along with a write of this page. They are dirty no more.
  virtual void join_write(std::uint32_t page, MapCause cause, Scratch<Mapping>& updates) = 0;
};

using MakeMapCache = std::function<std::unique_ptr<MapCache>(const CacheParts&)>;

/// The size of the cache, from `ftl.map_cache` and `ftl.ram`, which it charges to the scheme's RAM.
/// It must hold `least` bytes, and has no use for more than `most`.
std::uint64_t claim_map_cache(FirmwareContext& context, std::uint64_t least, std::uint64_t most);

}  // namespace ssdtlm
