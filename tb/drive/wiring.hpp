#pragma once

#include "hw/context.hpp"
#include "hw/protocol/core_work.hpp"
#include "hw/protocol/memory_access.hpp"
#include "hw/protocol/offload.hpp"

namespace ssdtlm {

/// Decides what a drive's initiator sockets are bound to. This one gives each target itself; the
/// test bench's puts a monitor in front of it.
class Wiring {
 public:
  /// The two ends of a socket pair, for messages.
  struct Hop {
    const char* initiator;
    const char* target;
  };

  virtual ~Wiring() = default;

  /// Comes first.
  virtual void begin(HardwareContext& /*context*/) {}

  virtual AnyTarget<HostCommand>& commands(AnyTarget<HostCommand>& target, Hop /*hop*/) {
    return target;
  }
  virtual AnyTarget<FlashOp>& operations(AnyTarget<FlashOp>& target, Hop /*hop*/) { return target; }
  virtual AnyTarget<Tenure>& bus(AnyTarget<Tenure>& target, Hop /*hop*/) { return target; }
  virtual AnyTarget<Tenure>& die(AnyTarget<Tenure>& target, Hop /*hop*/) { return target; }
  virtual AnyTarget<CoreWork>& cores(AnyTarget<CoreWork>& target, Hop /*hop*/) { return target; }
  virtual AnyTarget<Offload>& offload(AnyTarget<Offload>& target, Hop /*hop*/) { return target; }
  virtual AnyTarget<MemoryAccess>& accesses(AnyTarget<MemoryAccess>& target, Hop /*hop*/) {
    return target;
  }
  /// A memory binds its own socket, of whatever kind, to the one that this gives.
  virtual tlm::tlm_initiator_socket<>& memory(tlm::tlm_initiator_socket<>& port) { return port; }
};

}  // namespace ssdtlm
