#include "hw/host/interrupt_line.hpp"

#include <fmt/format.h>

#include "hw/host/host_protocol.hpp"

namespace ssdtlm {
namespace {

const FlagSetting nvme_interrupts{
    {.key = "nvme.interrupts",
     .initial = "false",
     .description = "The host learns of completions by interrupt. Otherwise it polls, and sees "
                    "each as it arrives."}};
const DurationSetting nvme_interrupt_latency{
    {.key = "nvme.interrupt_latency",
     .initial = "2us",
     .max = "1s",
     .description = "From an interrupt until the host's handler has read the completion queue."}};
const CountSetting nvme_coalesce_count{
    {.key = "nvme.coalesce_count",
     .initial = "1",
     .min = "1",
     .max = "256",
     .description = "A queue's interrupt waits until so many completions have gathered."}};
const DurationSetting nvme_coalesce_time{
    {.key = "nvme.coalesce_time",
     .initial = "100us",
     .max = "1s",
     .description = "The longest that a completion waits for others to gather."}};

}  // namespace

InterruptLine::InterruptLine(HardwareContext& context, Link& link, std::size_t queue)
    : event_queue_(context.event_queue),
      link_(link),
      raised_(context.statistics.counter("host.interrupts", "NVMe interrupts raised.")),
      unannounced_signal_(
          context.signals.declare({fmt::format("host.queue{}.coalescing", queue)})) {
  if (is_sata(context.settings) || !context.settings.get(nvme_interrupts)) return;
  threshold_ = context.settings.get32(nvme_coalesce_count);
  latency_ = context.settings.get(nvme_interrupt_latency);
  if (threshold_ > 1) longest_wait_ = context.settings.get(nvme_coalesce_time);
}

void InterruptLine::announce(HostEntry& entry) {
  unannounced_.push_back(&entry);
  unannounced_signal_.set(unannounced_.size());
  if (unannounced_.size() == threshold_) {
    raise();
  } else if (!coalescing_.armed()) {
    coalescing_.fire_at(event_queue_.now() + longest_wait_);
  }
}

void InterruptLine::raise() {
  const Time now = event_queue_.now();
  coalescing_.cancel();
  ++raised_;
  LatencyBreakdown handling;
  handling.start(now);
  link_.interrupt(handling);
  handling.add(Stage::host_queue, latency_);
  for (HostEntry* entry : unannounced_) {
    entry->breakdown.charge_until(Stage::host_queue, now);
    entry->breakdown.adopt(handling);
    entry->progress = HostEntry::Progress::interrupting;
    entry->timer.fire_at(handling.clock());
  }
  unannounced_.clear();
  unannounced_signal_.set(0);
  link_.ring_doorbell(handling);  // The completion queue's, for which no request waits.
}

}  // namespace ssdtlm
