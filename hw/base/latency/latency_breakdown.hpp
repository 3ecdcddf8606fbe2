#pragma once

#include <algorithm>
#include <utility>

#include "hw/base/latency/stages.hpp"

namespace ssdtlm {

class Journal;

/// Accounts for the time of a request or an operation. Its clock moves only by charging a stage,
/// so the stages always add up to the time since the start.
class LatencyBreakdown {
 public:
  /// With a journal it also notes each charge, in order.
  void start(Time at, Journal* journal = nullptr) {
    if (clock_ != start_) clear(std::make_index_sequence<Account::count>());
    start_ = clock_ = at;
    journal_ = journal;
  }

  [[nodiscard]] Time clock() const { return clock_; }
  [[nodiscard]] const StageTimes& stages() const { return stages_; }
  [[nodiscard]] Journal* journal() const { return journal_; }

  void add(Account account, Time duration) {
    if (journal_ != nullptr) [[unlikely]]
      note(account, duration, nullptr);
    stages_.of(account) += duration;
    clock_ += duration;
  }

  /// Nothing is charged if the clock is past `until`.
  void charge_until(Account account, Time until) {
    if (until > clock_) add(account, until - clock_);
  }

  /// Joins parallel work that ended last: the time up to its end is explained by its last stages.
  /// What it did before this latency breakdown began to wait was off the critical path.
  void adopt(const LatencyBreakdown& finisher) {
    if (journal_ != nullptr) [[unlikely]]
      note_adoption(finisher);
    take_last_stages(finisher);
  }

  /// Starts `part`, whose time `absorb` will charge to a single stage.
  void branch(LatencyBreakdown& part) const;
  void absorb(Account account, const LatencyBreakdown& part);

 private:
  /// Spelt out, since compilers turn the loop into a string instruction, which is slow to start.
  template <std::size_t... Index>
  void clear(std::index_sequence<Index...> /*accounts*/) {
    ((stages_[Index] = Time{}), ...);
  }

  void take_last_stages(const LatencyBreakdown& finisher) {
    if (finisher.clock_ <= clock_) return;
    if (finisher.start_ == clock_) {
      for (std::size_t account = 0; account < Account::count; ++account)
        stages_[account] += finisher.stages_[account];
      clock_ = finisher.clock_;
      return;
    }
    Time left = finisher.clock_ - clock_;
    clock_ = finisher.clock_;
    for (std::size_t account = stages_.size(); left != Time{} && account-- > 0;) {
      const Time taken = std::min(finisher.stages_[account], left);
      stages_[account] += taken;
      left -= taken;
    }
    clock_ -= left;
  }

  void note(Account account, Time duration, const Journal* detail) const;
  void note_adoption(const LatencyBreakdown& finisher) const;

  Time start_{};
  Time clock_{};
  Journal* journal_ = nullptr;
  StageTimes stages_{};
};

}  // namespace ssdtlm
