#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "hw/base/latency/stages.hpp"

namespace ssdtlm {

/// What stands at the end of a chain of waits: GC or the map if it is their work, and otherwise the
/// part that does the host's. Those of a flash operation stand last, in their usual order.
enum class RootCause : std::uint8_t {
  host,
  outage,
  link,
  cores,
  accelerator,
  host_memory,
  interconnect,
  memory,
  one_shot,
  gc,
  map,
  dies,
  bus,
  ecc,
};

inline constexpr auto root_cause_names = std::to_array<std::string_view>(
    {"host", "outage", "link", "cores", "accelerator", "host_memory", "interconnect", "memory",
     "one_shot", "gc", "map", "dies", "bus", "ecc"});

/// The same within a sentence.
inline constexpr auto root_cause_words = std::to_array<std::string_view>(
    {"the host", "power cuts", "the host link", "the cores", "the accelerators",
     "the host memory buffer", "the interconnect", "the controller's memory",
     "filling one-shot programs", "garbage collection", "the map cache", "the dies", "the bus",
     "ECC"});
static_assert(root_cause_words.size() == root_cause_names.size());

/// An amount for each root cause.
template <class Amount>
struct RootCauses : std::array<Amount, root_cause_names.size()> {
  Amount& of(RootCause cause) { return (*this)[raw(cause)]; }
  [[nodiscard]] const Amount& of(RootCause cause) const { return (*this)[raw(cause)]; }
};

using RootTimes = RootCauses<Time>;
/// Weights, by which a wait is divided.
using RootMix = RootCauses<double>;

/// Adds `duration` to `roots` in the proportions of `mix`, to the picosecond. False, and nothing is
/// added, if `mix` is empty.
bool apportion(Time duration, const RootMix& mix, RootTimes& roots);

/// A wait for whoever holds something, whose root causes are those of the holder.
constexpr bool follows_holder(Stage stage) {
  return stage == Stage::lock_wait || stage == Stage::buffer_wait || stage == Stage::map_miss ||
         stage == Stage::die_wait;
}

/// The root cause of each stage of the host's own work, where nothing more is known of a holder.
inline constexpr auto stage_root_causes = [] {
  using enum RootCause;
  return std::to_array({host, host, outage, link, cores,       cores,        accelerator,
                        dies, dies, gc,     map,  host_memory, interconnect, memory,
                        dies, bus,  bus,    dies, dies,        bus,          ecc});
}();
static_assert(stage_root_causes.size() == stage_names.size());

/// That of each account, in work for each traffic class. All of GC's time is its own; the map's
/// waits are for whoever stands in its way.
inline constexpr auto account_root_causes = [] {
  std::array<Accounts<RootCause>, traffic_class_names.size()> table{};
  for (std::size_t number = 0; number < stage_names.size(); ++number) {
    const auto stage = static_cast<Stage>(number);
    const bool waits = is_split_by_class(stage) || stage == Stage::space_wait;
    for (std::size_t index = first_accounts[number]; index < first_accounts[number + 1]; ++index) {
      const auto holder = static_cast<TrafficClass>(index - first_accounts[number]);
      const RootCause cause = holder == TrafficClass::gc    ? RootCause::gc
                              : holder == TrafficClass::map ? RootCause::map
                                                            : stage_root_causes[number];
      table[raw(TrafficClass::host_read)][index] = cause;
      table[raw(TrafficClass::host_write)][index] = cause;
      table[raw(TrafficClass::gc)][index] = RootCause::gc;
      table[raw(TrafficClass::map)][index] = waits ? cause : RootCause::map;
    }
  }
  return table;
}();

}  // namespace ssdtlm
