// The host interface's way back: from a posted completion to the host's response.

#include "hw/host/host_interface.hpp"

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

std::optional<HostInterface::Interrupts> HostInterface::Interrupts::if_enabled(
    const Settings& settings) {
  if (!settings.get(nvme_interrupts)) return std::nullopt;
  const std::uint32_t count = settings.get32(nvme_coalesce_count);
  return Interrupts{.latency = settings.get(nvme_interrupt_latency),
                    .threshold = count,
                    .longest_wait = count > 1 ? settings.get(nvme_coalesce_time) : Time{}};
}

void HostInterface::finish(Entry& entry) {
  slots_signal_.set(--slots_in_use_);
  if (&entry == alone_) alone_ = nullptr;
  if (unfetched_ != 0 || alone_ != nullptr) request_fetch();
  if (!interrupts_ || context_.untimed) {
    deliver(entry);
    return;
  }
  QueuePair& pair = *entry.pair;
  pair.unannounced.push_back(&entry);
  pair.unannounced_signal.set(pair.unannounced.size());
  if (pair.unannounced.size() == interrupts_->threshold) {
    interrupt(pair);
  } else if (!pair.coalescing.armed()) {
    pair.coalescing.fire_at(context_.event_queue.now() + interrupts_->longest_wait);
  }
}

void HostInterface::interrupt(QueuePair& pair) {
  const Time now = context_.event_queue.now();
  pair.coalescing.cancel();
  ++interrupts_raised_;
  LatencyBreakdown handling;
  handling.start(now);
  link_.interrupt(handling);
  handling.add(Stage::host_queue, interrupts_->latency);
  for (Entry* entry : pair.unannounced) {
    entry->breakdown.charge_until(Stage::host_queue, now);
    entry->breakdown.adopt(handling);
    entry->progress = Progress::interrupting;
    entry->timer.fire_at(handling.clock());
  }
  pair.unannounced.clear();
  pair.unannounced_signal.set(0);
  link_.ring_doorbell(handling);  // The completion queue's, for which no request waits.
}

void HostInterface::deliver(Entry& entry) {
  entry.pair->outstanding_signal.set(--entry.pair->outstanding);
  if (!held_back_.empty()) admit_held_back();
  if (!entry.blocking) {
    responses_.push(&entry);
    respond();
  } else if (entry.caller != nullptr) {
    entry.caller->wake_at(context_.event_queue.now());
  } else if (std::exchange(entry.request, nullptr) == nullptr) {  // Its thread has gone.
    entry.release();
  } else {
    entry.completed->notify();
  }
}

}  // namespace ssdtlm
