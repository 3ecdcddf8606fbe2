#include "hw/flash_controller/die_sequencer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/flash_controller/queued_controller.hpp"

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

DieSequencer::DieSequencer(QueuedController& controller, HardwareContext& context,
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

void DieSequencer::data_arrived(const FlashOp& op) {
  std::erase(without_data_, &op);
  if (idle_) {
    continue_at(event_queue_.now(), &DieSequencer::start_next);
  } else if (std::exchange(starved_, false)) {
    continue_at(event_queue_.now(), &DieSequencer::begin);
  }
}

bool DieSequencer::lacks_data(const FlashOp* op) const {
  return std::ranges::find(without_data_, op) != without_data_.end();
}

void DieSequencer::drop_queue() {
  while (!queue_.empty()) {
    FlashOp& op = queue_.take(0);
    controller_.respond(op, std::max(op.breakdown.clock(), event_queue_.now()));
  }
  queue_signal_.set(0);
}

void DieSequencer::start_next() {
  const std::size_t place = ask(*scheduler_, queue_);
  if (place == DieQueue::none || lacks_data(&queue_[place])) return;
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
  starved_ = !without_data_.empty() && std::ranges::any_of(current_.ops, [this](const FlashOp* op) {
    return lacks_data(op);
  });
  if (starved_) return;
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
      return request_bus(&DieSequencer::on_write_started);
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

void DieSequencer::request_bus(State next) {
  state_ = next;
  wants_bus_ = true;
  load_soon(tenure_.steps.front().op->sender);
  holders_.hold(event_queue_.now(), traffic_class_of(*tenure_.steps.front().op));
  controller_.request_bus(tenure_, event_queue_.now());
}

void DieSequencer::request_bus(OnfiCommand command, State next) {
  tenure_.steps.clear();
  tenure_.steps.emplace_back(command, current_.ops.front());
  request_bus(next);
}

/// Brings the operation's latency breakdown to the end of the tenure. Between the end of its array
/// time and the request for the bus it waited for the die, unless it was only a status that it
/// awaited.
void DieSequencer::charge(FlashOp& op, Time array_done, Awaited awaited) const {
  const Time end = released_at_;
  op.breakdown.charge_until(Stage::array, array_done);
  if (awaited == Awaited::status) op.breakdown.charge_until(Stage::status_poll, tenure_.requested);
  holders_.charge(op.breakdown, Stage::die_wait, tenure_.requested);
  controller_.bus_holders_.charge(op.breakdown, Stage::bus_wait, tenure_.start());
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
  const Time next = polling ? released_at_ + poll_interval_ : ready_at_;
  if (awaited_ == Awaited::data)
    return continue_at(next, polling ? &DieSequencer::read_status : when_ready_);
  interruptible_ = most_suspends_ != 0 && may_suspend();
  if (const std::size_t read = interruptible_ ? queue_.first_urgent_read() : DieQueue::none;
      read != DieQueue::none) {
    const Time wanted = std::max(
        {queue_[read].breakdown.clock(), released_at_, event_queue_.now(), previous_.array_done});
    if (wanted < next) return continue_at(wanted, &DieSequencer::suspend);
  }
  continue_at(next, &DieSequencer::read_status);
}

void DieSequencer::read_status() {
  interruptible_ = false;
  request_bus(OnfiCommand::status, &DieSequencer::on_status);
}

void DieSequencer::on_status() {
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

void DieSequencer::begin_read() {
  add_steps(current_, OnfiCommand::read_plane, OnfiCommand::read);
  request_bus(&DieSequencer::on_read_started);
}

void DieSequencer::on_read_started() {
  start_array(current_);
  await_ready(Awaited::data, &DieSequencer::on_sensed);
}

/// The current group is in the page registers or, in a cache read, on its way there.
void DieSequencer::on_sensed() {
  outputs_done_ = 0;
  if (features_.cache_read && suspended_.empty() && (!next_.empty() || take_follower())) {
    if (next_.arrival() > event_queue_.now())
      return continue_at(next_.arrival(), &DieSequencer::on_sensed);
    in_cache_read_ = true;
    add_steps(next_, OnfiCommand::read_plane, OnfiCommand::cache_read);
    return request_bus(&DieSequencer::on_cache_command);
  }
  if (std::exchange(in_cache_read_, false))
    return request_bus(OnfiCommand::cache_read_end, &DieSequencer::on_cache_command);
  output_next();
}

void DieSequencer::on_cache_command() {
  for (FlashOp* op : current_.ops) charge(*op, current_.array_done);
  current_.array_done = ready_at_;
  start_array(next_);
  await_ready(Awaited::data, &DieSequencer::output_next);
}

void DieSequencer::output_next() {
  FlashOp* op = current_.ops[outputs_done_];
  tenure_.steps.clear();
  tenure_.steps.emplace_back(OnfiCommand::data_out, op, controller_.bus_bytes(*op));
  request_bus(&DieSequencer::on_output);
}

void DieSequencer::on_output() {
  FlashOp& op = *current_.ops[outputs_done_++];
  charge(op, current_.array_done);
  if (!controller_.deliver_read(op, {tenure_.erases, tenure_.ageing})) queue_.add_in_front(op);
  if (outputs_done_ < current_.ops.size())
    return continue_at(released_at_, &DieSequencer::output_next);
  if (next_.empty()) return finish_at(released_at_);
  std::swap(current_, next_);
  next_.ops.clear();
  continue_at(released_at_, &DieSequencer::on_sensed);
}

// A program, copy-back or erase: start it, wait, and read the status. In a cache program the status
// of one group comes when the die is ready after the next. Reads can suspend the wait.

void DieSequencer::begin_program() {
  const bool cached = features_.cache_program && !read_would_suspend() && take_follower();
  add_steps(current_, OnfiCommand::program_plane,
            cached ? OnfiCommand::cache_program : OnfiCommand::program);
  request_bus(&DieSequencer::on_write_started);
}

void DieSequencer::begin_copy_back() {
  add_steps(current_, OnfiCommand::copy_back_read, OnfiCommand::copy_back_read);
  request_bus(&DieSequencer::on_copy_back_read);
}

void DieSequencer::on_copy_back_read() {
  start_array(current_);
  await_ready(Awaited::data, &DieSequencer::program_copy);
}

/// The spare area comes out first: it tells the firmware whose data it is moving.
void DieSequencer::program_copy() {
  FlashOp* op = current_.ops.front();
  tenure_.steps = {{OnfiCommand::data_out, op, controller_.spare_bytes_of_page()},
                   {OnfiCommand::copy_back_program, op}};
  request_bus(&DieSequencer::on_write_started);
}

void DieSequencer::on_write_started() {
  start_array(current_);
  // Until the earlier page is programmed, this one only waits in the cache register.
  for (std::size_t i = 0; !previous_.empty() && i < current_.ops.size(); ++i) {
    current_.ops[i]->breakdown.charge_until(
        {Stage::die_wait, traffic_class_of(*previous_.ops.front())}, previous_.array_done);
  }
  await_ready(Awaited::status, &DieSequencer::on_written);
}

void DieSequencer::on_written() {
  finish_writes(previous_);
  if (!next_.empty() &&
      read_would_suspend()) {  // The run ends here, with the page now in the array.
    for (; !next_.empty(); next_.ops.pop_back()) queue_.add_in_front(*next_.ops.back());
    return continue_at(released_at_, &DieSequencer::suspend);
  }
  if (next_.empty()) {
    finish_writes(current_);
    return finish_at(released_at_);
  }
  std::swap(previous_, current_);
  std::swap(current_, next_);
  continue_at(released_at_, &DieSequencer::begin);
}

void DieSequencer::finish_writes(OpGroup& group) {
  for (FlashOp* op : group.ops) {
    charge(*op, group.array_done, &group == &current_ ? Awaited::status : Awaited::data);
    controller_.deliver(*op);
  }
  group.ops.clear();
}

bool DieSequencer::read_would_suspend() const {
  return features_.suspend_program && suspends_ < most_suspends_ &&
         queue_.first_urgent_read() != DieQueue::none;
}

bool DieSequencer::may_suspend() const {
  const bool wanted = current_.command() == FlashCommand::erase ? features_.suspend_erase
                                                                : features_.suspend_program;
  return wanted && suspends_ < most_suspends_ && next_.empty();
}

void DieSequencer::suspend() {
  interruptible_ = false;
  ++suspends_;
  request_bus(OnfiCommand::suspend, &DieSequencer::on_suspend_command);
}

void DieSequencer::on_suspend_command() {
  if (!tenure_.suspended) {  // It had ended by then.
    suspends_ = most_suspends_;
    return keep_waiting();
  }
  current_.array_done = released_at_;
  for (FlashOp* op : current_.ops) op->breakdown.charge_until(Stage::array, current_.array_done);
  suspended_ = current_;
  reads_in_suspension_ = 0;
  await_ready(Awaited::data, &DieSequencer::serve_suspension);
}

void DieSequencer::serve_suspension() {
  const std::size_t read = queue_.first_urgent_read();
  if (read != DieQueue::none && reads_in_suspension_ < most_reads_in_suspension_) {
    ++reads_in_suspension_;
    take(read, current_);
    return begin();
  }
  std::swap(current_, suspended_);
  suspended_.ops.clear();
  request_bus(OnfiCommand::resume, &DieSequencer::on_write_started);
}

}  // namespace ssdtlm
