#include "tb/stimulus/workload/phase_submitter.hpp"

#include <algorithm>

namespace ssdtlm {

void PhaseSubmitter::start(SubmissionQueue& queue) {
  queue_ = &queue;
  begin_phase();
}

void PhaseSubmitter::begin_phase() {
  source_ = phases_[phases_begun_++];
  coming_.clear();
  source_ended_ = false;
  phase_start_ = queue_->now();
  const Time duration = source_->duration();
  phase_end_ = duration == Time{} || duration > time_limit - phase_start_ ? Time::max()
                                                                          : phase_start_ + duration;
  closed_loop_ = source_->queue_depth() != 0;
  depth_ = queue_->begin_loop(source_->queue_depth());
  look_ahead();
  queue_->wake_at(phase_start_);
}

void PhaseSubmitter::look_ahead() {
  if (source_->satisfied()) return run_out();
  if (coming_.empty()) draw_requests();
  if (coming_.empty()) return run_out();
  has_next_ = true;
  next_ = coming_.back();
  coming_.pop_back();
}

// In batches, since the misses of the TLB in large tables overlap only when they come together.
void PhaseSubmitter::draw_requests() {
  while (!source_ended_ && coming_.size() < coming_.capacity()) {
    source_ended_ = !source_->next(coming_.emplace_back());
    if (source_ended_) coming_.pop_back();
  }
  queue_->foresee({coming_.data(), coming_.size()});
  std::ranges::reverse(coming_);
}

void PhaseSubmitter::run_out() {
  has_next_ = false;
  phase_end_ = Time::max();
  if (phases_begun_ == phases_.size()) queue_->close();
}

void PhaseSubmitter::wake() {
  const Time now = queue_->now();
  while (has_next_ && outstanding_ < depth_) {
    const Time arrival = closed_loop_ ? now : later(phase_start_, next_.arrival);
    if (arrival > now) return queue_->wake_at(arrival);
    ++outstanding_;
    queue_->send(next_, arrival, {.phase = phases_begun_ - 1});
    look_ahead();
  }
}

void PhaseSubmitter::completed(const Outcome& /*outcome*/) {
  const Time now = queue_->now();
  if (now >= phase_end_) run_out();
  if (outstanding_-- == depth_) queue_->wake_at(now);
  if (!has_next_ && outstanding_ == 0 && phases_begun_ < phases_.size()) begin_phase();
}

}  // namespace ssdtlm
