#pragma once

#include <cstdint>

#include "hw/base/kernel/event_queue.hpp"
#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Work for a first-come resource. The call completes at once: the annotated delay goes in as the
/// time at which the work is ready, and comes back as the time at which it is done.
struct Service {
  std::uint64_t cycles = 0;   ///< Of a core.
  std::uint64_t lookups = 0;  ///< Dependent accesses to a table in memory.
  std::uint64_t bytes = 0;    ///< Of a DMA to or from memory.
  TrafficClass traffic_class = TrafficClass::host_read;  ///< Whose work it is, on a core.
  std::uint64_t request = no_request;
  LatencyBreakdown* breakdown = nullptr;  ///< A core charges it for the wait before the work.
};

using ServicePayload = Payload<Service>;

/// A module's way to the cores or the memory.
class ServicePort {
 public:
  ServicePort(const char* name, const EventQueue& event_queue)
      : socket(name), event_queue_(event_queue) {}

  /// Charges the work to `stage` of the latency breakdown, and any wait for a core to its own
  /// stage.
  [[gnu::always_inline]] void use(const Service& service, LatencyBreakdown& breakdown,
                                  Account stage) {
    static_cast<Service&>(payload_) = service;
    payload_.breakdown = &breakdown;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = event_queue_.delay_until(breakdown.clock());
    socket->nb_transport_fw(payload_, phase, delay);
    breakdown.charge_until(stage, event_queue_.now() + from_sc(delay));
  }

  Initiator<ServicePort, Service> socket;

 private:
  const EventQueue& event_queue_;
  ServicePayload payload_;
};

}  // namespace ssdtlm
