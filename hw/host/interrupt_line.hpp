#pragma once

#include <cstdint>
#include <vector>

#include "hw/host/host_entry.hpp"
#include "hw/host/link.hpp"

namespace ssdtlm {

/// The NVMe interrupt of one completion queue, with coalescing.
class InterruptLine {
 public:
  InterruptLine(HardwareContext& context, Link& link, std::size_t queue);

  /// False if the host polls.
  [[nodiscard]] bool enabled() const { return threshold_ != 0; }
  /// The entry's timer fires when the host's handler has read its completion.
  void announce(HostEntry& entry);

 private:
  void raise();

  EventQueue& event_queue_;
  Link& link_;
  std::uint32_t threshold_ = 0;
  Time latency_{};
  Time longest_wait_{};
  std::vector<HostEntry*> unannounced_;
  Timer coalescing_{event_queue_, [this] { raise(); }};
  std::uint64_t& raised_;
  Signal unannounced_signal_;
};

}  // namespace ssdtlm
