// A read: sense, wait, and output each plane in a tenure of its own. In a cache read the next
// group is sensed while the current one is output.

#include <utility>

#include "hw/flash_controller/flash_controller.hpp"

namespace ssdtlm {

void DieSequencer::begin_read() {
  add_steps(current_, OnfiCommand::read_plane, OnfiCommand::read);
  drive(&DieSequencer::on_read_started);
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
    return drive(&DieSequencer::on_cache_command);
  }
  if (std::exchange(in_cache_read_, false))
    return drive(OnfiCommand::cache_read_end, &DieSequencer::on_cache_command);
  output_next();
}

void DieSequencer::on_cache_command() {
  for (FlashOp* op : current_.ops) charge(*op, current_.array_done);
  current_.array_done = tenure_.ready_at;
  start_array(next_);
  await_ready(Awaited::data, &DieSequencer::output_next);
}

void DieSequencer::output_next() {
  FlashOp* op = current_.ops[outputs_done_];
  tenure_.steps.clear();
  tenure_.steps.emplace_back(OnfiCommand::data_out, op, controller_.bus_bytes(*op));
  drive(&DieSequencer::on_output);
}

void DieSequencer::on_output() {
  FlashOp& op = *current_.ops[outputs_done_++];
  charge(op, current_.array_done);
  if (!controller_.deliver_read(op, tenure_.erases)) queue_.add_in_front(op);
  if (outputs_done_ < current_.ops.size())
    return continue_at(tenure_.end(), &DieSequencer::output_next);
  if (next_.empty()) return finish_at(tenure_.end());
  std::swap(current_, next_);
  next_.ops.clear();
  continue_at(tenure_.end(), &DieSequencer::on_sensed);
}

}  // namespace ssdtlm
