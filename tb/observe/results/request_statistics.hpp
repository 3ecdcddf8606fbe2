#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "tb/observe/host_request.hpp"
#include "tb/observe/results/latency_distribution.hpp"
#include "tb/observe/results/stage_profile.hpp"

namespace ssdtlm {

/// Counts, latencies and stage times of completed requests.
struct RequestStatistics final : CompletionListener {
  struct OfOneOp {
    LatencyDistribution latency;
    StageProfile stages;
    std::uint64_t bytes = 0;
  };

  void completed(const Completion& completion) override {
    const HostRequest& command = completion.command;
    if (!command.measured) return;
    OfOneOp& same = by_op[raw(command.op)];
    same.latency.add(completion.latency);
    same.bytes += bytes_served(command);
    unmapped_reads += command.unmapped ? 1 : 0;
    if (command.status != CommandStatus::success) {
      ++(is_refusal(command.status) ? refused[command.status] : read_errors);
    } else if (command.op == HostOp::zone) {
      by_action[raw(command.placement.action)].add(completion.latency);
    } else if (command.placement.append) {
      ++appends;
    }
    same.stages.add(completion.latency, completion.stages, completion.roots);
    first_arrival = std::min(first_arrival, completion.arrival);
    last_arrival = std::max(last_arrival, completion.arrival);
    last_completion = completion.arrival + completion.latency;
  }

  void merge(const RequestStatistics& other) {
    for (std::size_t op = 0; op < by_op.size(); ++op) {
      by_op[op].latency.merge(other.by_op[op].latency);
      by_op[op].stages.merge(other.by_op[op].stages);
      by_op[op].bytes += other.by_op[op].bytes;
    }
    for (std::size_t action = 0; action < by_action.size(); ++action)
      by_action[action].merge(other.by_action[action]);
    for (const auto& [status, count] : other.refused) refused[status] += count;
    appends += other.appends;
    unmapped_reads += other.unmapped_reads;
    read_errors += other.read_errors;
    first_arrival = std::min(first_arrival, other.first_arrival);
    last_arrival = std::max(last_arrival, other.last_arrival);
    last_completion = std::max(last_completion, other.last_completion);
  }

  [[nodiscard]] const OfOneOp& of(HostOp op) const { return by_op[raw(op)]; }

  [[nodiscard]] LatencyDistribution all() const {
    LatencyDistribution merged;
    for (const OfOneOp& one : by_op) merged.merge(one.latency);
    return merged;
  }

  std::array<OfOneOp, host_op_count> by_op;
  /// Of the zone commands that succeeded.
  std::array<LatencyDistribution, zone_action_names.size()> by_action;
  std::map<CommandStatus, std::uint64_t> refused;
  std::uint64_t appends = 0;  ///< Those that succeeded. They count as writes too.
  std::uint64_t unmapped_reads = 0;
  std::uint64_t read_errors = 0;
  Time first_arrival = Time::max();
  Time last_arrival{};
  Time last_completion{};
};

/// The same for each phase of each flow, in its last era.
struct FlowStatistics final : CompletionListener {
  struct OfOnePhase {
    RequestStatistics requests;
    std::uint32_t era = 0;
  };
  struct OfOneFlow {
    std::vector<OfOnePhase> phases;
    std::uint64_t contended = 0;  ///< Requests completed while every flow had more to issue.
  };

  void completed(const Completion& completion) override {
    const HostRequest& command = completion.command;
    OfOneFlow& flow = flows[command.queue];
    OfOnePhase& phase = flow.phases[command.phase];
    if (command.era > phase.era) phase = {.era = command.era};
    if (command.era == phase.era) phase.requests.completed(completion);
    flow.contended += completion.contended && command.measured ? 1 : 0;
  }

  std::vector<OfOneFlow> flows;
};

}  // namespace ssdtlm
