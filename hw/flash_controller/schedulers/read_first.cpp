#include "hw/flash_controller/schedulers/read_first.hpp"

namespace ssdtlm {
namespace {

const CountSetting flash_max_overtakes{
    {.key = "flash.max_overtakes",
     .initial = "16",
     .min = "1",
     .max = "1000000",
     .description = "The bound on starvation: once this many operations have passed the oldest in "
                    "a die's queue, it goes next."}};

const Registration<SchedulerFactory> read_first_scheduler{
    {"read-first", "Reads for the host go first, with a bound on starvation.",
     SchedulerFactory::construct<ReadFirstScheduler>}};

}  // namespace

ReadFirstScheduler::ReadFirstScheduler(const Settings& settings)
    : most_overtakes_(settings.get32(flash_max_overtakes)) {}

std::size_t ReadFirstScheduler::next(const DieQueue& queue) const {
  const std::size_t read =
      queue.overtakes() < most_overtakes_ ? queue.first_urgent_read() : DieQueue::none;
  return read == DieQueue::none ? 0 : read;
}

// The bound needs no test here. Once it is reached `next` chooses the oldest, so that is a read,
// which gets its plane as soon as that is free.
std::size_t ReadFirstScheduler::read_for(const DieQueue& queue, PlaneSet idle) const {
  const std::size_t read = queue.first_urgent_read(idle);
  return read == DieQueue::none ? Scheduler::read_for(queue, idle) : read;
}

}  // namespace ssdtlm
