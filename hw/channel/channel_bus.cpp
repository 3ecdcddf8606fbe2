#include "hw/channel/channel_bus.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/nand/nand_features.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting bus_arbiter{
    {.key = "bus.arbiter",
     .initial = "oldest-first",
     .choices = Registry<ArbiterFactory>::names,
     .description = "Which waiting die gets the bus; see `ssdtlm list arbiters`. A build without "
                    "Verilator has no `rtl`."}};
const FrequencySetting bus_arbiter_clock{
    {.key = "bus.arbiter_clock",
     .initial = "auto",
     .min = "1kHz",
     .max = "1000GHz",
     .word = "auto",
     .description = "The bus is granted only at the edges of this clock. `auto` is 500MHz for the "
                    "arbiter `rtl`; the others then decide at once."}};
const FlagSetting bus_commands_first{
    {.key = "bus.commands_first",
     .initial = "true",
     .description = "Tenures without data go before transfers. Otherwise a die's next command "
                    "queues behind other dies' data, and the dies move as a convoy."}};

enum class BusUse : std::uint8_t { idle, waiting, holding };
constexpr auto bus_use_names = std::to_array<std::string_view>({"idle", "waiting", "holding"});

bool contended(const HardwareContext& context) {
  return context.geometry.dies_per_channel() > 1 ||
         PlaneGroups(context.settings, context.geometry).independent();
}

Time period_of(const Arbiter& arbiter, const Settings& settings) {
  const Rate given = settings.get(bus_arbiter_clock);
  return (given.per_second != 0 ? given : arbiter.clock()).time_for(1);
}

std::string channel_figure(std::uint32_t channel, std::string_view name) {
  return fmt::format("channels.{}.{}", channel, name);
}

}  // namespace

ChannelBus::ChannelBus(const sc_core::sc_module_name& name, HardwareContext& context,
                       std::uint32_t channel)
    : sc_module(name),
      context_(context),
      channel_(channel),
      timing_(OnfiDelays(context.settings), context.geometry,
              PlaneGroups(context.settings, context.geometry)),
      arbiter_(Registry<ArbiterFactory>::find(contended(context) ? context.settings.get(bus_arbiter)
                                                                 : "oldest-first")
                   .make(context.settings)),
      period_(contended(context) ? period_of(*arbiter_, context.settings) : Time{}),
      commands_first_(contended(context) && context.settings.get(bus_commands_first)),
      decision_(
          context.event_queue, [this] { arbitrate(); }, Timer::Turn::last),
      early_arrival_(context.event_queue, [this] { admit_early(); }),
      busy_(context.statistics.utilization(channel_figure(channel, "utilization"),
                                           "Share of the run in which a die holds the bus.")),
      transferring_(context.statistics.utilization(
          channel_figure(channel, "transfer_share"),
          "Share of the run in which data or spare bytes cross the bus.")),
      waited_(context.statistics.duration(channel_figure(channel, "wait_us"),
                                          "Time that dies waited for the bus.")),
      tenures_(
          context.statistics.counter(channel_figure(channel, "tenures"), "Grants of the bus.")),
      bytes_(context.statistics.counter("flash.bus_bytes",
                                        "Data and spare bytes that crossed the channels.")),
      worst_waits_(context.statistics, channel),
      waiting_signal_(context.signals.declare({fmt::format("channel{}.waiting", channel)})) {
  for (std::uint32_t die = 0; die < context.geometry.dies_per_channel(); ++die) {
    const DiePosition position = context.geometry.die_position(channel, die);
    use_signals_.push_back(context.signals.declare({position.signal("bus"), bus_use_names}));
  }
  if (const OnfiDelays delays(context.settings); delays.rate_capped && channel == 0) {
    context.statistics.warn([rate = delays.rate] {
      return fmt::format("onfi.mode caps bus.rate at {}.",
                         format_quantity(rate.per_second, Dimension::transfer_rate));
    });
  }
  controller.register_nb_transport_fw(this, &ChannelBus::request);
  controller.register_b_transport(this, &ChannelBus::pass_untimed);
}

void ChannelBus::pass_untimed(TenurePayload& tenure, sc_core::sc_time& delay) {
  dies[static_cast<int>(tenure.die)]->b_transport(tenure, delay);
}

tlm::tlm_sync_enum ChannelBus::request(TenurePayload& tenure, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) {
  if (from_sc(delay) != Time{}) [[unlikely]] {
    early_.emplace(context_.event_queue.time_after(delay), &tenure);
    early_arrival_.fire_at(early_.begin()->first);
    return tlm::TLM_ACCEPTED;
  }
  if (contend(tenure)) return tlm::TLM_ACCEPTED;
  pass_to_die(tenure);
  delay = context_.event_queue.delay_until(tenure.ready_at);
  return tlm::TLM_COMPLETED;
}

void ChannelBus::admit_early() {
  TenurePayload& tenure = *early_.extract(early_.begin()).mapped();
  if (!early_.empty()) early_arrival_.fire_at(early_.begin()->first);
  if (contend(tenure)) return;
  pass_to_die(tenure);
  respond(tenure);
}

bool ChannelBus::contend(TenurePayload& tenure) {
  tenure.requested = context_.event_queue.now();
  tenure.command_time = timing_.chip_select();
  tenure.transfer_time = {};
  for (OnfiStep& step : tenure.steps) {  // Times from the grant, until that is known.
    step.start = tenure.command_time + tenure.transfer_time;
    tenure.command_time += timing_.overhead(step);
    if (step.bytes != 0) {
      tenure.transfer_time += timing_.transfer_time(step.bytes);
      bytes_ += step.bytes;
    }
    step.end = tenure.command_time + tenure.transfer_time;
  }
  if (tenure.end() == Time{}) return false;
  worst_waits_.advance(tenure.requested, waiting());
  (commands_first_ && tenure.transfer_time == Time{} ? waiting_first_ : waiting_)
      .push_back(&tenure);
  if (waiting_signal_.recorded()) {
    waiting_signal_.set(waiting());
    use_signals_[tenure.die].set(raw(BusUse::waiting), tenure.die == holder_ ? free_at_ : Time{});
  }
  if (!decision_.armed()) decide_from(std::max(tenure.requested, free_at_));
  return true;
}

void ChannelBus::decide_from(Time at) {
  decision_.fire_at(period_ == Time{} ? at : period_ * divide_up(at.count(), period_.count()));
}

void ChannelBus::arbitrate() {
  worst_waits_.advance(context_.event_queue.now(), waiting());
  std::vector<Tenure*>& queue = waiting_first_.empty() ? waiting_ : waiting_first_;
  const std::size_t place = arbiter_->choose(queue);
  if (place >= queue.size()) [[unlikely]]
    throw Fault(fmt::format("bus.arbiter has chosen place {} of {} waiting", place, queue.size()));
  const auto winner = queue.begin() + static_cast<std::ptrdiff_t>(place);
  auto& tenure = static_cast<TenurePayload&>(**winner);
  queue.erase(winner);

  pass_to_die(tenure);
  free_at_ = tenure.end();
  if (waiting_signal_.recorded()) show_grant(tenure);
  busy_ += tenure.end() - tenure.start();
  transferring_ += tenure.transfer_time;
  waited_ += tenure.start() - tenure.requested;
  ++tenures_;
  if (!waiting_first_.empty() || !waiting_.empty()) decide_from(free_at_);
  respond(tenure);
}

void ChannelBus::show_grant(const Tenure& tenure) {
  holder_ = tenure.die;
  waiting_signal_.set(waiting());
  use_signals_[holder_].pulse(tenure.start(), free_at_, raw(BusUse::holding));
  // Another group of the die's planes can be waiting.
  for (const std::vector<Tenure*>* queue : {&waiting_first_, &waiting_}) {
    if (std::ranges::count(*queue, holder_, &Tenure::die) != 0)
      use_signals_[holder_].set(raw(BusUse::waiting), free_at_);
  }
}

void ChannelBus::respond(TenurePayload& tenure) {
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay = context_.event_queue.delay_until(tenure.end());
  controller->nb_transport_bw(tenure, phase, delay);
  phase = tlm::BEGIN_RESP;
  delay = context_.event_queue.delay_until(tenure.ready_at);
  controller->nb_transport_bw(tenure, phase, delay);
}

void ChannelBus::pass_to_die(TenurePayload& tenure) {
  for (OnfiStep& step : tenure.steps) {
    step.start += context_.event_queue.now();
    step.end = later(context_.event_queue.now(), step.end);
  }
  if (context_.bus_spans.heard()) publish(tenure);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = context_.event_queue.delay_until(tenure.end());
  dies[static_cast<int>(tenure.die)]->nb_transport_fw(tenure, phase, delay);
  tenure.ready_at = context_.event_queue.time_after(delay);
  if (context_.grants.heard()) context_.grants.publish({channel_, tenure});
}

void ChannelBus::publish(const Tenure& tenure) {
  BusSpan span{.die = context_.geometry.die_position(channel_, tenure.die),
               .phase = BusPhase::chip_select,
               .from = tenure.start(),
               .to = tenure.steps.front().start,
               .op = tenure.steps.front().op};
  context_.bus_spans.publish(span);
  for (const OnfiStep& step : tenure.steps) {
    for (const OnfiTiming::Phase& phase : timing_.phases(step)) {
      const bool data = phase.phase == BusPhase::data_in || phase.phase == BusPhase::data_out;
      span.phase = phase.phase;
      span.opcode = phase.opcode;
      span.cycles = data ? step.bytes : phase.cycles;
      span.from = span.to;
      span.to += data ? timing_.transfer_time(step.bytes) : phase.duration;
      span.op = step.op;
      context_.bus_spans.publish(span);
    }
  }
}

}  // namespace ssdtlm
