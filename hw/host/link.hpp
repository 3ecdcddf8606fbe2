#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "hw/base/kernel/pipe.hpp"
#include "hw/context.hpp"

namespace ssdtlm {

/// The bytes that the link can carry in one direction, with their packets' overhead.
Rate link_rate(const Settings& settings);

/// The wire between host and drive, and the messages that NVMe or SATA sends over it. Each step
/// of a command charges its latency breakdown.
class Link {
 public:
  explicit Link(HardwareContext& context);

  /// The host tells of a new entry in a queue, or of those that it has taken out of one.
  void ring_doorbell(LatencyBreakdown& breakdown);
  void fetch_command(LatencyBreakdown& breakdown);
  void fetch_data(LatencyBreakdown& breakdown, std::uint64_t bytes);
  /// No time of flight: the completion follows the data without waiting for it to arrive.
  void return_data(LatencyBreakdown& breakdown, std::uint64_t bytes);
  void post_completion(LatencyBreakdown& breakdown);
  /// No time of flight either: it follows right behind a completion.
  void interrupt(LatencyBreakdown& breakdown);

  /// The drive's own accesses to the host's memory, which begin at `ready`. Each returns its end.
  /// These are `reads` of `bytes` in all, whose responses take `delay` besides the wire.
  Time read_host_memory(Time ready, std::uint64_t reads, std::uint64_t bytes, Time delay);
  /// It is posted, and so ends when it has left.
  Time write_host_memory(Time ready, std::uint64_t bytes);
  [[nodiscard]] Time round_trip() const { return 2 * latency_; }

 private:
  struct Direction {
    Direction(HardwareContext& context, const std::string& name, std::string_view description);

    [[nodiscard]] Time booked_after(Time at) const;

    Pipe pipe;
    Signal busy;
    TimeSum interleaved_time{};
    Pipe interleaved{interleaved_time};  ///< The packets that do not queue behind whole transfers.
    /// From when to when it has SATA's one wire, as far as that may still lie ahead.
    std::deque<std::pair<Time, Time>> turns;
  };

  void send(Direction& direction, LatencyBreakdown& breakdown, std::uint64_t bytes);
  Time interleave(Direction& direction, Time ready, std::uint64_t packets, std::uint64_t bytes);
  /// Charges the time of flight of `crossings` messages, one after another.
  void fly(LatencyBreakdown& breakdown, unsigned crossings) const {
    if (!context_.untimed) breakdown.add(Stage::link, latency_ * crossings);
  }

  HardwareContext& context_;
  bool sata_;
  Rate rate_;
  Time latency_{};
  std::uint64_t packet_payload_ = 1;
  std::uint64_t packet_overhead_ = 0;
  Direction to_drive_;
  Direction to_host_;
  std::optional<Pipe> half_duplex_;
  std::uint64_t& doorbells_;
};

}  // namespace ssdtlm
