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
const CountSetting flash_max_suspends{
    {.key = "flash.max_suspends",
     .initial = "64",
     .plain = "8",
     .min = "1",
     .max = "1000000",
     .description = "How often one program or erase may be suspended."}};
const CountSetting flash_reads_per_suspend{
    {.key = "flash.reads_per_suspend",
     .initial = "8",
     .min = "1",
     .max = "1000000",
     .description = "Reads served in one suspension before the program or erase resumes."}};

const DurationSetting flash_suspend_interval{
    {.key = "flash.suspend_interval",
     .initial = "150us",
     .plain = "0s",
     .max = "1s",
     .description = "The least time from a resume to the next suspend, in which the program or "
                    "erase makes progress."}};

std::size_t checked(std::size_t place, const DieQueue& queue) {
  if (place >= queue.size() && place != DieQueue::none) [[unlikely]]
    throw Fault(
        fmt::format("flash.scheduler has chosen place {} of {} waiting", place, queue.size()));
  return place;
}

std::size_t ask(const Scheduler& scheduler, const DieQueue& queue) {
  return queue.empty() ? DieQueue::none : checked(scheduler.next(queue), queue);
}

}  // namespace

DieSequencer::DieSequencer(QueuedController& controller, HardwareContext& context,
                           std::uint32_t channel, std::uint32_t die)
    : Sequencer(controller, context, channel, die),
      most_planes_(features_.multi_plane ? context.geometry.planes_per_die : 1),
      scheduler_(Registry<SchedulerFactory>::find(context.settings.get(flash_scheduler))
                     .make(context.settings)),
      word_lines_(context.geometry, features_.word_line_pages),
      groups_(context.settings, context.geometry),
      overtakes_(context.statistics.counter("flash.overtakes",
                                            "Operations that a die served before an older one.")),
      queue_signal_(
          context.signals.declare({context.geometry.die_position(channel, die).signal("queue")})) {
  if (features_.suspend_program || features_.suspend_erase) {
    most_suspends_ = context.settings.get32(flash_max_suspends);
    most_reads_in_suspension_ = context.settings.get32(flash_reads_per_suspend);
    suspend_interval_ = context.settings.get(flash_suspend_interval);
  }
  for (std::uint32_t group = 0; groups_.independent() && group < groups_.count(); ++group) {
    const PlaneSet planes{&groups_, std::uint64_t{1} << group};
    readers_.push_back(std::make_unique<PlaneSequencer>(*this, context, channel, planes));
    rivals_.push_back(readers_.back().get());
    all_planes_ |= planes.bits;
  }
  idle_planes_.bits = all_planes_;
}

void DieSequencer::enqueue(FlashOp& op) {
  FlashOp* entry = word_lines_.applies_to(op) ? word_lines_.add(op) : &op;
  if (entry == nullptr) return;
  queue_.add(*entry);
  queue_signal_.set(queue_.size());
  const Time now = event_queue_.now();
  if (idle_) {
    const bool alone = !readers_.empty() && op.command == FlashCommand::read
                           ? most_planes_ == 1 || groups_.planes_each() == 1
                           : most_planes_ == 1 && !features_.cache_program;
    if (alone) return start_next();
    continue_at(now, &DieSequencer::start_next);  // The rest of its batch is on the way.
  } else if (interruptible_) {
    keep_waiting();
  } else if (planes_serve_suspension_) {
    continue_at(now, &DieSequencer::serve_suspension_by_planes);
  } else if (holding_back_ && read_would_suspend()) {
    const Time arrival = queue_[queue_.first_urgent_read()].breakdown.clock();
    continue_at(std::max({now, released_at_, arrival}), &DieSequencer::continue_run);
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
  for (OpGroup dropped; !queue_.empty();) {
    dropped.ops.assign(1, &queue_.take(0));
    word_lines_.complete(dropped);
    for (FlashOp* op : dropped.ops)
      controller_.respond(*op, std::max(op->breakdown.clock(), event_queue_.now()));
  }
  queue_signal_.set(0);
}

bool DieSequencer::at_rest() const {
  return idle_ && queue_.empty() && !planes_busy() &&
         std::max(free_at_, planes_free_at_) <= event_queue_.now();
}

Time DieSequencer::oldest_bus_wait() const {
  Time oldest = wants_bus_since();
  for (const auto& reader : readers_) oldest = std::min(oldest, reader->wants_bus_since());
  return oldest;
}

void DieSequencer::start_next() {
  if (!readers_.empty()) {
    hand_over_reads();
    if (planes_busy()) return;
  }
  const std::size_t place = ask(*scheduler_, queue_);
  if (place == DieQueue::none || lacks_data(&queue_[place])) return;
  const Time start = std::max({free_at_, planes_free_at_, queue_[place].breakdown.clock()});
  if (start > event_queue_.now()) return continue_at(start, &DieSequencer::start_next);
  timer_.cancel();
  idle_ = false;
  take(place, current_);
  word_lines_.complete(current_);
  begin();
}

void DieSequencer::take(std::size_t place, OpGroup& group) {
  const std::uint32_t most =
      group.planes.groups == nullptr ? most_planes_ : std::min(most_planes_, groups_.planes_each());
  group.ops.clear();
  group.array_done = {};
  do {
    if (place != 0) ++overtakes_;
    group.ops.push_back(&queue_.take(place));
    if (group.ops.size() == most || queue_.empty()) break;
    place = scheduler_->companion(queue_, group);
  } while (place != DieQueue::none);
  if (!queue_.empty()) load_soon(&queue_[0], sizeof(FlashOp));
  queue_signal_.set(queue_.size());
}

bool DieSequencer::take_follower(const OpGroup& running, OpGroup& follower) {
  const std::size_t place = choose_among(running.planes);
  if (place == DieQueue::none || queue_[place].command != running.command() ||
      queue_[place].slc != running.ops.front()->slc)
    return false;
  take(place, follower);
  return true;
}

/// The scheduler's choice. If that is a read for other planes, a read for these takes its turn.
std::size_t DieSequencer::choose_among(PlaneSet planes) const {
  const std::size_t place = ask(*scheduler_, queue_);
  if (place == DieQueue::none || queue_[place].command != FlashCommand::read ||
      planes.contains(queue_[place]))
    return place;
  const std::size_t read = checked(scheduler_->read_for(queue_, planes), queue_);
  if (read != DieQueue::none &&
      (queue_[read].command != FlashCommand::read || !planes.contains(queue_[read]))) [[unlikely]]
    throw Fault("flash.scheduler has chosen something other than a read for an idle plane");
  return read;
}

void DieSequencer::hand_over(std::size_t read) {
  const std::uint32_t group = groups_.of(queue_[read].address.plane);
  idle_planes_.bits &= ~(std::uint64_t{1} << group);
  readers_[group]->start(read, std::max(free_at_, event_queue_.now()));
}

/// Once the scheduler chooses a program or erase, the planes get no more reads and so run dry.
void DieSequencer::hand_over_reads() {
  while (idle_planes_.bits != 0) {
    const std::size_t place = choose_among(idle_planes_);
    if (place == DieQueue::none || queue_[place].command != FlashCommand::read) return;
    hand_over(place);
  }
}

void DieSequencer::planes_finished(PlaneSet planes, Time end) {
  idle_planes_.bits |= planes.bits;
  planes_free_at_ = std::max(planes_free_at_, end);
  if (planes_serve_suspension_)
    return continue_at(event_queue_.now(), &DieSequencer::serve_suspension_by_planes);
  hand_over_reads();
  if (!planes_busy() && !queue_.empty()) continue_at(planes_free_at_, &DieSequencer::start_next);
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
  next_suspend_at_ = {};
  free_at_ = end;
  current_.ops.clear();
  // Never straight on to the next tenure: this call may come from the bus, on the backward path.
  if (!queue_.empty()) continue_at(end, &DieSequencer::start_next);
}

Time DieSequencer::oldest_wait() const {
  Time oldest = std::min(event_queue_.now(), word_lines_.oldest_wait());
  for (const auto& reader : readers_) oldest = std::min(oldest, reader->oldest_taken());
  for (std::size_t place = 0; place < queue_.size(); ++place)
    oldest = std::min(oldest, queue_[place].breakdown.clock());
  for (const OpGroup* group : {&current_, &next_, &previous_, &suspended_}) {
    for (const FlashOp* op : group->ops) oldest = std::min(oldest, op->breakdown.clock());
  }
  return oldest;
}

// A program, copy-back or erase: start it, wait, and read the status. In a cache program the status
// of one group comes when the die is ready after the next. Reads can suspend the wait.

void DieSequencer::begin_program() {
  const bool cached =
      features_.cache_program && !read_would_suspend() && take_follower(current_, next_);
  add_steps(current_, OnfiCommand::program_plane,
            cached ? OnfiCommand::cache_program : OnfiCommand::program);
  if (word_lines_.applies_to(*current_.ops.front())) {
    for (std::size_t page = 0; page < tenure_.steps.size(); ++page) {
      if ((page + 1) % features_.word_line_pages != 0)
        tenure_.steps[page].command = OnfiCommand::program_page;
    }
  }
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
  load_time_ = released_at_ - tenure_.requested;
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
  if (next_.empty()) {
    finish_writes(current_);
    return finish_at(released_at_);
  }
  // A die with its cache register loaded cannot be suspended, and a word line takes long. So the
  // next is loaded as late as will still keep the array busy.
  holding_back_ = features_.suspend_program && word_lines_.applies_to(*next_.ops.front()) &&
                  !read_would_suspend() && released_at_ + load_time_ < current_.array_done;
  if (holding_back_)
    return continue_at(current_.array_done - load_time_, &DieSequencer::continue_run);
  continue_run();
}

void DieSequencer::continue_run() {
  holding_back_ = false;
  const Time at = std::max(released_at_, event_queue_.now());
  if (read_would_suspend()) {  // The run ends here, with the page now in the array.
    for (; !next_.empty(); next_.ops.pop_back()) queue_.add_in_front(*next_.ops.back());
    return continue_at(at, &DieSequencer::suspend);
  }
  std::swap(previous_, current_);
  std::swap(current_, next_);
  word_lines_.complete(current_);
  continue_at(at, &DieSequencer::begin);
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

bool DieSequencer::interrupts_wait(Time next) {
  interruptible_ = most_suspends_ != 0 && may_suspend();
  const std::size_t read = interruptible_ ? queue_.first_urgent_read() : DieQueue::none;
  if (read == DieQueue::none) return false;
  const Time wanted = std::max({queue_[read].breakdown.clock(), released_at_, event_queue_.now(),
                                previous_.array_done, next_suspend_at_});
  if (wanted >= next) return false;
  continue_at(wanted, &DieSequencer::suspend);
  return true;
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
  if (!readers_.empty()) return serve_suspension_by_planes();
  const std::size_t read = queue_.first_urgent_read();
  if (read != DieQueue::none && reads_in_suspension_ < most_reads_in_suspension_) {
    ++reads_in_suspension_;
    take(read, current_);
    return begin();
  }
  resume();
}

void DieSequencer::serve_suspension_by_planes() {
  planes_serve_suspension_ = true;
  for (; reads_in_suspension_ < most_reads_in_suspension_; ++reads_in_suspension_) {
    const std::size_t read = queue_.first_urgent_read(idle_planes_);
    if (read == DieQueue::none) break;
    hand_over(read);
  }
  if (planes_busy()) return;
  if (planes_free_at_ > event_queue_.now())
    return continue_at(planes_free_at_, &DieSequencer::serve_suspension_by_planes);
  planes_serve_suspension_ = false;
  resume();
}

void DieSequencer::resume() {
  std::swap(current_, suspended_);
  suspended_.ops.clear();
  request_bus(OnfiCommand::resume, &DieSequencer::on_resumed);
}

void DieSequencer::on_resumed() {
  next_suspend_at_ = released_at_ + suspend_interval_;
  on_write_started();
}

}  // namespace ssdtlm
