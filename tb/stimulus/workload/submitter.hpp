#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hw/protocol/host_command.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// What goes with a request, for the results and for its submitter.
struct RequestLabel {
  std::uint32_t phase = 0;  ///< Of its flow.
  std::uint32_t era = 0;    ///< The figures of a phase begin anew when this rises.
  std::uint32_t tag = 0;    ///< It comes back with the completion.
  bool ramping = false;     ///< It cannot end the run's warm-up.
};

/// What a submitter learns of a request that has completed.
struct Outcome {
  std::uint32_t tag = 0;
  Time latency{};
  CommandStatus status = CommandStatus::success;
  std::uint32_t appended_at = 0;  ///< See HostCommand.
  std::span<const ZoneDescriptor> zone_report;
};

/// A flow's way to the drive, or to a stand-in for one.
class SubmissionQueue {
 public:
  virtual ~SubmissionQueue() = default;

  [[nodiscard]] virtual Time now() const = 0;
  /// Begins a closed loop of that depth, or with zero an open one. Returns the requests that may be
  /// outstanding.
  virtual std::uint32_t begin_loop(std::uint32_t depth) = 0;
  /// The zones of its namespace as they are now, without a command: what a host has learnt before
  /// its load begins. A stand-in gives none, and its zones start empty.
  [[nodiscard]] virtual std::vector<ZoneDescriptor> zones() const { return {}; }
  /// A hint that speeds up the simulator: these will soon be sent.
  virtual void foresee(std::span<const Request> /*requests*/) {}
  /// Its latency counts from `arrival`, which is no later than now.
  virtual void send(const Request& request, Time arrival, const RequestLabel& label) = 0;
  /// It replaces an earlier call that is not yet due.
  virtual void wake_at(Time at) = 0;
  /// No more will be sent.
  virtual void close() = 0;
};

/// Decides what a flow sends, and when.
class Submitter {
 public:
  virtual ~Submitter() = default;

  virtual void start(SubmissionQueue& queue) = 0;
  /// When a `wake_at` is due. Requests are sent only from here.
  virtual void wake() = 0;
  virtual void completed(const Outcome& outcome) = 0;
};

}  // namespace ssdtlm
