#include "hw/nand/plane_reads.hpp"

#include <algorithm>

namespace ssdtlm {

PlaneReads::PlaneReads(const Environment& environment, DiePosition position,
                       const PlaneGroups& groups)
    : layout_(groups),
      groups_(groups.count()),
      occupied_(environment.statistics.utilization(
          environment.geometry.figure(position, "plane_utilization"),
          "Under `flash.plane_reads`: the share of the run in which a group of its planes works "
          "or holds the bus, as the mean of the groups.",
          groups.count())),
      overlapped_(environment.statistics.counter(
          "flash.plane_reads",
          "Under `flash.plane_reads`: reads that began while other planes of their die sensed.")) {}

void PlaneReads::start(const OnfiStep& step, std::size_t planes, Time ready_at,
                       Time array_ready_at) {
  Group& own = groups_[layout_.of(step.op->address.plane)];
  if (planes != 0) {
    own.planes = planes;
    const bool overlaps = std::ranges::any_of(groups_, [&](const Group& other) {
      return &other != &own && other.array_ready_at > step.end;
    });
    overlapped_ += overlaps ? planes : 0;
  }
  own.ready_at = ready_at;
  own.array_ready_at = array_ready_at;
  ready_at_ = std::max(ready_at_, ready_at);
  array_ready_at_ = std::max(array_ready_at_, array_ready_at);
}

void PlaneReads::book(const Tenure& tenure) {
  const Time until = std::max(tenure.end(), tenure.array_ready_at);
  const auto occupy = [&](Group& group) {
    const Time from = std::max(group.booked_until, tenure.start());
    // A suspension gives time back, but none that was booked in the warm-up.
    occupied_ = std::max<TimeSum>(occupied_ + until, from) - from;
    group.booked_until = until;
  };
  const OnfiStep& step = tenure.steps.back();
  if (serves_read(step)) return occupy(groups_[layout_.of(step.op->address.plane)]);
  std::ranges::for_each(groups_, occupy);
}

void PlaneReads::show(Signal planes, Time at) const {
  for (Time next{}; at != Time::max(); at = next) {
    std::size_t sensing = 0;
    next = Time::max();
    for (const Group& group : groups_) {
      if (group.array_ready_at <= at) continue;
      sensing += group.planes;
      next = std::min(next, group.array_ready_at);
    }
    planes.set(sensing, at);
  }
}

}  // namespace ssdtlm
