#include "hw/base/latency/latency_breakdown.hpp"

#include <utility>

#include "hw/base/latency/journal.hpp"

namespace ssdtlm {

void LatencyBreakdown::charge_until(Account account, Time until, const RootMix& holders) {
  if (until <= clock_) return;
  if (purpose_ != TrafficClass::gc && apportion(until - clock_, holders, roots_)) {
    advance(account, until - clock_);
  } else {
    add(account, until - clock_);
  }
}

void LatencyBreakdown::adopt_thread(const LatencyBreakdown& finisher) {
  // That thread's journal ends with its job.
  if (journal_ != nullptr) note_adoption(finisher, nullptr);
  const Time before = clock_;
  take_last_stages(finisher);
  RootMix mix{};
  std::ranges::transform(finisher.roots_, mix.begin(), to_ns);
  apportion(clock_ - before, mix, roots_);
}

void LatencyBreakdown::branch(Account account, LatencyBreakdown& part) const {
  const RootCause cause = root_cause_of(account);
  part.start(clock_, journal_ != nullptr ? &journal_->branch() : nullptr,
             cause == RootCause::gc    ? TrafficClass::gc
             : cause == RootCause::map ? TrafficClass::map
                                       : purpose_);
  part.roots_ = roots_;
}

void LatencyBreakdown::absorb(Account account, const LatencyBreakdown& part) {
  if (part.clock_ <= clock_) return;
  if (journal_ != nullptr) note(account, part.clock_ - clock_, part.journal_);
  stages_.of(account) += part.clock_ - clock_;
  roots_ = part.roots_;
  clock_ = part.clock_;
}

void LatencyBreakdown::note(Account account, Time duration, const Journal* detail) const {
  if (duration != Time{}) journal_->entries.push_back({account, clock_, clock_ + duration, detail});
}

void LatencyBreakdown::note_adoption(const LatencyBreakdown& finisher,
                                     const Journal* detail) const {
  LatencyBreakdown taken;
  taken.start(clock_);
  taken.take_last_stages(finisher);
  if (detail == nullptr) {
    LatencyBreakdown walker = *this;
    for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
      for (std::size_t traffic_class = 0; traffic_class < traffic_class_names.size();
           ++traffic_class) {
        const Account account(static_cast<Stage>(stage), static_cast<TrafficClass>(traffic_class));
        walker.add(account, std::exchange(taken.stages_.of(account), {}));
      }
    }
    return;
  }
  // Of each account it is the latest entries that were on the critical path.
  std::vector<Journal::Entry>& entries = journal_->entries;
  const std::size_t first = entries.size();
  Time end = taken.clock_;
  for (auto entry = detail->entries.rbegin(); entry != detail->entries.rend(); ++entry) {
    const Time part = std::min(taken.stages_.of(entry->account), entry->to - entry->from);
    if (part == Time{}) continue;
    taken.stages_.of(entry->account) -= part;
    // An operation on a superblock, such as an erase, may be made of others, which reach the flash.
    const bool is_nested = entry->source != nullptr && entry->source->operation;
    entries.push_back(
        {entry->account, end - part, end, is_nested ? entry->source : detail, entry->behind});
    end -= part;
  }
  std::reverse(entries.begin() + static_cast<std::ptrdiff_t>(first), entries.end());
}

}  // namespace ssdtlm
