#include "hw/flash_controller/die_sequencer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/flash_controller/flash_controller.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting flash_scheduler{
    {.key = "flash.scheduler",
     .initial = "out-of-order",
     .plain = "fifo",
     .choices = Registry<SchedulerFactory>::names,
     .description =
         "The order in which a die serves its operations; see `ssdtlm list schedulers`."}};
const DurationSetting flash_status_polling{
    {.key = "flash.status_polling",
     .initial = "off",
     .min = "10ns",
     .max = "1s",
     .word = "off",
     .description = "The pause between status commands to a busy die. With `off` each die has a "
                    "ready/busy line."}};
const CountSetting flash_max_suspends{
    {.key = "flash.max_suspends",
     .initial = "8",
     .min = "1",
     .max = "1000000",
     .description = "How often one program or erase may be suspended."}};
const CountSetting flash_reads_per_suspend{
    {.key = "flash.reads_per_suspend",
     .initial = "8",
     .min = "1",
     .max = "1000000",
     .description = "Reads served in one suspension before the program or erase resumes."}};

std::size_t ask(const Scheduler& scheduler, const DieQueue& queue) {
  const std::size_t place = queue.empty() ? DieQueue::none : scheduler.next(queue);
  if (place >= queue.size() && place != DieQueue::none) [[unlikely]]
    throw Fault(
        fmt::format("flash.scheduler has chosen place {} of {} waiting", place, queue.size()));
  return place;
}

}  // namespace

DieSequencer::DieSequencer(FlashController& controller, HardwareContext& context,
                           std::uint32_t channel, std::uint32_t die)
    : controller_(controller),
      event_queue_(context.event_queue),
      features_(context.settings),
      most_planes_(features_.multi_plane ? context.geometry.planes_per_die : 1),
      poll_interval_(context.settings.get(flash_status_polling)),
      scheduler_(Registry<SchedulerFactory>::find(context.settings.get(flash_scheduler))
                     .make(context.settings)),
      timer_(context.event_queue, [this] { (this->*state_)(); }),
      queue_wait_(context.statistics.duration(
          context.geometry.figure(context.geometry.die_position(channel, die), "wait_us"),
          "Time that operations waited for the die.")),
      overtakes_(context.statistics.counter("flash.overtakes",
                                            "Operations that a die served before an older one.")),
      busy_polls_(context.statistics.counter("flash.busy_polls",
                                             "Status commands that found the die still busy.")),
      queue_signal_(
          context.signals.declare({context.geometry.die_position(channel, die).signal("queue")})) {
  tenure_.die = die;
  if (features_.suspend_program || features_.suspend_erase) {
    most_suspends_ = context.settings.get32(flash_max_suspends);
    most_reads_in_suspension_ = context.settings.get32(flash_reads_per_suspend);
  }
}

void DieSequencer::run_untimed(FlashOp& op) {
  std::vector<OnfiStep>& steps = tenure_.steps;
  steps.clear();
  switch (op.command) {
    case FlashCommand::read:
      steps.emplace_back(OnfiCommand::read, &op);
      steps.emplace_back(OnfiCommand::data_out, &op);
      break;
    case FlashCommand::program:
      steps.emplace_back(OnfiCommand::program, &op);
      break;
    case FlashCommand::erase:
      steps.emplace_back(OnfiCommand::erase, &op);
      break;
    case FlashCommand::copy_back:
      steps = {{OnfiCommand::copy_back_read, &op},
               {OnfiCommand::data_out, &op},
               {OnfiCommand::copy_back_program, &op}};
      break;
  }
  sc_core::sc_time delay;
  controller_.bus->b_transport(tenure_, delay);
}

void DieSequencer::forget(FlashOp& stale) {
  Payload<Tenure> hint;
  hint.die = tenure_.die;
  hint.steps.emplace_back(OnfiCommand::erase, &stale);
  controller_.bus->transport_dbg(hint);
}

void DieSequencer::enqueue(FlashOp& op) {
  queue_.add(op);
  queue_signal_.set(queue_.size());
  if (interruptible_) {
    keep_waiting();
  } else if (idle_ && (most_planes_ > 1 || features_.cache_program)) {
    continue_at(event_queue_.now(),
                &DieSequencer::start_next);  // The rest of its batch is on the way.
  } else if (idle_) {
    start_next();
  }
}

void DieSequencer::drop_queue() {
  while (!queue_.empty()) queue_.take(0);
  queue_signal_.set(0);
}

void DieSequencer::start_next() {
  const std::size_t place = ask(*scheduler_, queue_);
  if (place == DieQueue::none) return;
  const Time start = std::max(free_at_, queue_[place].breakdown.clock());
  if (start > event_queue_.now()) return continue_at(start, &DieSequencer::start_next);
  timer_.cancel();
  idle_ = false;
  take(place, current_);
  begin();
}

void DieSequencer::take(std::size_t place, OpGroup& group) {
  group.ops.clear();
  group.array_done = {};
  do {
    if (place != 0) ++overtakes_;
    group.ops.push_back(&queue_.take(place));
    if (group.ops.size() == most_planes_ || queue_.empty()) break;
    place = scheduler_->companion(queue_, group);
  } while (place != DieQueue::none);
  if (!queue_.empty()) load_soon(&queue_[0], sizeof(FlashOp));
  queue_signal_.set(queue_.size());
}

bool DieSequencer::take_follower() {
  const std::size_t place = ask(*scheduler_, queue_);
  if (place == DieQueue::none || queue_[place].command != current_.command()) return false;
  take(place, next_);
  return true;
}

void DieSequencer::begin() {
  if (const Time arrival = current_.arrival(); arrival > event_queue_.now())
    return continue_at(arrival, &DieSequencer::begin);
  switch (current_.command()) {
    case FlashCommand::read:
      return begin_read();
    case FlashCommand::program:
      return begin_program();
    case FlashCommand::copy_back:
      return begin_copy_back();
    case FlashCommand::erase:
      add_steps(current_, OnfiCommand::erase_plane, OnfiCommand::erase);
      return drive(&DieSequencer::on_write_started);
  }
}

void DieSequencer::finish_at(Time end) {
  if (!suspended_.empty()) return continue_at(end, &DieSequencer::serve_suspension);
  idle_ = true;
  suspends_ = 0;
  free_at_ = end;
  current_.ops.clear();
  // Never straight on to the next tenure: this call may come from the bus, on the backward path.
  if (!queue_.empty()) continue_at(end, &DieSequencer::start_next);
}

void DieSequencer::continue_at(Time at, State next) {
  state_ = next;
  timer_.fire_at(at);
}

void DieSequencer::add_steps(const OpGroup& group, OnfiCommand per_plane, OnfiCommand last) {
  tenure_.steps.clear();
  for (FlashOp* op : group.ops) {
    queue_wait_ += event_queue_.now() - op->breakdown.clock();
    tenure_.steps.emplace_back(
        op == group.ops.back() ? last : per_plane, op,
        op->command == FlashCommand::program ? controller_.bus_bytes(*op) : 0);
  }
}

void DieSequencer::drive(State next) {
  state_ = next;
  wants_bus_ = true;
  load_soon(tenure_.steps.front().op->sender);
  holders_.hold(event_queue_.now(), traffic_class_of(*tenure_.steps.front().op));
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  if (controller_.bus->nb_transport_fw(tenure_, phase, delay) == tlm::TLM_COMPLETED) on_granted();
}

void DieSequencer::drive(OnfiCommand command, State next) {
  tenure_.steps.clear();
  tenure_.steps.emplace_back(command, current_.ops.front());
  drive(next);
}

/// Brings the operation's latency breakdown to the end of the tenure. Between the end of its array
/// time and the request for the bus it waited for the die, unless it was only a status that it
/// awaited.
void DieSequencer::charge(FlashOp& op, Time array_done, Awaited awaited) const {
  const Time end = tenure_.end();
  op.breakdown.charge_until(Stage::array, array_done);
  if (awaited == Awaited::status) op.breakdown.charge_until(Stage::status_poll, tenure_.requested);
  holders_.charge(op.breakdown, Stage::die_wait, tenure_.requested);
  controller_.bus_holders().charge(op.breakdown, Stage::bus_wait, tenure_.start());
  op.breakdown.charge_until(Stage::bus_command, end - tenure_.transfer_time);
  op.breakdown.charge_until(Stage::transfer, end);
}

Time DieSequencer::oldest_wait() const {
  Time oldest = event_queue_.now();
  for (std::size_t place = 0; place < queue_.size(); ++place)
    oldest = std::min(oldest, queue_[place].breakdown.clock());
  for (const OpGroup* group : {&current_, &next_, &previous_, &suspended_}) {
    for (const FlashOp* op : group->ops) oldest = std::min(oldest, op->breakdown.clock());
  }
  return oldest;
}

/// The tenure just granted has set the array to work on the group.
void DieSequencer::start_array(OpGroup& group) {
  for (FlashOp* op : group.ops) charge(*op, group.array_done);
  group.array_done = tenure_.array_ready_at;
}

void DieSequencer::await_ready(Awaited awaited, State next) {
  awaited_ = awaited;
  when_ready_ = next;
  keep_waiting();
}

void DieSequencer::keep_waiting() {
  const bool polling = poll_interval_ != Time{};
  const Time next = polling ? tenure_.end() + poll_interval_ : tenure_.ready_at;
  if (awaited_ == Awaited::data)
    return continue_at(next, polling ? &DieSequencer::read_status : when_ready_);
  interruptible_ = most_suspends_ != 0 && may_suspend();
  if (const std::size_t read = interruptible_ ? queue_.first_urgent_read() : DieQueue::none;
      read != DieQueue::none) {
    const Time wanted = std::max(
        {queue_[read].breakdown.clock(), tenure_.end(), event_queue_.now(), previous_.array_done});
    if (wanted < next) return continue_at(wanted, &DieSequencer::suspend);
  }
  continue_at(next, &DieSequencer::read_status);
}

void DieSequencer::read_status() {
  interruptible_ = false;
  drive(OnfiCommand::status, &DieSequencer::on_status);
}

void DieSequencer::on_status() {
  if (!tenure_.ready) {
    ++busy_polls_;
    return keep_waiting();
  }
  if (awaited_ == Awaited::status) return (this->*when_ready_)();
  for (FlashOp* op : current_.ops) charge(*op, current_.array_done, Awaited::status);
  continue_at(tenure_.end(), when_ready_);
}

}  // namespace ssdtlm
