#pragma once

#include <algorithm>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// A first-come resource, such as a link or a memory: no more than the time at which it is next
/// free.
class Pipe {
 public:
  /// `busy` accumulates the service given.
  explicit Pipe(TimeSum& busy) : busy_(&busy) {}

  /// When work that is there at `ready` has had its `service`.
  ///
  /// The service is booked from `now`, not from `ready`. A booking in the future would leave a gap
  /// that later callers could not use, and so would turn mere latency into lost bandwidth.
  Time pass(Time now, Time ready, Time service) {
    const Time start = std::max(now, free_at_);
    const Time done = later(std::max(ready, start), service);
    free_at_ = start + service;
    *busy_ += service;
    return done;
  }

  /// The end of the last booking.
  [[nodiscard]] Time free_at() const { return free_at_; }
  /// The service still to be given after `at`, which is no earlier than the last call.
  [[nodiscard]] Time booked_after(Time at) const { return std::max(at, free_at_) - at; }

 private:
  Time free_at_{};
  TimeSum* busy_;
};

}  // namespace ssdtlm
