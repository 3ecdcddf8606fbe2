#include "firmware/core/range_locks.hpp"

namespace ssdtlm {

bool RangeLocks::enter(const Range& range) {
  if (!range.counted) {
    ++uncounted_;
    return true;
  }
  bool shared = uncounted_ != 0;
  for (std::uint32_t unit = range.first; unit <= range.last; ++unit)
    shared |= covering_[unit % covering_size]++ != 0;
  return shared;
}

void RangeLocks::leave(const Range& range) {
  if (!range.counted) {
    --uncounted_;
    return;
  }
  for (std::uint32_t unit = range.first; unit <= range.last; ++unit)
    --covering_[unit % covering_size];
}

RangeLocks::Hold::Hold(RangeLocks& locks, Task& task, std::uint32_t first, std::uint32_t last,
                       bool exclusive)
    : locks_(locks), task_(task), place_(locks.ranges_.size()), order_(locks.holds_++) {
  const Range range{first, last, exclusive, place_ >= few_ranges && last - first < long_range,
                    this};
  const bool may_overlap = locks.enter(range);
  if ((exclusive || locks.exclusive_ranges_ != 0) && may_overlap) {
    for (const Range& earlier : locks.ranges_) {
      if (!range.conflicts_with(earlier)) continue;
      ++blockers_;
      earlier.hold->blocks_others_ = true;
    }
  }
  locks.ranges_.push_back(range);
  locks.exclusive_ranges_ += exclusive ? 1 : 0;
}

RangeLocks::Hold::~Hold() {
  std::vector<Range>& ranges = locks_.ranges_;
  const Range range = ranges[place_];
  ranges[place_] = ranges.back();
  ranges[place_].hold->place_ = place_;
  ranges.pop_back();
  locks_.leave(range);
  locks_.exclusive_ranges_ -= range.exclusive ? 1 : 0;
  if (!blocks_others_) return;
  for (const Range& other : ranges) {
    if (!range.conflicts_with(other) || other.hold->order_ < order_) continue;
    if (--other.hold->blockers_ != 0) continue;
    other.hold->account_ = {Stage::lock_wait,
                            range.exclusive ? TrafficClass::host_write : TrafficClass::host_read};
    other.hold->task_.wake();
  }
}

}  // namespace ssdtlm
