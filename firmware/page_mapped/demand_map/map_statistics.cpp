#include "firmware/page_mapped/demand_map/map_statistics.hpp"

#include <string>

namespace ssdtlm {
namespace {

constexpr auto map_cause_names = std::to_array({"load", "write_back", "gc", "trim", "idle"});
constexpr auto miss_phase_names = std::to_array({"queue", "write_back", "load"});

/// Far more than are ever between their first lookup and their last.
constexpr std::size_t recent_requests = 1U << 12U;

std::size_t direction(Purpose purpose) { return purpose == Purpose::read ? 0 : 1; }

}  // namespace

MapStatistics::Outcomes MapStatistics::declare_outcomes(Statistics& results,
                                                        const std::string& prefix,
                                                        const std::string& ratio) {
  Outcomes outcomes{};
  for (const Purpose purpose : {Purpose::read, Purpose::overwrite}) {
    const std::string name = prefix + (purpose == Purpose::read ? "read_" : "write_");
    outcomes.hits[direction(purpose)] = &results.counter(name + "hits", "Translated from RAM.");
    outcomes.misses[direction(purpose)] = &results.counter(name + "misses", "Not all in RAM.");
  }
  results.derived(ratio, "The share of hits.", [outcomes](Time) {
    const std::uint64_t hits = *outcomes.hits[0] + *outcomes.hits[1];
    return Statistics::ratio(hits, hits + *outcomes.misses[0] + *outcomes.misses[1]);
  });
  return outcomes;
}

MapStatistics::MapStatistics(FirmwareContext& context, MapShape shape)
    : words_(shape.entries / 64 + 1),
      touched_(words_),
      recent_(recent_requests),
      lookups_(
          context.statistics.counter("map.lookups", "Map entries that the host's commands used.")),
      by_lookup_(declare_outcomes(context.statistics, "map.", "map.hit_ratio")),
      by_request_(declare_outcomes(context.statistics, "map.requests.", "map.requests.hit_ratio")),
      first_touches_(context.statistics.counter(
          "map.first_touch_misses", "The misses that no size of cache would have avoided.")) {
  Statistics& results = context.statistics;
  evictions_ = {&results.counter("map.evictions.clean", "Entries or pages that were dropped."),
                &results.counter("map.evictions.dirty", "Those that had changed.")};
  for (std::size_t cause = 0; cause < map_cause_names.size(); ++cause) {
    const std::string name = map_cause_names[cause];
    page_reads_[cause] = &results.counter("map.page_reads." + name, "Translation pages read.");
    if (cause == raw(MapCause::load)) continue;
    page_writes_[cause] = &results.counter("map.page_writes." + name, "Translation pages written.");
  }
  for (std::size_t phase = 0; phase < miss_phase_names.size(); ++phase) {
    times_[phase] = &results.duration(std::string("map.wait_us.") + miss_phase_names[phase],
                                      "What all commands together waited for translation.");
  }
  declare_overheads(results);
  results.warn([&lookups = lookups_, evictions = evictions_]() -> std::string {
    if (lookups == 0 || *evictions[0] + *evictions[1] != 0) return {};
    return "The map cache never filled, so these figures say nothing about replacement or "
           "write-back. Use a smaller ftl.map_cache or a wider load.";
  });
}

/// Table 5 of the DFTL paper. Whatever the dies did for the map beyond the causes counted here,
/// they did for the collection of translation blocks.
void MapStatistics::declare_overheads(Statistics& results) {
  for (const bool reads : {true, false}) {
    const std::string prefix = reads ? "map.overhead.reads." : "map.overhead.writes.";
    const std::string at_dies = reads ? "flash.reads." : "flash.programs.";
    const auto& pages = reads ? page_reads_ : page_writes_;
    const auto all = [&pages] {
      std::uint64_t sum = 0;
      for (const std::uint64_t* count : pages) sum += count != nullptr ? *count : 0;
      return sum;
    };
    const std::uint64_t* for_data_victims = pages[raw(MapCause::gc)];
    results.derived(prefix + "data_in_gc", "Data pages that garbage collection copied.",
                    [&results, at_dies](Time) { return results.count(at_dies + "gc"); });
    results.derived(prefix + "map_in_gc", "Translation pages that garbage collection copied.",
                    [&results, at_dies, all](Time) {
                      return std::max(results.count(at_dies + "map"), all()) - all();
                    });
    results.derived(prefix + "translation", "Translation pages, for address translation.",
                    [=](Time) { return all() - *for_data_victims; });
    results.derived(prefix + "map_for_data_victim", "Translation pages, for data that was moved.",
                    [=](Time) { return *for_data_victims; });
  }
}

void MapStatistics::looked_up(Purpose purpose, std::uint32_t item, bool hit) {
  ++lookups_;
  ++*(hit ? by_lookup_.hits : by_lookup_.misses)[direction(purpose)];
  std::uint64_t& word = touched_.at(item / 64);
  const std::uint64_t bit = std::uint64_t{1} << (item % 64);
  if (!hit && (word & bit) == 0) ++first_touches_;
  word |= bit;
}

void MapStatistics::served(std::uint64_t request, Purpose purpose, bool hit) {
  if (request == no_request) return;
  const std::size_t kind = direction(purpose);
  RecentRequest& recent = recent_[request % recent_requests];
  if (const std::uint64_t id = request * 2 + kind; recent.id != id) {
    recent = {id};
    ++*by_request_.hits[kind];
  }
  if (hit || std::exchange(recent.missed, true)) return;
  --*by_request_.hits[kind];
  ++*by_request_.misses[kind];
}

void MapStatistics::restart() {
  touched_ = AddressTable<std::uint64_t>(words_);
  recent_.assign(recent_requests, {});
}

}  // namespace ssdtlm
