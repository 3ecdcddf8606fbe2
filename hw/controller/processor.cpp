#include "hw/controller/processor.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/settings/clock.hpp"

namespace ssdtlm {
namespace {

const CountSetting cores_setting{{.key = "controller.cores",
                                  .initial = "4",
                                  .min = "1",
                                  .max = "256",
                                  .description = "Cores that the firmware's threads share."}};

}  // namespace

Processor::Processor(const sc_core::sc_module_name& name, HardwareContext& context)
    : sc_module(name),
      context_(context),
      frequency_(context.settings.get(frequency_setting)),
      free_at_(frequency_.unlimited() ? 1 : context.settings.get(cores_setting)),
      busy_(context.statistics.utilization(
          "cores.utilization", "Share of the run in which a core runs firmware, over all cores.",
          static_cast<std::uint32_t>(free_at_.size()))),
      waited_(context.statistics.duration("cores.wait_us", "Time that threads waited for a core.")),
      cycles_(context.statistics.counter("cores.cycles", "Cycles of firmware, on all cores.")) {
  socket.register_nb_transport_fw(this, &Processor::execute);
  for (std::size_t core = 0; core < free_at_.size(); ++core) {
    running_.push_back(context.signals.declare_flag(fmt::format("cores.core{}_busy", core)));
    holders_.emplace_back([&context] { return context.event_queue.now(); });
  }
}

tlm::tlm_sync_enum Processor::execute(CorePayload& work, tlm::tlm_phase& /*phase*/,
                                      sc_core::sc_time& delay) {
  if (context_.untimed) return tlm::TLM_COMPLETED;
  const Time ready = context_.event_queue.time_after(delay);
  const Time service = frequency_.time_for(work.cycles);
  const auto number =
      static_cast<std::uint32_t>(std::ranges::min_element(free_at_) - free_at_.begin());
  Time& core = free_at_[number];
  const Time start = std::max(core, ready);
  core = later(start, service);
  holders_[number].charge(*work.breakdown, Stage::core_wait, start);
  holders_[number].hold(start, work.traffic_class);
  running_[number].pulse(start, core);
  if (context_.core_spans.heard())
    context_.core_spans.publish({number, work.traffic_class, work.request, start, core});
  busy_ += service;
  cycles_ += work.cycles;
  waited_ += start - ready;
  delay = context_.event_queue.delay_until(core);
  return tlm::TLM_COMPLETED;
}

}  // namespace ssdtlm
