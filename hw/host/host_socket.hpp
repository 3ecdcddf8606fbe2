#pragma once

#include <cstdint>
#include <functional>

#include "hw/base/util/fifo.hpp"
#include "hw/context.hpp"
#include "hw/host/host_entry.hpp"
#include "hw/host/host_protocol.hpp"

namespace ssdtlm {

class HostInterface;

/// The host interface's side of the TLM-2.0 base protocol: it turns requests into entries of the
/// submission queues, and completions into responses.
class HostSocket {
 public:
  HostSocket(HostInterface& queues, HardwareContext& context, const Namespaces& namespaces);

  /// END_REQ is held back while the request's queue is full.
  tlm_utils::passthrough_target_socket<HostSocket> socket{"host"};

  /// While `held`, the host's requests wait as they do for a full queue.
  void hold(bool held);
  [[nodiscard]] bool holds_back() const { return !held_back_.empty(); }
  /// As b_transport for a thread of the event queue, and also while the host is held. Its queue
  /// must have room.
  void execute(tlm::tlm_generic_payload& request, Thread& caller) {
    serve_blocking(request, &caller);
  }
  /// The entry has left its queue pair.
  void deliver(HostEntry& entry);

  PayloadPool<HostEntry> entries;

 private:
  tlm::tlm_sync_enum from_host(tlm::tlm_generic_payload& request, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);
  void block_host(tlm::tlm_generic_payload& request, sc_core::sc_time& delay);
  bool deny_direct_access(tlm::tlm_generic_payload& request, tlm::tlm_dmi& access);
  HostEntry& decode(tlm::tlm_generic_payload& request, Time at);
  tlm::tlm_sync_enum refuse(HostEntry& entry, tlm::tlm_phase& phase);
  void serve_blocking(tlm::tlm_generic_payload& request, Thread* caller);
  [[nodiscard]] bool must_wait(const HostEntry& entry) const;
  void admit_held_back();
  void respond();
  void end_response(Time at);

  HostInterface& queues_;
  EventQueue& event_queue_;
  Probe<const HostCommand*>& completions_;
  const Namespaces& namespaces_;
  std::function<void(HostEntry&)> advance_;
  std::uint64_t commands_ = 0;
  Fifo<HostEntry*> held_back_;  ///< Requests that no queue has taken yet.
  bool host_held_ = false;
  bool end_request_due_ = false;
  HostEntry* early_ = nullptr;  ///< A request that is annotated with a time still to come.
  Timer early_arrival_;
  Fifo<HostEntry*> responses_;
  HostEntry* responding_ = nullptr;
  Timer response_gap_;
};

}  // namespace ssdtlm
