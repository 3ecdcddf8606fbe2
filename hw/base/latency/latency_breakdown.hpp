#pragma once

#include <algorithm>
#include <utility>

#include "hw/base/latency/root_causes.hpp"

namespace ssdtlm {

class Journal;

/// Accounts for the time of a request or an operation. Its clock moves only by charging a stage,
/// so the stages always add up to the time since the start. So do the root causes.
class LatencyBreakdown {
 public:
  /// With a journal it also notes each charge, in order. `purpose` is whose work it is.
  void start(Time at, Journal* journal = nullptr, TrafficClass purpose = TrafficClass::host_read) {
    if (clock_ != start_) {
      clear(stages_, std::make_index_sequence<Account::count>());
      clear(roots_, std::make_index_sequence<root_cause_names.size()>());
    }
    start_ = clock_ = at;
    journal_ = journal;
    purpose_ = purpose;
  }

  [[nodiscard]] Time clock() const { return clock_; }
  [[nodiscard]] const StageTimes& stages() const { return stages_; }
  [[nodiscard]] const RootTimes& roots() const { return roots_; }
  [[nodiscard]] Journal* journal() const { return journal_; }

  void add(Account account, Time duration) {
    advance(account, duration);
    roots_.of(root_cause_of(account)) += duration;
  }

  /// Nothing is charged if the clock is past `until`.
  void charge_until(Account account, Time until) {
    if (until > clock_) add(account, until - clock_);
  }
  /// The same where the stage does not tell the root cause.
  void charge_until(Account account, Time until, RootCause cause) {
    if (until <= clock_) return;
    roots_.of(purpose_ == TrafficClass::gc ? RootCause::gc : cause) += until - clock_;
    advance(account, until - clock_);
  }
  /// The same for a wait, with the root causes of its holders. An empty mix leaves the stage's own.
  void charge_until(Account account, Time until, const RootMix& holders);

  /// Moves time that has been charged to another root cause.
  void reassign(RootCause from, RootCause to, Time duration) {
    roots_.of(from) -= duration;
    roots_.of(to) += duration;
  }

  /// Joins parallel work that ended last: the time up to its end is explained by its last stages.
  /// What it did before this latency breakdown began to wait was off the critical path.
  void adopt(const LatencyBreakdown& finisher) {
    if (journal_ != nullptr) [[unlikely]]
      note_adoption(finisher, finisher.journal_);
    const Time before = clock_;
    take_last_stages(finisher);
    take_last_roots(finisher, clock_ - before);
  }
  /// The same for another thread's work, which may have begun long before. Its root causes come in
  /// no known order, so they count in proportion.
  void adopt_thread(const LatencyBreakdown& finisher);

  /// Starts `part`, whose time `absorb` will charge to that one account. Its root causes go on from
  /// those of the whole.
  void branch(Account account, LatencyBreakdown& part) const;
  void absorb(Account account, const LatencyBreakdown& part);

 private:
  /// Spelt out, since compilers turn the loop into a string instruction, which is slow to start.
  template <class Times, std::size_t... Index>
  static void clear(Times& times, std::index_sequence<Index...> /*all*/) {
    ((times[Index] = Time{}), ...);
  }

  [[nodiscard]] RootCause root_cause_of(Account account) const {
    return account_root_causes[raw(purpose_)].of(account);
  }

  void advance(Account account, Time duration) {
    if (journal_ != nullptr) [[unlikely]]
      note(account, duration, nullptr);
    stages_.of(account) += duration;
    clock_ += duration;
  }

  void take_last_roots(const LatencyBreakdown& finisher, Time left) {
    if (purpose_ == TrafficClass::gc) {
      roots_.of(RootCause::gc) += left;
      return;
    }
    for (std::size_t cause = roots_.size(); left != Time{} && cause-- > 0;) {
      const Time taken = std::min(finisher.roots_[cause], left);
      roots_[cause] += taken;
      left -= taken;
    }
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
  void note_adoption(const LatencyBreakdown& finisher, const Journal* detail) const;

  Time start_{};
  Time clock_{};
  Journal* journal_ = nullptr;
  TrafficClass purpose_ = TrafficClass::host_read;
  RootTimes roots_{};
  StageTimes stages_{};
};

}  // namespace ssdtlm
