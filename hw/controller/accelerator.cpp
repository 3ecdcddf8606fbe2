#include "hw/controller/accelerator.hpp"

#include <algorithm>

namespace ssdtlm {

Accelerator::Accelerator(const sc_core::sc_module_name& name, HardwareContext& context,
                         const AcceleratorSettings& group)
    : sc_module(name),
      context_(context),
      latency_(context.settings.get(group.latency)),
      rate_(context.settings.get(group.rate)),
      places_(context.settings.get(group.queue_depth)),
      pipeline_(context.statistics.utilization(group.name + ".utilization",
                                               "Share of the run in which it takes in items.")),
      queued_(context.statistics.utilization(
          group.name + ".queue_utilization",
          "Share of the run in which a job holds a place in its queue, over all places.",
          static_cast<std::uint32_t>(places_.size()))),
      waited_(context.statistics.duration(group.name + ".wait_us",
                                          "Time that jobs waited for a place or the pipeline.")),
      jobs_(context.statistics.counter(group.name + ".jobs", "Jobs that threads handed to it.")),
      items_(context.statistics.counter(group.name + ".items", "The items of those jobs.")),
      busy_(context.signals.declare_flag(group.name + "_busy")) {
  socket.register_nb_transport_fw(this, &Accelerator::execute);
}

tlm::tlm_sync_enum Accelerator::execute(OffloadPayload& job, tlm::tlm_phase& /*phase*/,
                                        sc_core::sc_time& delay) {
  if (context_.untimed) return tlm::TLM_COMPLETED;
  const Time ready = context_.event_queue.time_after(delay);
  Time& place = places_[next_place_];
  next_place_ = (next_place_ + 1) % places_.size();
  const Time admitted = std::max(ready, place);
  const Time service = rate_.time_for(job.items);
  const Time taken_in = pipeline_.pass(admitted, admitted, service);
  place = taken_in + latency_;

  busy_.pulse(taken_in - service, taken_in);
  queued_ += place - admitted;
  waited_ += taken_in - service - ready;
  ++jobs_;
  items_ += job.items;
  delay = context_.event_queue.delay_until(place);
  return tlm::TLM_COMPLETED;
}

}  // namespace ssdtlm
