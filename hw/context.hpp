#pragma once

#include <tlm>

#include "hw/base/environment.hpp"
#include "hw/base/kernel/event_queue.hpp"
#include "hw/protocol/probe.hpp"
#include "hw/protocol/spans.hpp"

namespace ssdtlm {

struct HostCommand;

/// What the hardware modules of one drive share.
struct HardwareContext : Environment {
  EventQueue& event_queue;

  /// While preconditioning, calls complete at once and no time passes.
  bool untimed = false;

  Probe<BusSpan> bus_spans{"bus_spans"};
  Probe<Grant> grants{"grants"};
  Probe<CoreSpan> core_spans{"core_spans"};
  Probe<ThreadSpan> thread_spans{"thread_spans"};
  /// The host's own payloads, in the order in which their commands take effect.
  Probe<const tlm::tlm_generic_payload*> fetches{"fetches"};
  /// A command enters its submission queue; and its response reaches the host.
  Probe<const HostCommand*> submissions{"submissions"};
  Probe<const HostCommand*> completions{"completions"};
};

}  // namespace ssdtlm
