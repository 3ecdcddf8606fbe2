#pragma once

#include <cstddef>

#include "hw/base/settings/settings.hpp"
#include "hw/base/util/registry.hpp"
#include "hw/flash_controller/die_queue.hpp"
#include "hw/flash_controller/op_group.hpp"

namespace ssdtlm {

/// Decides the order in which one die serves its queue. The programs and erases of a block must
/// keep theirs. Being asked commits it to nothing: the queue shows what was taken.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// The place of the operation to run next, or DieQueue::none to leave the die idle until another
  /// comes. The queue is not empty. If it is of the kind now running, it can follow as a cache
  /// operation.
  [[nodiscard]] virtual std::size_t next(const DieQueue& queue) const = 0;

  /// The place of an operation to run on another plane together with `group`, or DieQueue::none.
  [[nodiscard]] virtual std::size_t companion(const DieQueue& queue, const OpGroup& group) const {
    const std::size_t place = next(queue);
    return place != DieQueue::none && group.admits(queue[place]) ? place : DieQueue::none;
  }

  /// Asked when `next` has chosen a read whose plane is busy: the place of a read for one of the
  /// `idle` planes, or DieQueue::none. By default it passes only other reads.
  [[nodiscard]] virtual std::size_t read_for(const DieQueue& queue, PlaneSet idle) const {
    for (std::size_t place = 0; place < queue.size(); ++place) {
      if (queue[place].command != FlashCommand::read) break;
      if (idle.contains(queue[place])) return place;
    }
    return DieQueue::none;
  }
};

using SchedulerFactory = Factory<Scheduler, const Settings&>;

}  // namespace ssdtlm
