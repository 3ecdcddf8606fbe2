#pragma once

#include <cstdint>

#include "hw/base/kernel/timeline.hpp"
#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Work for a first-come resource. The call completes at once: the annotated delay goes in as the
/// time at which the work is ready, and comes back as the time at which it is done.
struct Service {
  std::uint64_t cycles = 0;        ///< Of a core.
  std::uint64_t lookups = 0;       ///< Dependent accesses to a table in memory.
  std::uint64_t bytes = 0;         ///< Of a DMA to or from memory.
  Party party = Party::host_read;  ///< Whose work it is, on a core.
  std::uint64_t request = no_request;
  Ledger* ledger = nullptr;  ///< A core charges it for the wait before the work.
};

using ServicePayload = Payload<Service>;

/// A module's way to the cores or the memory.
class ServicePort {
 public:
  ServicePort(const char* name, const Timeline& timeline) : socket(name), timeline_(timeline) {}

  /// Charges the work to `stage` of the ledger, and any wait for a core to its own stage.
  [[gnu::always_inline]] void use(const Service& service, Ledger& ledger, Account stage) {
    static_cast<Service&>(payload_) = service;
    payload_.ledger = &ledger;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = timeline_.delay_until(ledger.clock());
    socket->nb_transport_fw(payload_, phase, delay);
    ledger.charge_until(stage, timeline_.now() + from_sc(delay));
  }

  Initiator<ServicePort, Service> socket;

 private:
  const Timeline& timeline_;
  ServicePayload payload_;
};

}  // namespace ssdtlm
