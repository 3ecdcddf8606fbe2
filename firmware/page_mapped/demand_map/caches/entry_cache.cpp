// DFTL's cached mapping table (§3.2): single entries, of eight bytes each.

#include "firmware/page_mapped/demand_map/demand_map.hpp"
#include "firmware/page_mapped/demand_map/replacement_policy.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting map_replacement{
    {.key = "ftl.map_replacement",
     .initial = "scheme",
     .choices = scheme_or<ReplacementFactory>,
     .description = "Which entries leave a cache of single map entries."}};
const ChoiceSetting clean_first_setting{
    {.key = "ftl.clean_first",
     .initial = "scheme",
     .choices = one_of({"scheme", "on", "off"}),
     .description = "Evicts clean map entries before any dirty one, as multi-queue translation "
                    "does by itself."}};
const FlagSetting batch_update{
    {.key = "ftl.batch_update",
     .initial = "true",
     .description = "Dirty entries of one translation page share a write: all that are cached, or "
                    "without `ftl.keep_written_back` those that are evicted together."}};
const ChoiceSetting keep_written_back{
    {.key = "ftl.keep_written_back",
     .initial = "scheme",
     .choices = one_of({"scheme", "on", "off"}),
     .description =
         "A write-back may take along dirty entries that then stay cached, clean, as in "
         "DFTL. Off, it writes only victims, as multi-queue translation does by itself."}};
const Registration<FormerValue> written_back_were_kept{{"ftl.keep_written_back", "on"}};
const FlagSetting lazy_copying{
    {.key = "ftl.lazy_copying",
     .initial = "true",
     .description = "Garbage collection changes a cached map entry in the cache only."}};
constexpr std::uint32_t rest_of_a_page = ~0U;
const CountSetting map_prefetch{
    {.key = "ftl.map_prefetch",
     .initial = "auto",
     .plain = "0",
     .max = "262144",
     .word = "auto",
     .word_value = rest_of_a_page,
     .description = "A miss also caches so many of the following entries of its translation page. "
                    "`auto` makes it the entries of one flash page in all, so that small mapping "
                    "units bring no more misses than whole pages."}};

std::uint32_t entries_to_prefetch(const FirmwareContext& context) {
  const std::uint32_t given = context.settings.get32(map_prefetch);
  return given == rest_of_a_page ? context.geometry.slots_per_page - 1 : given;
}

bool is_on(const Settings& settings, const ChoiceSetting& setting, bool in_scheme) {
  const std::string choice = settings.get(setting);
  return choice == "scheme" ? in_scheme : choice == "on";
}

class EntryCache final : public MapCache {
 public:
  explicit EntryCache(const CacheParts& parts)
      : statistics_(parts.statistics),
        outgoing_(parts.outgoing),
        shape_(outgoing_.shape()),
        table_(shape_),
        capacity_(claim_map_cache(parts.context, cached_entry_bytes,
                                  std::uint64_t{shape_.entries} * cached_entry_bytes)),
        batch_update_(parts.context.settings.get(batch_update)),
        lazy_copying_(parts.context.settings.get(lazy_copying)),
        neighbours_(entries_to_prefetch(parts.context)),
        prefetched_(parts.context.statistics.counter(
            "map.prefetched_entries", "Entries that were cached along with one that missed.")),
        batched_(parts.context.statistics.counter(
            "map.batched_entries", "Dirty entries that were written and stayed in the cache.")) {
    parts.context.cache_hints.lookup.emplace_back(
        [this](LogicalUnit unit) { table_.prefetch(MapKey{raw(unit)}); });
    const Settings& settings = parts.context.settings;
    clean_first_ = is_on(settings, clean_first_setting, parts.evicts_in_batches);
    keeps_written_back_ = is_on(settings, keep_written_back, !parts.evicts_in_batches);
    policy_ = chosen<ReplacementFactory>(settings, map_replacement, parts.design.replacement)
                  .make(settings, table_, capacity_ / cached_entry_bytes);
  }

  [[nodiscard]] std::uint64_t capacity() const override { return capacity_; }
  [[nodiscard]] std::uint64_t used() const override { return table_.size() * cached_entry_bytes; }
  [[nodiscard]] std::uint64_t room_for_miss() const override { return cached_entry_bytes; }
  [[nodiscard]] std::uint32_t grain() const override { return 1; }
  [[nodiscard]] bool copies_lazily() const override { return lazy_copying_; }
  [[nodiscard]] bool victims_share_writes() const override {
    return batch_update_ || keeps_written_back_;
  }

  std::optional<SlotId> find(Task& /*task*/, MapKey key) override {
    MapEntry* entry = table_.find(key);
    if (entry == nullptr) return std::nullopt;
    policy_->touch(*entry);
    table_.touch(*entry);
    return entry->mapping.slot;
  }

  [[nodiscard]] std::optional<SlotId> peek(MapKey key) const override {
    const MapEntry* entry = table_.find(key);
    return entry != nullptr ? std::optional(entry->mapping.slot) : std::nullopt;
  }

  void update(Task& /*task*/, Mapping mapping) override {
    MapEntry& entry = *table_.find(mapping.key);
    entry.mapping = mapping;
    table_.set_dirty(entry, true);
  }

  bool adopt(Mapping mapping) override {
    policy_->add(table_.insert(mapping));
    return true;
  }

  void fill(Task& task, MapKey key, const TranslationImage& image) override {
    const std::uint32_t following = std::min(
        {neighbours_, shape_.per_page - 1 - shape_.index_of(key), shape_.entries - 1 - raw(key)});
    // Farthest first, so that the entries that will be needed soonest are evicted last.
    for (std::uint32_t ahead = following + 1; ahead-- > 0;) {
      const MapKey next{raw(key) + ahead};
      if (table_.find(next) != nullptr || outgoing_.find(next) != nullptr) continue;
      task.look_up();
      task.store_table(cached_entry_bytes);
      policy_->add(table_.insert({next, image.get(shape_.index_of(next))}, false));
      if (ahead != 0) ++prefetched_;
    }
  }

  void shed_clean(std::uint64_t bytes) override {
    if (!clean_first_ || used() <= bytes) return;
    policy_->begin_batch();
    while (used() > bytes && !table_.clean().empty())
      evict(policy_->clean_victim(table_.clean().front()));
  }

  void shrink(Task& task, std::uint64_t bytes, PageList& to_write) override {
    shed_clean(bytes);
    if (used() > bytes) policy_->begin_batch();
    while (used() > bytes) {
      task.look_up();
      MapEntry& victim = policy_->victim();
      if (victim.dirty) {
        outgoing_.insert(victim.mapping);
        const std::uint32_t page = shape_.page_of(victim.mapping.key);
        victims_share_writes() ? to_write.add(page) : to_write.push_back(page);
      }
      evict(victim);
    }
  }

  void join_write(std::uint32_t page, MapCause cause, Scratch<Mapping>& updates) override {
    const bool batches = batch_update_ && keeps_written_back_;
    if (!batches && (cause != MapCause::gc || lazy_copying_)) return;
    while (MapEntry* entry = table_.oldest_dirty(page)) {
      updates.push_back(entry->mapping);
      table_.set_dirty(*entry, false);
      ++batched_;
    }
  }

 private:
  void evict(MapEntry& entry) {
    statistics_.evicted(entry.dirty);
    policy_->remove(entry);
    table_.erase(entry);
    if (table_.size() != 0) table_.prefetch(policy_->oldest().mapping.key);
  }

  MapStatistics& statistics_;
  EntryTable& outgoing_;
  MapShape shape_;
  EntryTable table_;
  std::uint64_t capacity_;
  bool batch_update_;
  bool lazy_copying_;
  bool clean_first_ = false;
  bool keeps_written_back_ = true;
  std::uint32_t neighbours_;
  std::unique_ptr<ReplacementPolicy> policy_;
  std::uint64_t& prefetched_;
  std::uint64_t& batched_;
};

const Registration<MapStoreFactory> entry_cache_store{
    {"entry-cache", "The map is in flash, and single entries are cached.",
     DemandMap::with_cache<EntryCache>}};

}  // namespace
}  // namespace ssdtlm
