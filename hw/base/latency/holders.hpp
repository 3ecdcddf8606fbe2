#pragma once

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "hw/base/latency/ledger.hpp"

namespace ssdtlm {

/// Which party held a resource when, so that a wait for it can be divided among them. A party
/// counts as the holder until the next one takes over.
class Holders {
 public:
  /// `oldest_wait` tells how far back a wait can still reach. It is asked seldom.
  explicit Holders(std::function<Time()> oldest_wait) : oldest_wait_(std::move(oldest_wait)) {}

  /// `from` never goes back.
  void hold(Time from, Party party) {
    if (party != latest_.party) change(from, party);
  }

  /// Charges the ledger for waiting from its clock until `until`.
  void charge(Ledger& ledger, Stage stage, Time until) const {
    if (until <= ledger.clock()) return;
    if (ledger.clock() >= latest_.from) {
      ledger.add({stage, latest_.party}, until - ledger.clock());
    } else {
      divide(ledger, stage, until);
    }
  }

 private:
  using PartyTimes = std::array<Time, party_names.size()>;

  struct Spell {
    Time from{};
    Party party = Party::host_read;
    PartyTimes held_before{};
  };

  static constexpr std::size_t least_history = 64;

  void change(Time from, Party party);
  void divide(Ledger& ledger, Stage stage, Time until) const;
  [[nodiscard]] PartyTimes held_until(Time at) const;

  Spell latest_;
  std::vector<Spell> earlier_;
  std::size_t forget_at_ = least_history;
  std::function<Time()> oldest_wait_;
};

}  // namespace ssdtlm
