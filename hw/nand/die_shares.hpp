#pragma once

#include <algorithm>

#include "hw/base/environment.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// Divides a die's time among its array, the bus, and the waits for the bus and for a poll.
///
/// Each instant counts once, and the array goes first: a poll or a cached transfer that the array's
/// work hides costs the die nothing.
class DieShares {
 public:
  DieShares(const Environment& environment, DiePosition position);
  DieShares(const DieShares&) = delete;
  DieShares& operator=(const DieShares&) = delete;

  /// Comes before the work that the tenure starts.
  void held_bus(const Tenure& tenure) {
    const Time start = tenure.start();
    const OnfiCommand command = tenure.steps.front().command;
    if (tenure.requested > booked_until_ &&
        (command == OnfiCommand::status || command == OnfiCommand::suspend))
      book_wait(poll_wait_, booked_until_, tenure.requested);
    if (start != tenure.requested) book_wait(bus_wait_, tenure.requested, start);
    if (tenure.end() <= booked_until_) return;
    bus_from_ = std::max(booked_until_, start);
    booked_until_ = bus_until_ = tenure.end();
    const Time held = bus_until_ - bus_from_;
    on_bus_ += held;
    busy_ += held;
  }

  /// The array works from the end of all that is booked.
  void array_works_until(Time until) {
    until = std::max(until, booked_until_);  // Other planes may read for longer.
    array_ += until - booked_until_;
    busy_ += until - booked_until_;
    booked_until_ = until;
  }

  /// A suspension gives back the rest of the array's work.
  void array_stops_at(Time at);

 private:
  static Time between(Time from, Time to) { return std::max(from, to) - from; }
  /// A wait is booked at its end, and can have begun in the warm-up.
  void book_wait(TimeSum& share, Time from, Time to) const {
    share += between(std::max(std::max(from, booked_until_), statistics_.since()), to);
  }
  [[nodiscard]] Time busy_after(Time at) const { return between(at, booked_until_); }
  [[nodiscard]] Time on_bus_after(Time at) const {
    return between(std::max(at, bus_from_), bus_until_);
  }

  const Statistics& statistics_;
  Time booked_until_{};
  // What the last tenure added to `on_bus_`.
  Time bus_from_{};
  Time bus_until_{};
  TimeSum& bus_wait_;
  TimeSum& poll_wait_;
  TimeSum& busy_;
  TimeSum& array_;
  TimeSum& on_bus_;
};

}  // namespace ssdtlm
