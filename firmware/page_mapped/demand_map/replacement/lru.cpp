// Least recently used, and the two variants of the Parallel-DFTL paper (§3.2, Algorithm 5). They
// follow a victim with the other dirty entries of its translation page, since one write takes all.

#include <algorithm>
#include <optional>
#include <vector>

#include "firmware/page_mapped/demand_map/replacement_policy.hpp"

namespace ssdtlm {
namespace {

const CountSetting lru_window{
    {.key = "ftl.lru_window",
     .initial = "64",
     .min = "1",
     .max = "65536",
     .description = "`limited-parallel-lru` groups only so many of the least recent entries."}};

class Lru : public ReplacementPolicy {
 public:
  void add(MapEntry& entry) override { order_.add_newest(entry); }
  void touch(MapEntry& entry) override { order_.renew(entry); }
  void remove(MapEntry& entry) override { order_.remove(entry); }
  MapEntry& victim() override { return *order_.oldest(); }

 protected:
  EntriesByAge order_;
};

class ParallelLru : public Lru {
 public:
  ParallelLru(const Settings& /*settings*/, const EntryTable& table, std::uint64_t /*capacity*/)
      : table_(table) {}

  void begin_batch() override { page_.reset(); }

  MapEntry& victim() override {
    MapEntry* mate = page_ ? table_.dirty(*page_).oldest() : nullptr;
    if (mate != nullptr && may_group(*mate)) return *mate;
    MapEntry& oldest = Lru::victim();
    page_ = oldest.dirty ? std::optional(table_.shape().page_of(oldest.mapping.key)) : std::nullopt;
    return oldest;
  }

 private:
  [[nodiscard]] virtual bool may_group(const MapEntry& /*mate*/) const { return true; }

  const EntryTable& table_;
  std::optional<std::uint32_t> page_;
};

class LimitedParallelLru final : public ParallelLru {
 public:
  LimitedParallelLru(const Settings& settings, const EntryTable& table, std::uint64_t capacity)
      : ParallelLru(settings, table, capacity), window_size_(settings.get(lru_window)) {}

  void begin_batch() override {
    ParallelLru::begin_batch();
    window_.clear();
    for (const MapEntry* entry = order_.oldest(); entry != nullptr && window_.size() < window_size_;
         entry = order_.after(*entry)) {
      window_.push_back(entry);
    }
  }

 private:
  [[nodiscard]] bool may_group(const MapEntry& mate) const override {
    return std::ranges::find(window_, &mate) != window_.end();
  }

  std::size_t window_size_;
  std::vector<const MapEntry*> window_;
};

const Registration<ReplacementFactory> lru_policy{
    {"lru", "The least recently used entry.", ReplacementFactory::construct<Lru>}};
const Registration<ReplacementFactory> parallel_lru_policy{
    {"parallel-lru", "As lru, and with it the dirty entries of its translation page.",
     ReplacementFactory::construct<ParallelLru>}};
const Registration<ReplacementFactory> limited_parallel_lru_policy{
    {"limited-parallel-lru", "As parallel-lru, among the least recent entries only.",
     ReplacementFactory::construct<LimitedParallelLru>}};

}  // namespace
}  // namespace ssdtlm
