#include "tb/observe/explain/request_finder.hpp"

#include <utility>

namespace ssdtlm {

void RequestFinder::completed(const Completion& completion) {
  if (takes_the_lead(completion)) {
    story_.emplace(completion);
    worked_out_ = false;
    if (stop_when_found_) throw Found{};
  }
  forget_what_is_past(completion.command);
}

bool RequestFinder::takes_the_lead(const Completion& completion) {
  if (choice_.id) return completion.command.id == *choice_.id;
  const Time time = choice_.stage ? completion.stages.total(*choice_.stage) : completion.latency;
  const bool first = !story_ && !choice_.stage;
  if (!choice_.ranks(completion.command) || (time <= longest_ && !first)) return false;
  longest_ = time;
  return true;
}

void RequestFinder::forget_what_is_past(const HostRequest& command) {
  // Under a growing overload each request takes the lead, and working out each would be slow.
  constexpr std::uint64_t batch = 1024;
  const std::size_t place = command.id - oldest_id_;
  if (place >= submissions_.size()) submissions_.resize(place + 1);
  submissions_[place] = command.submitted - command.submitting;
  for (; !submissions_.empty(); submissions_.pop_front()) {
    const std::optional<Time> submitted = submissions_.front();
    if (!submitted) return;
    if (++oldest_id_ % batch != 0) continue;
    story();
    history_.forget_before(*submitted);
  }
}

const Story* RequestFinder::story() {
  if (!story_) return nullptr;
  if (!std::exchange(worked_out_, true)) story_->work_out(history_);
  return &*story_;
}

}  // namespace ssdtlm
