#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "firmware/page_mapped/demand_map/map_recovery.hpp"
#include "firmware/page_mapped/demand_map/saved_directory.hpp"
#include "firmware/page_mapped/demand_map/translation_scheduler.hpp"

namespace ssdtlm {

/// A map that lives in translation pages in flash, with a cache in RAM.
///
/// Why it cannot get stuck. Waiting goes one way only:
///
///     host writes -> collection of data blocks -> translation -> collection of translation blocks
///
/// - Translation pages have blocks of their own in every plane, with their own spare and their own
///   collector. A page is valid once, so that spare holds whatever the load is; the collector
///   changes only the directory, in RAM, and waits only for reads that are at the dies.
/// - So a load or write-back always ends. It holds one page's lock, and perhaps the turn to
///   translate, which it took first. Both are granted in order, and never held while waiting for
///   data space. Room in the cache is never waited for either: the cache overflows by the entries
///   of the commands in service, and those commands then evict.
/// - So collecting a data block always ends, and gains what it would with the map in RAM: its map
///   writes take no data page. Reads that it waits for wait only for translation.
/// - The collector cannot see the garbage behind unloaded writes. `commit` keeps that within a
///   share of the slack beyond the least spare, and it runs before its thread waits for space
///   again. When all writers wait, the valid slots are within the bound that guarantees a victim.
/// - The map borrows blocks only out of the rest of that slack, and its collector never waits for
///   one.
///
/// Trims, buffer flushes, wear levelling and the retirement of blocks enter at the same points.
class DemandMap final : public MapStore {
 public:
  DemandMap(FirmwareContext& context, MapDesign design, std::uint32_t extra,
            MakeMapCache make_cache);

  /// A MapStoreFactory's `make`.
  template <class Cache>
  static std::unique_ptr<MapStore> with_cache(FirmwareContext& context, const MapDesign& design,
                                              std::uint32_t extra) {
    return std::make_unique<DemandMap>(context, design, extra, [](const CacheParts& parts) {
      return std::make_unique<Cache>(parts);
    });
  }

  [[nodiscard]] std::uint32_t blocks_needed() const override { return blocks_; }
  void attach(MappedSlots& slots, FlashSpace& data) override;
  void offer_slack() override;

  void look_up(Task& task, std::span<Mapping> mappings, Purpose purpose) override;
  void assign(Task& task, Mapping mapping) override;
  void commit(Task& task) override;
  void clear(Task& task, MapKey first, std::uint32_t count) override;
  std::uint64_t follow(Task& task, std::span<const Remap> copies) override;

  [[nodiscard]] std::uint32_t queue_depth() const override { return scheduler_->queue_depth(); }
  void data_queue_emptied() override { scheduler_->data_queue_emptied(); }
  void release_batch() override { scheduler_->release_batch(); }
  void go_cold(Task& task) override;
  [[nodiscard]] bool can_compute(const StateOrder& order) const override;
  void compute() override;
  [[nodiscard]] bool can_recover() const override { return true; }
  void find_unmapped(Task& task, MapKey first, std::span<bool> unmapped) override;
  [[nodiscard]] std::uint64_t cache_bytes() const override { return pager_->cache().capacity(); }
  void find_data(Task& task, RecoveryScan& scan) override;
  void recover(Task& task, RecoveryScan& scan) override;

  void persist(Archive& archive) override;

 private:
  /// Copies among the host's pages, and planes that lend blocks, would put whole stripes out of
  /// step.
  [[nodiscard]] bool collects_as_dftl() const {
    return design_.collects_as_dftl && !pages_->data().follows_stripes();
  }
  void charge_update(Task& task) const;
  void fit_cache(Task& task);
  void clear_page(Task& task, std::uint32_t page);
  /// Writes the parked entries of one page; false if there are none.
  bool write_parked(Task& task);
  void use_idle_time();

  FirmwareContext& context_;
  MapDesign design_;
  MakeMapCache make_cache_;
  MapShape shape_;
  std::uint32_t saved_pages_;
  std::uint32_t blocks_;
  double unloaded_share_;
  MappedSlots* slots_ = nullptr;
  std::optional<TranslationPages> pages_;
  std::optional<SavedDirectory> saved_;
  std::optional<Pager> pager_;
  std::unique_ptr<TranslationScheduler> scheduler_;
  MapImages found_images_;  ///< From `find_data` until `recover`.

  // The entries that were assigned since the last `commit` without a load of their page.
  std::vector<Mapping> unloaded_cached_;  ///< They are loaded only if too many old slots are held.
  std::vector<Mapping> unloaded_uncached_;  ///< The cache cannot take them without that load.
  bool writing_parked_ = false;
  Cost lookup_;
  Cost update_;
  std::uint64_t& unloaded_writes_;
  std::uint64_t& late_loads_;
};

}  // namespace ssdtlm
