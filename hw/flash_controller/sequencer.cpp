#include "hw/flash_controller/sequencer.hpp"

#include <algorithm>
#include <utility>

#include "hw/flash_controller/queued_controller.hpp"

namespace ssdtlm {
namespace {

const DurationSetting flash_status_polling{
    {.key = "flash.status_polling",
     .initial = "off",
     .min = "10ns",
     .max = "1s",
     .word = "off",
     .description = "The pause between status commands to a busy die. With `off` each die has a "
                    "ready/busy line."}};

}  // namespace

Sequencer::Sequencer(QueuedController& controller, HardwareContext& context, std::uint32_t channel,
                     std::uint32_t die)
    : controller_(controller),
      event_queue_(context.event_queue),
      features_(context.settings),
      timer_(context.event_queue, [this] { (this->*state_)(); }),
      poll_interval_(context.settings.get(flash_status_polling)),
      queue_wait_(context.statistics.duration(
          context.geometry.figure(context.geometry.die_position(channel, die), "wait_us"),
          "Time that operations waited for the die.")),
      busy_polls_(context.statistics.counter("flash.busy_polls",
                                             "Status commands that found the die still busy.")) {
  tenure_.die = die;
  tenure_.sender = this;
}

void Sequencer::add_steps(const OpGroup& group, OnfiCommand per_plane, OnfiCommand last) {
  tenure_.steps.clear();
  for (FlashOp* op : group.ops) {
    queue_wait_ += event_queue_.now() - op->breakdown.clock();
    tenure_.steps.emplace_back(
        op == group.ops.back() ? last : per_plane, op,
        op->command == FlashCommand::program ? controller_.bus_bytes(*op) : 0);
  }
}

void Sequencer::send_request() {
  wants_bus_ = true;
  const FlashOp& op = *tenure_.steps.front().op;
  load_soon(op.sender);
  const TrafficClass traffic_class = traffic_class_of(op);
  held_by(traffic_class);
  for (Sequencer* rival : rivals_) rival->held_by(traffic_class);
  controller_.request_bus(tenure_, event_queue_.now());
}

/// A tenure that ends while the array is still at work has cost the die no time.
void Sequencer::note_stall() {
  if (std::exchange(array_ready_at_, tenure_.array_ready_at) >= released_at_) return;
  const TrafficClass holder = traffic_class_of(*tenure_.steps.front().op);
  if (holder == TrafficClass::gc || holder == TrafficClass::map) return;
  stalls_.add(tenure_.requested, released_at_);
  for (Sequencer* rival : rivals_) rival->stalls_.add(tenure_.requested, released_at_);
}

void Sequencer::charge_die_wait(LatencyBreakdown& breakdown) const {
  const Time from = breakdown.clock();
  if (from >= tenure_.requested) return;
  const Time before = breakdown.roots().of(RootCause::dies);
  holders_.charge(breakdown, Stage::die_wait, tenure_.requested);
  const Time behind_host = breakdown.roots().of(RootCause::dies) - before;
  if (behind_host == Time{}) return;
  breakdown.reassign(RootCause::dies, RootCause::bus,
                     std::min(behind_host, stalls_.between(from, tenure_.requested)));
}

/// Brings the operation's latency breakdown to the end of the tenure. Between the end of its array
/// time and the request for the bus it waited for the die, unless it was only a status that it
/// awaited.
void Sequencer::charge(FlashOp& op, Time array_done, Awaited awaited) const {
  const Time end = released_at_;
  op.breakdown.charge_until(Stage::array, array_done);
  if (awaited == Awaited::status) op.breakdown.charge_until(Stage::status_poll, tenure_.requested);
  charge_die_wait(op.breakdown);
  controller_.bus_holders_.charge(op.breakdown, Stage::bus_wait, tenure_.start());
  op.breakdown.charge_until(Stage::bus_command, end - tenure_.transfer_time);
  op.breakdown.charge_until(Stage::transfer, end);
}

/// The tenure just granted has set the array to work on the group.
void Sequencer::start_array(OpGroup& group) {
  for (FlashOp* op : group.ops) charge(*op, group.array_done);
  group.array_done = tenure_.array_ready_at;
}

void Sequencer::keep_waiting() {
  const bool polling = poll_interval_ != Time{};
  const Time next = polling ? released_at_ + poll_interval_ : ready_at_;
  if (awaited_ == Awaited::data)
    return continue_at(next, polling ? &Sequencer::read_status : when_ready_);
  if (!interrupts_wait(next)) continue_at(next, &Sequencer::read_status);
}

void Sequencer::read_status() {
  interruptible_ = false;
  request_bus(OnfiCommand::status, &Sequencer::on_status);
}

void Sequencer::on_status() {
  if (!tenure_.ready) {
    ++busy_polls_;
    return keep_waiting();
  }
  if (awaited_ == Awaited::status) return (this->*when_ready_)();
  for (FlashOp* op : current_.ops) charge(*op, current_.array_done, Awaited::status);
  continue_at(released_at_, when_ready_);
}

// A read: sense, wait, and output each plane in a tenure of its own. In a cache read the next
// group is sensed while the current one is output.

void Sequencer::add_read_steps(const OpGroup& group, OnfiCommand last) {
  add_steps(group, OnfiCommand::read_plane, last);
  if (!features_.partial_reads) return;
  const std::uint32_t sensed = controller_.sensed_bytes(group);
  for (OnfiStep& step : tenure_.steps) step.sensed = sensed;
}

void Sequencer::begin_read() {
  add_read_steps(current_, OnfiCommand::read);
  request_bus(&Sequencer::on_read_started);
}

void Sequencer::on_read_started() {
  start_array(current_);
  await_ready(Awaited::data, &Sequencer::on_sensed);
}

/// The current group is in the page registers or, in a cache read, on its way there.
void Sequencer::on_sensed() {
  outputs_done_ = 0;
  if (features_.cache_read && (!next_.empty() || take_next_read())) {
    if (next_.arrival() > event_queue_.now())
      return continue_at(next_.arrival(), &Sequencer::on_sensed);
    in_cache_read_ = true;
    add_read_steps(next_, OnfiCommand::cache_read);
    return request_bus(&Sequencer::on_cache_command);
  }
  if (std::exchange(in_cache_read_, false))
    return request_bus(OnfiCommand::cache_read_end, &Sequencer::on_cache_command);
  output_next();
}

void Sequencer::on_cache_command() {
  for (FlashOp* op : current_.ops) charge(*op, current_.array_done);
  current_.array_done = ready_at_;
  start_array(next_);
  await_ready(Awaited::data, &Sequencer::output_next);
}

void Sequencer::output_next() {
  FlashOp* op = current_.ops[outputs_done_];
  tenure_.steps.clear();
  tenure_.steps.emplace_back(OnfiCommand::data_out, op, controller_.bus_bytes(*op));
  request_bus(&Sequencer::on_output);
}

void Sequencer::on_output() {
  FlashOp& op = *current_.ops[outputs_done_++];
  charge(op, current_.array_done);
  if (!controller_.deliver_read(op, {tenure_.erases, tenure_.ageing})) retry(op);
  if (outputs_done_ < current_.ops.size())
    return continue_at(released_at_, &Sequencer::output_next);
  if (next_.empty()) return finish_at(released_at_);
  std::swap(current_, next_);
  next_.ops.clear();
  continue_at(released_at_, &Sequencer::on_sensed);
}

}  // namespace ssdtlm
