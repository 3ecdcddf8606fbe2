// Least recently used, and the two variants of the Parallel-DFTL paper (§3.2, Algorithm 5). They
// follow a victim with the other entries of its translation page, since one write takes all.

#include <algorithm>
#include <optional>

#include "firmware/page_mapped/demand_map/replacement_policy.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const CountSetting lru_window{
    {.key = "ftl.lru_window",
     .initial = "64",
     .min = "1",
     .max = "65536",
     .description = "`limited-parallel-lru` groups only so many of the least recent entries."}};
const FlagSetting group_clean{
    {.key = "ftl.group_clean",
     .initial = "true",
     .description = "The parallel kinds of LRU group the clean entries of a translation page too, "
                    "though that saves no write."}};
const Registration<FormerValue> only_dirty_were_grouped{{"ftl.group_clean", "false"}};

class Lru : public ReplacementPolicy {
 public:
  void add(MapEntry& entry) override { order_.push_back(entry); }
  void touch(MapEntry& entry) override {
    remove(entry);
    add(entry);
  }
  void remove(MapEntry& entry) override { entry.by_age.unlink(); }
  MapEntry& oldest() override { return order_.front(); }

 protected:
  EntriesByAge order_;
};

class ParallelLru : public Lru {
 public:
  ParallelLru(const Settings& settings, EntryTable& table, std::uint64_t /*capacity*/)
      : table_(table), groups_clean_(settings.get(group_clean)), pages_(table.shape().pages()) {}

  void add(MapEntry& entry) override {
    Lru::add(entry);
    if (groups_clean_) pages_.at(page_of(entry)).push_back(entry);
  }
  void remove(MapEntry& entry) override {
    Lru::remove(entry);
    entry.by_page.unlink();
  }

  void begin_batch() override {
    page_.reset();
    selected_ = 0;
  }
  MapEntry& victim() override { return select(oldest(), false); }
  MapEntry& clean_victim(MapEntry& first) override { return select(first, true); }

 protected:
  EntryTable& table_;
  std::size_t selected_ = 0;

 private:
  [[nodiscard]] virtual bool may_group(const MapEntry& /*mate*/, bool /*only_clean*/) const {
    return true;
  }

  [[nodiscard]] std::uint32_t page_of(const MapEntry& entry) const {
    return table_.shape().page_of(entry.mapping.key);
  }

  MapEntry* oldest_of_page(std::uint32_t page, bool only_clean) {
    if (!groups_clean_) return table_.oldest_dirty(page);
    auto& entries = pages_.at(page);
    const auto found = std::find_if(entries.begin(), entries.end(), [=](const MapEntry& each) {
      return !only_clean || !each.dirty;
    });
    return found == entries.end() ? nullptr : &*found;
  }

  /// The entries of the last victim's page (line 4), and then the least recent of all (line 2).
  MapEntry& select(MapEntry& first, bool only_clean) {
    MapEntry* victim = page_ ? oldest_of_page(*page_, only_clean) : nullptr;
    if (victim == nullptr || !may_group(*victim, only_clean)) {
      victim = &first;
      page_ = groups_clean_ || first.dirty ? std::optional(page_of(first)) : std::nullopt;
    }
    ++selected_;
    return *victim;
  }

  bool groups_clean_;
  ListsByPage<AgeList<MapEntry, &MapEntry::by_page>> pages_;
  std::optional<std::uint32_t> page_;
};

class LimitedParallelLru final : public ParallelLru {
 public:
  LimitedParallelLru(const Settings& settings, EntryTable& table, std::uint64_t capacity)
      : ParallelLru(settings, table, capacity), window_(settings.get(lru_window)) {}

 private:
  [[nodiscard]] bool may_group(const MapEntry& mate, bool only_clean) const override {
    return only_clean ? in_window(table_.clean(), mate) : in_window(order_, mate);
  }

  /// The window is that of the batch's start, so each victim has shortened it.
  template <class List>
  [[nodiscard]] bool in_window(const List& candidates, const MapEntry& mate) const {
    auto entry = candidates.begin();
    for (std::size_t place = selected_; place < window_; ++place, ++entry) {
      if (&*entry == &mate) return true;
    }
    return false;
  }

  std::size_t window_;
};

const Registration<ReplacementFactory> lru_policy{
    {"lru", "The least recently used entry.", ReplacementFactory::construct<Lru>}};
const Registration<ReplacementFactory> parallel_lru_policy{
    {"parallel-lru", "As lru, and with it the other entries of its translation page.",
     ReplacementFactory::construct<ParallelLru>}};
const Registration<ReplacementFactory> limited_parallel_lru_policy{
    {"limited-parallel-lru", "As parallel-lru, among the least recent entries only.",
     ReplacementFactory::construct<LimitedParallelLru>}};

}  // namespace
}  // namespace ssdtlm
