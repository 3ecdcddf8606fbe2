#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <queue>
#include <vector>

#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm {

/// Plays submitters with no drive, to learn what they send. A closed loop has one request
/// outstanding, which takes `latency`. The requests of an open loop take no time.
class Rehearsal {
 public:
  struct Sent {
    Request request;  ///< Its `arrival` counts from the start of the rehearsal.
    std::size_t flow = 0;
  };

  Rehearsal(const std::vector<Submitter*>& flows, Time latency);
  ~Rehearsal();
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;

  /// In order of time. Empty at the end.
  std::optional<Sent> next();

 private:
  class Queue;

  struct Event {
    Time at;
    std::uint64_t number;
    std::size_t flow;
    std::optional<std::uint32_t> tag;  ///< Of a completion; a wake-up has none.

    auto operator<=>(const Event&) const = default;
  };

  Time latency_;
  Time now_{};
  std::uint64_t events_made_ = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::deque<Sent> sent_;
};

}  // namespace ssdtlm
