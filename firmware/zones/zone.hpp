#pragma once

#include <cstdint>
#include <vector>

#include "firmware/hal/task.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// Where a zone's data is. It lags the zone's state by the commands that are on their way.
///
/// The pages up to `programmed` are in flash. Those up to `ready` are whole program units in the
/// write buffer, and the rest is the tail.
struct Zone {
  std::vector<PageAddress> superblocks;
  std::uint32_t filled = 0;  ///< Sectors.
  std::uint32_t programmed = 0;
  std::uint32_t submitted = 0;
  std::uint32_t ready = 0;
  Fifo<Data> slots;     ///< From the page `programmed` on.
  bool parked = false;  ///< Its tail is in the journal alone.

  // The writer's own.
  std::vector<std::uint32_t> under_way;  ///< The first pages of those program units, in order.
  std::uint32_t threads = 0;
  bool thread_starting = false;
  bool erasing = false;  ///< Its next superblock.
  bool entered = false;  ///< A thread is changing its tail.
  bool has_buffer = false;
  std::uint64_t last_write = 0;
  std::vector<std::pair<std::uint32_t, Task*>>
      writers;                  ///< That wait for it to reach their sector.
  std::vector<Task*> watchers;  ///< That wait for any other change.
};

}  // namespace ssdtlm
