#include "firmware/page_mapped/demand_map/demand_map.hpp"

#include <algorithm>
#include <utility>

#include "firmware/computed/computed_state.hpp"
#include "firmware/core/costs.hpp"
#include "firmware/hal/single_stage.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting translation_setting{
    {.key = "ftl.translation",
     .initial = "scheme",
     .choices = scheme_or<TranslationSchedulerFactory>,
     .description = "How the loads and write-backs of a demand-paged map are scheduled."}};
const NumberSetting unloaded_share{
    {.key = "ftl.unloaded_share",
     .initial = "0.25",
     .min = "0",
     .max = "1",
     .description = "A write that does not load its map entry leaves an old slot that still counts "
                    "as valid. Those may take this share of the spare beyond the least; then "
                    "writes load."}};
const ChoiceSetting map_blocks_setting{
    {.key = "ftl.map_blocks",
     .initial = "scheme",
     .choices = one_of({"scheme", "shared", "fixed"}),
     .description =
         "`fixed`: translation pages have the blocks of `ftl.map_spare_factor`. `shared`: "
         "they have at least those, and compete with the data for the rest of the spare, "
         "as in DFTL."}};
const Registration<FormerValue> map_blocks_were_fixed{{"ftl.map_blocks", "fixed"}};

/// Going cold evicts in steps of this size, so that the outgoing entries stay few.
constexpr std::uint64_t cooling_step = 4096;

MapShape map_shape_for(const FirmwareContext& context, std::uint32_t extra) {
  const std::uint32_t per_page = context.geometry.page_size / map_entry_bytes;
  return {map_entries(context, extra, per_page), per_page};
}

}  // namespace

DemandMap::DemandMap(FirmwareContext& context, MapDesign design, std::uint32_t extra,
                     MakeMapCache make_cache)
    : context_(context),
      design_(std::move(design)),
      make_cache_(std::move(make_cache)),
      shape_(map_shape_for(context, extra)),
      saved_pages_(SavedDirectory::pages_needed(context, shape_)),
      // Sized for the raw capacity, so that the least spare factor does not depend on itself.
      blocks_(TranslationPages::blocks_needed(
          context, divide_up(context.geometry.slots(), shape_.per_page) + saved_pages_)),
      unloaded_share_(context.settings.get(unloaded_share)),
      lookup_(map_lookup_cost(context)),
      update_(context.cost(map_update_cycles)),
      unloaded_writes_(context.statistics.counter(
          "map.unloaded_writes", "Entries that were changed while only flash had them.")),
      late_loads_(context.statistics.counter(
          "map.late_loads", "Those of them whose translation page was loaded right afterwards.")) {}

void DemandMap::attach(MappedSlots& slots, FlashSpace& data) {
  slots_ = &slots;
  pages_.emplace(context_, shape_.pages() + saved_pages_, blocks_, data);
  if (saved_pages_ != 0) pages_->report_to(saved_.emplace(context_, shape_, *pages_));
  pager_.emplace(context_, shape_, slots, *pages_);
  scheduler_ = chosen<TranslationSchedulerFactory>(context_.settings, translation_setting,
                                                   design_.scheduling)
                   .make(context_, *pager_);
  pager_->make_cache(make_cache_, design_, scheduler_->queue_depth() != 0);
  if (collects_as_dftl()) data.prefer_copying_to_current_block();
  if (pager_->cache().parks()) context_.idle.subscribe([this] { use_idle_time(); });
}

void DemandMap::offer_slack() {
  const std::string choice = context_.settings.get(map_blocks_setting);
  if (choice == "scheme" ? !collects_as_dftl() : choice == "fixed") return;
  pages_->borrow_up_to(
      static_cast<std::uint64_t>((1 - unloaded_share_) * static_cast<double>(slots_->slack())));
}

void DemandMap::look_up(Task& task, std::span<Mapping> mappings, Purpose purpose) {
  if (mappings.empty()) return;
  task.spend(lookup_, mappings.size());
  task.look_up_entries(mappings.size());
  MapStatistics& statistics = pager_->statistics();
  const std::uint32_t grain = pager_->cache().grain();
  const bool overwrite = purpose == Purpose::overwrite;
  Scratch<Miss> misses;
  for (Mapping& mapping : mappings) {
    const Miss miss{&mapping, overwrite ? Miss::Need::presence : Miss::Need::slot};
    if (pager_->try_hit(task, miss)) {
      statistics.looked_up(purpose, raw(mapping.key) / grain, true);
    } else {
      misses.push_back(miss);
    }
  }
  const bool loads = !overwrite || scheduler_->loads_for_overwrite();
  if (loads && !misses.empty()) {
    const SingleStage time(task, Stage::map_miss);
    scheduler_->fetch(task, misses.all());
  }
  bool all_hit = true;
  for (const Miss& miss : misses) {
    const bool hit = loads && !miss.loaded;
    statistics.looked_up(purpose, raw(miss.mapping->key) / grain, hit);
    all_hit &= hit;
  }
  statistics.served(task.request(), purpose, all_hit);
  for (const Mapping& mapping : mappings) {
    if (!overwrite && mapping.slot != no_slot) slots_->unpin(mapping);
  }
}

void DemandMap::charge_update(Task& task) const {
  task.spend(update_);
  task.look_up_entries(1);
}

void DemandMap::assign(Task& task, Mapping mapping) {
  charge_update(task);
  const std::uint64_t unloaded = pager_->unloaded();
  const bool cached = pager_->assign(task, mapping, true);
  if (pager_->unloaded() == unloaded) return;
  ++unloaded_writes_;
  (cached ? unloaded_cached_ : unloaded_uncached_).push_back(mapping);
}

void DemandMap::commit(Task& task) {
  if (saved_) saved_->save_if_due();
  Scratch<Mapping> to_load;
  to_load.assign(unloaded_uncached_.begin(), unloaded_uncached_.end());
  if (!unloaded_cached_.empty() && static_cast<double>(pager_->unloaded()) >
                                       unloaded_share_ * static_cast<double>(slots_->slack())) {
    to_load.insert(to_load.end(), unloaded_cached_.begin(), unloaded_cached_.end());
  }
  unloaded_uncached_.clear();
  unloaded_cached_.clear();
  pager_->show_levels();
  if (!to_load.empty()) {
    late_loads_ += to_load.size();
    Scratch<Miss> misses;
    for (Mapping& mapping : to_load) misses.push_back({&mapping, Miss::Need::old_slot});
    const SingleStage time(task, Stage::map_miss);
    scheduler_->fetch(task, misses.all());
  }
  fit_cache(task);
}

void DemandMap::fit_cache(Task& task) {
  MapCache& cache = pager_->cache();
  cache.shed_clean(cache.capacity());
  if (cache.used() <= cache.capacity()) return;
  const SingleStage time(task, Stage::map_miss);
  scheduler_->make_room(task);
}

// Part of a translation page is trimmed as it is written. A whole one would only flood the cache.
void DemandMap::clear(Task& task, MapKey first, std::uint32_t count) {
  const std::uint32_t end = raw(first) + count;
  for (std::uint32_t key = raw(first); key < end;) {
    const std::uint32_t page = shape_.page_of(MapKey{key});
    const std::uint32_t stop = std::min(end, raw(shape_.key(page + 1, 0)));
    if (stop - key == shape_.per_page) {
      clear_page(task, page);
      key = stop;
    }
    for (; key < stop; ++key) {
      if (!pager_->known_unmapped(MapKey{key})) assign(task, {MapKey{key}, no_slot});
    }
    commit(task);
  }
  data_queue_emptied();
}

void DemandMap::clear_page(Task& task, std::uint32_t page) {
  PageList to_write;
  for (std::uint32_t index = 0; index < shape_.per_page; ++index) {
    const MapKey key = shape_.key(page, index);
    if (pager_->known_unmapped(key)) continue;
    charge_update(task);
    if (!pager_->assign(task, {key, no_slot}, false)) to_write.add(page);
  }
  const SingleStage time(task, Stage::map_miss);
  scheduler_->write(task, to_write, MapCause::trim);
}

std::uint64_t DemandMap::follow(Task& task, std::span<const Remap> copies) {
  std::uint64_t outdated = 0;
  PageList to_write;
  for (const Remap& copy : copies) {
    charge_update(task);
    if (!pager_->remap(task, copy, to_write)) ++outdated;
  }
  pager_->show_levels();
  scheduler_->write(task, to_write, MapCause::gc);
  fit_cache(task);
  return outdated;
}

bool DemandMap::write_parked(Task& task) {
  PageList to_write;
  pager_->cache().unpark(to_write);
  scheduler_->write(task, to_write, MapCause::idle);
  return !to_write.empty();
}

void DemandMap::use_idle_time() {
  if (std::exchange(writing_parked_, true)) return;
  context_.hal.start({TrafficClass::map, "parked map entries"}, [this](Task& task) {
    bool more = true;
    while (more && context_.idle) more = write_parked(task);
    writing_parked_ = false;
  });
}

void DemandMap::go_cold(Task& task) {
  MapCache& cache = pager_->cache();
  do {
    PageList to_write;
    cache.shrink(task, cache.used() - std::min(cache.used(), cooling_step), to_write);
    scheduler_->write(task, to_write, MapCause::write_back);
  } while (cache.used() != 0 || write_parked(task));
  if (saved_) saved_->save_if_outdated(task);
  pager_->statistics().restart();
  pager_->show_levels();
}

bool DemandMap::can_compute(const StateOrder& order) const {
  return pages_->can_compute(order.steady, shape_.page_of(MapKey{order.units - 1}) + 1);
}

void DemandMap::compute() {
  pages_->compute(shape_.page_of(MapKey{context_.computed->order().units - 1}) + 1);
}

void DemandMap::persist(Archive& archive) {
  archive.section("demand map");
  archive.require(pager_->cold() && unloaded_cached_.empty() && unloaded_uncached_.empty(),
                  "entries are still in RAM");
  archive(*pages_);
  if (saved_) archive(*saved_);
}

void DemandMap::find_unmapped(Task& task, MapKey first, std::span<bool> unmapped) {
  while (!unmapped.empty()) {
    const std::size_t count =
        std::min<std::size_t>(unmapped.size(), shape_.per_page - shape_.index_of(first));
    const SingleStage time(task, Stage::map_miss);
    pager_->find_unmapped(task, first, unmapped.first(count));
    first = shape_.key(shape_.page_of(first) + 1, 0);
    unmapped = unmapped.subspan(count);
  }
}

void DemandMap::find_data(Task& task, RecoveryScan& scan) {
  scan.scan_map(task);
  found_images_ = read_map_images(task, scan, context_, shape_);
  const auto record = saved_ ? saved_->load(task, scan) : std::nullopt;
  if (!record) return scan.scan_data(task);
  context_.host_writes = std::max(context_.host_writes, record->host_writes);
  vouch_for_unchanged_blocks(scan, *record);
  scan.scan_data(task);
  believe_entries(task, scan, *record, found_images_, context_.geometry, shape_);
}

// No block of data with a readable slot is erased before this returns, so a cut in the middle of it
// leaves the last record true.
void DemandMap::recover(Task& task, RecoveryScan& scan) {
  pages_->recover(task, scan);
  auto corrected = corrected_pages(task, scan, std::exchange(found_images_, {}), context_.geometry,
                                   shape_, pages_->data().numbers());
  pages_->write_all(task, corrected);
  scan.figures.pages_written += corrected.size();
  if (saved_) saved_->save(task);
}

}  // namespace ssdtlm
