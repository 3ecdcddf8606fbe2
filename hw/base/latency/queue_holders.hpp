#pragma once

#include <deque>

#include "hw/base/latency/journal.hpp"
#include "hw/base/latency/root_history.hpp"

namespace ssdtlm {

/// The requests that have held the places of a queue, or the command slots. A wait for a place has
/// the root causes of those that gave one up meanwhile.
class QueueHolders {
 public:
  /// A request gives up the place that it has had since `from`, for the time that `held` explains.
  void released(std::uint64_t request, Time from, Time now, const RootTimes& held,
                const Journal* journal);

  [[nodiscard]] RootMix mix_since(Time from) const { return history_.steps_since(from); }

  /// It begins with the one of them that held its place longest. Null without journals.
  [[nodiscard]] Journal::Behind chain_since(Time from) const;

 private:
  struct Holder {
    Time until;
    Time length;
    Journal::Behind chain;
  };

  RootTimes totals_{};  ///< They may wrap around, since only their differences count.
  RootHistory history_;
  std::deque<Holder> longest_;  ///< Each has held its place longer than all after it.
};

}  // namespace ssdtlm
