// A program, copy-back or erase: start it, wait, and read the status. In a cache program the status
// of one group comes when the die is ready after the next. Reads can suspend the wait.

#include <algorithm>
#include <utility>

#include "hw/flash_controller/flash_controller.hpp"

namespace ssdtlm {

void DieSequencer::begin_program() {
  const bool cached = features_.cache_program && !read_would_suspend() && take_follower();
  add_steps(current_, OnfiCommand::program_plane,
            cached ? OnfiCommand::cache_program : OnfiCommand::program);
  drive(&DieSequencer::on_write_started);
}

void DieSequencer::begin_copy_back() {
  add_steps(current_, OnfiCommand::copy_back_read, OnfiCommand::copy_back_read);
  drive(&DieSequencer::on_copy_back_read);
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
  drive(&DieSequencer::on_write_started);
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
    return continue_at(tenure_.end(), &DieSequencer::suspend);
  }
  if (next_.empty()) {
    finish_writes(current_);
    return finish_at(tenure_.end());
  }
  std::swap(previous_, current_);
  std::swap(current_, next_);
  continue_at(tenure_.end(), &DieSequencer::begin);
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
  drive(OnfiCommand::suspend, &DieSequencer::on_suspend_command);
}

void DieSequencer::on_suspend_command() {
  if (!tenure_.suspended) {  // It had ended by then.
    suspends_ = most_suspends_;
    return keep_waiting();
  }
  current_.array_done = tenure_.end();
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
  drive(OnfiCommand::resume, &DieSequencer::on_write_started);
}

}  // namespace ssdtlm
