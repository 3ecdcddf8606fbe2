#include "hw/base/latency/holders.hpp"

#include <algorithm>

namespace ssdtlm {

void Holders::change(Time from, Party party) {
  if (earlier_.size() == forget_at_) {
    const auto needed = std::ranges::upper_bound(earlier_, oldest_wait_(), {}, &Spell::from);
    if (needed != earlier_.begin()) earlier_.erase(earlier_.begin(), needed - 1);
    forget_at_ = std::max(least_history, 2 * earlier_.size());
  }
  earlier_.push_back(latest_);
  latest_.held_before[raw(latest_.party)] += from - latest_.from;
  latest_.from = from;
  latest_.party = party;
}

Holders::PartyTimes Holders::held_until(Time at) const {
  const Spell* spell = &latest_;
  if (at < latest_.from) {
    const auto after = std::ranges::upper_bound(earlier_, at, {}, &Spell::from);
    spell = &*(after == earlier_.begin() ? after : after - 1);
  }
  PartyTimes held = spell->held_before;
  held[raw(spell->party)] += at - spell->from;
  return held;
}

void Holders::divide(Ledger& ledger, Stage stage, Time until) const {
  const PartyTimes before = held_until(ledger.clock());
  const PartyTimes after = held_until(until);
  for (std::size_t party = 0; party < party_names.size(); ++party)
    ledger.add({stage, static_cast<Party>(party)}, after[party] - before[party]);
}

}  // namespace ssdtlm
