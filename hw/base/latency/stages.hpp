#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "hw/base/util/index.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// What a request can spend time on. The stages of a flash operation stand last, in their order.
enum class Stage : std::uint8_t {
  host_software,
  host_queue,
  outage,
  link,
  core_wait,
  firmware,
  accelerator,
  lock_wait,
  buffer_wait,
  space_wait,
  map_miss,
  host_memory,
  interconnect,
  memory,
  die_wait,
  bus_wait,
  bus_command,
  array,
  status_poll,
  transfer,
  ecc,
};

inline constexpr auto stage_names = std::to_array<std::string_view>(
    {"host_software", "host_queue", "outage",      "link",       "core_wait",   "firmware",
     "accelerator",   "lock_wait",  "buffer_wait", "space_wait", "map_miss",    "host_memory",
     "interconnect",  "memory",     "die_wait",    "bus_wait",   "bus_command", "array",
     "status_poll",   "transfer",   "ecc"});

/// Whose work a request can wait for. `gc` stands for all that moves blocks: merges, wear
/// levelling and the retirement of bad blocks too.
enum class TrafficClass : std::uint8_t { host_read, host_write, gc, map };

inline constexpr auto traffic_class_names =
    std::to_array<std::string_view>({"host_read", "host_write", "gc", "map"});

/// A wait for something that any traffic class can hold.
constexpr bool is_split_by_class(Stage stage) {
  return stage == Stage::core_wait || stage == Stage::lock_wait || stage == Stage::die_wait ||
         stage == Stage::bus_wait;
}

/// The accounts of each stage begin here; the last element is the number of all.
inline constexpr auto first_accounts = [] {
  std::array<std::uint8_t, stage_names.size() + 1> first{};
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
    first[stage + 1] = static_cast<std::uint8_t>(
        first[stage] +
        (is_split_by_class(static_cast<Stage>(stage)) ? traffic_class_names.size() : 1));
  }
  return first;
}();

/// Where time is booked: a stage, and for a wait that names a traffic class, that traffic class.
class Account {
 public:
  static constexpr std::size_t count = first_accounts.back();

  /// It does not compile for a stage that names a traffic class.
  // NOLINTNEXTLINE(google-explicit-constructor): such a stage is its own account.
  consteval Account(Stage stage)
      : index_(first_accounts[is_split_by_class(stage) ? count : raw(stage)]) {}

  /// The traffic class is dropped if the stage names none.
  constexpr Account(Stage stage, TrafficClass traffic_class)
      : index_(first_accounts[raw(stage)] + (is_split_by_class(stage) ? raw(traffic_class) : 0)) {}

  [[nodiscard]] constexpr std::size_t index() const { return index_; }

  [[nodiscard]] constexpr Stage stage() const {
    return static_cast<Stage>(std::ranges::upper_bound(first_accounts, index_) -
                              first_accounts.begin() - 1);
  }
  [[nodiscard]] constexpr TrafficClass traffic_class() const {
    return static_cast<TrafficClass>(index_ - first_accounts[raw(stage())]);
  }

 private:
  std::uint8_t index_;
};

/// An amount for each account.
template <class Amount>
struct Accounts : std::array<Amount, Account::count> {
  Amount& of(Account account) { return (*this)[account.index()]; }
  [[nodiscard]] const Amount& of(Account account) const { return (*this)[account.index()]; }

  /// Over all traffic classes.
  [[nodiscard]] Amount total(Stage stage) const {
    Amount sum{};
    for (std::size_t i = first_accounts[raw(stage)]; i < first_accounts[raw(stage) + 1]; ++i)
      sum += (*this)[i];
    return sum;
  }
};

using StageTimes = Accounts<Time>;

}  // namespace ssdtlm
