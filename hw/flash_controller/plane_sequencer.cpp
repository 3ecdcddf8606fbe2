#include "hw/flash_controller/plane_sequencer.hpp"

#include <algorithm>

#include "hw/flash_controller/die_sequencer.hpp"

namespace ssdtlm {

PlaneSequencer::PlaneSequencer(DieSequencer& owner, HardwareContext& context, std::uint32_t channel,
                               PlaneSet planes)
    : Sequencer(owner.controller_, context, channel, owner.tenure_.die), owner_(owner) {
  current_.planes = next_.planes = planes;
  rivals_.push_back(&owner);
}

void PlaneSequencer::start(std::size_t place, Time at) {
  owner_.take(place, current_);
  continue_at(std::max({at, free_at_, current_.arrival()}), &PlaneSequencer::begin_read);
}

bool PlaneSequencer::take_next_read() { return owner_.take_cache_read(current_, next_); }

void PlaneSequencer::retry(FlashOp& op) { owner_.retry(op); }

void PlaneSequencer::finish_at(Time end) {
  free_at_ = end;
  current_.ops.clear();
  owner_.planes_finished(current_.planes, end);
}

Time PlaneSequencer::oldest_wait() const { return owner_.oldest_wait(); }

Time PlaneSequencer::oldest_taken() const {
  Time oldest = Time::max();
  for (const OpGroup* group : {&current_, &next_}) {
    for (const FlashOp* op : group->ops) oldest = std::min(oldest, op->breakdown.clock());
  }
  return oldest;
}

}  // namespace ssdtlm
