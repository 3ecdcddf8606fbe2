#include "tb/stimulus/fio/crew.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

std::size_t FioCrew::join(Member& member) {
  seats_.push_back({&member, &member.plan()});
  exits_all_ |= member.plan().job->exitall;  // In fio, one job's `exitall` holds for all.
  return seats_.size() - 1;
}

void FioCrew::review(Time now) {
  for (std::size_t number = 0; number < seats_.size(); ++number) {
    const Seat& seat = seats_[number];
    const FioJob& job = *seat.plan->job;
    // The delay counts from the start of the whole file, also behind a stonewall.
    if (seat.begun || seat.must_end || seat.plan->startdelay > now) continue;
    if (job.stonewall && seat.plan->clone == 0 && std::ranges::any_of(seats_, &Seat::runs)) return;
    const auto holds_it_back = [&](const Seat& other) {
      return !other.ended && other.plan->job->name == job.wait_for && job.wait_for != job.name;
    };
    if (job.wait_for.empty() || std::ranges::none_of(seats_, holds_it_back)) begin(number, now);
  }
}

void FioCrew::begin(std::size_t number, Time now) {
  Seat& seat = seats_[number];
  const FioJob& job = *seat.plan->job;
  seat.begun = true;
  if (job.flow != 0) {
    flows_[job.flow_id].weight += job.flow;
    flows_[job.flow_id].seats.push_back(number);
  }
  if (!job.steadystate.figure.empty()) {
    const std::pair key{seat.plan->group, job.group_reporting ? 0 : number + 1};
    seat.watch = &watches_.try_emplace(key, job, now).first->second;
  }
  seat.member->alert();
}

void FioCrew::end(Seat& seat) {
  if (!std::exchange(seat.must_end, true) && !seat.ended) seat.member->alert();
}

void FioCrew::ended(std::size_t number, bool failed, Time now) {
  Seat& seat = seats_[number];
  const FioJob& job = *seat.plan->job;
  seat.ended = true;
  if (seat.begun && job.flow != 0) {
    Flow& flow = flows_[job.flow_id];
    flow.weight -= job.flow;
    flow.turns -= seat.turns;
    offer_turns(flow);
  }
  if (seat.begun && (exits_all_ || (failed && job.exitall_on_error))) {
    for (Seat& other : seats_) {
      const bool of_group = job.exit_what == "group" && other.plan->group == seat.plan->group;
      if (of_group || job.exit_what == "all" || (job.exit_what == "stonewall" && other.begun))
        end(other);
    }
  }
  review(now);
}

bool FioCrew::is_ahead(const Seat& seat, const Flow& flow) {
  return seat.turns * flow.weight > seat.plan->job->flow * flow.turns;
}

bool FioCrew::take_turn(std::size_t number) {
  Seat& seat = seats_[number];
  if (seat.plan->job->flow == 0) return true;
  Flow& flow = flows_[seat.plan->job->flow_id];
  seat.awaits_turn = is_ahead(seat, flow);
  if (seat.awaits_turn) return false;
  ++seat.turns;
  ++flow.turns;
  offer_turns(flow);
  return true;
}

void FioCrew::offer_turns(const Flow& flow) {
  for (const std::size_t number : flow.seats) {
    Seat& seat = seats_[number];
    if (!seat.awaits_turn || seat.ended || is_ahead(seat, flow)) continue;
    seat.awaits_turn = false;
    seat.member->alert();
  }
}

void FioCrew::completed(std::size_t number, std::uint64_t bytes, Time latency, Time now) {
  FioSteadyWatch* watch = seats_[number].watch;
  if (watch == nullptr || !watch->completed(bytes, latency, now)) return;
  for (Seat& seat : seats_) {
    if (seat.watch != watch) continue;
    seat.steady = true;
    end(seat);
  }
}

}  // namespace ssdtlm
