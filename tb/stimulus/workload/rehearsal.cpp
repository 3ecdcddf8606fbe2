#include "tb/stimulus/workload/rehearsal.hpp"

namespace ssdtlm {

class Rehearsal::Queue final : public SubmissionQueue {
 public:
  Queue(Rehearsal& stage, std::size_t flow, Submitter& submitter)
      : stage_(stage), flow_(flow), submitter_(submitter) {}

  [[nodiscard]] Time now() const override { return stage_.now_; }

  std::uint32_t begin_loop(std::uint32_t depth) override {
    latency_ = depth == 0 ? Time{} : stage_.latency_;
    return 1;
  }

  void send(const Request& request, Time arrival, const RequestLabel& label) override {
    stage_.sent_.emplace_back(Sent{request, flow_}).request.arrival = arrival;
    stage_.events_.push({later(now(), latency_), ++stage_.events_made_, flow_, label.tag});
  }

  void wake_at(Time at) override {
    if (at > time_limit) refuse_time_beyond_limit();
    alarm_ = ++stage_.events_made_;
    stage_.events_.push({at, alarm_, flow_, std::nullopt});
  }

  void close() override {}

  void fire(const Event& event) {
    if (!event.tag && event.number != alarm_) return;
    stage_.now_ = event.at;
    if (event.tag) return submitter_.completed({*event.tag, latency_});
    submitter_.wake();
  }

 private:
  Rehearsal& stage_;
  std::size_t flow_;
  Submitter& submitter_;
  Time latency_{};
  std::uint64_t alarm_ = 0;
};

Rehearsal::Rehearsal(const std::vector<Submitter*>& flows, Time latency) : latency_(latency) {
  for (Submitter* flow : flows)
    flow->start(*queues_.emplace_back(std::make_unique<Queue>(*this, queues_.size(), *flow)));
}

Rehearsal::~Rehearsal() = default;

std::optional<Rehearsal::Sent> Rehearsal::next() {
  while (sent_.empty() && !events_.empty()) {
    const Event event = events_.top();
    events_.pop();
    queues_[event.flow]->fire(event);
  }
  if (sent_.empty()) return std::nullopt;
  const Sent first = sent_.front();
  sent_.pop_front();
  return first;
}

}  // namespace ssdtlm
