#include "hw/base/latency/queue_holders.hpp"

#include <algorithm>

namespace ssdtlm {

void QueueHolders::released(std::uint64_t request, Time from, Time now, const RootTimes& held,
                            const Journal* journal) {
  for (std::size_t cause = 0; cause < held.size(); ++cause) totals_[cause] += held[cause];
  history_.note(now, totals_);
  if (journal == nullptr) return;
  while (!longest_.empty() && longest_.back().length <= now - from) longest_.pop_back();
  longest_.push_back({now, now - from, journal->chain({"request", request}, from, now)});
}

Journal::Behind QueueHolders::chain_since(Time from) const {
  const auto holder = std::ranges::lower_bound(longest_, from, {}, &Holder::until);
  return holder == longest_.end() ? nullptr : holder->chain;
}

}  // namespace ssdtlm
