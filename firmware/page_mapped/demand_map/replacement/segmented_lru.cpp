// Segmented LRU, as DFTL uses it. An entry starts on probation and is protected from its first hit
// on, so a scan cannot push out the entries that are used again and again.

#include <array>

#include "firmware/page_mapped/demand_map/replacement_policy.hpp"

namespace ssdtlm {
namespace {

const NumberSetting protected_share{
    {.key = "ftl.protected_share",
     .initial = "0.5",
     .min = "0",
     .max = "1",
     .description = "The most of the map cache that `segmented-lru` keeps for entries that were "
                    "used twice."}};

class SegmentedLru final : public ReplacementPolicy {
 public:
  SegmentedLru(const Settings& settings, EntryTable& /*table*/, std::uint64_t capacity)
      : most_protected_(static_cast<std::uint64_t>(settings.get(protected_share) *
                                                   static_cast<double>(capacity))) {}

  void add(MapEntry& entry) override { place(entry, on_probation); }

  void touch(MapEntry& entry) override {
    remove(entry);
    place(entry, under_protection);
    if (sizes_[under_protection] <= most_protected_) return;
    MapEntry& demoted = segments_[under_protection].front();
    remove(demoted);
    place(demoted, on_probation);
  }

  void remove(MapEntry& entry) override {
    entry.by_age.unlink();
    --sizes_[entry.segment];
  }

  MapEntry& oldest() override {
    return segments_[sizes_[on_probation] != 0 ? on_probation : under_protection].front();
  }

 private:
  enum Part : std::uint8_t { on_probation, under_protection };

  void place(MapEntry& entry, Part part) {
    entry.segment = part;
    segments_[part].push_back(entry);
    ++sizes_[part];
  }

  std::uint64_t most_protected_;
  std::array<EntriesByAge, 2> segments_;
  std::array<std::uint64_t, 2> sizes_{};
};

const Registration<ReplacementFactory> segmented_lru_policy{
    {"segmented-lru", "The least recently used of the entries on probation.",
     ReplacementFactory::construct<SegmentedLru>}};

}  // namespace
}  // namespace ssdtlm
