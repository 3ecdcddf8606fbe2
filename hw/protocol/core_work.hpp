#pragma once

#include <cstdint>

#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Cycles for a core. BEGIN_REQ completes at once: its annotated delay goes in as the time at which
/// the work is ready, and comes back as the time at which it is done.
struct CoreWork {
  std::uint64_t cycles = 0;
  TrafficClass traffic_class = TrafficClass::host_read;
  std::uint64_t request = no_request;
  LatencyBreakdown* breakdown = nullptr;  ///< The core records in it the wait before the work.
};

using CorePayload = Payload<CoreWork>;

}  // namespace ssdtlm
