#pragma once

#include <cstdint>
#include <functional>

#include "firmware/hal/task.hpp"
#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/host_command.hpp"

namespace ssdtlm {

/// What a thread is for: {TrafficClass::host_read, "request", 17}.
struct Duty {
  TrafficClass traffic_class;  ///< Others who wait for its core wait for this traffic class.
  const char* name = "";
  std::uint64_t number = 0;
};

/// All that firmware can do to the hardware. Only `move_data` can block.
class Hal {
 public:
  virtual ~Hal() = default;

  /// Runs `job` on a thread of its own. Jobs begin in the order of these calls.
  virtual void start(Duty duty, std::function<void(Task&)> job) = 0;

  /// Calls `ring`, which must not block, at `at`. There is one alarm: setting it again replaces it.
  virtual void set_alarm(Time at, std::function<void()> ring) = 0;
  virtual void cancel_alarm() = 0;

  virtual FlashOp& acquire_op() = 0;
  virtual void release_op(FlashOp& op) = 0;
  /// The operation, whose latency breakdown starts now, returns to the FlashBatch that is its
  /// sender.
  virtual void submit(FlashOp& op) = 0;
  /// Hints that spare the simulator's memory, and take no time: nothing will read the block, or the
  /// page, before it is erased.
  virtual void forget_block(PageAddress /*block*/) {}
  virtual void forget_page(PageAddress /*page*/) {}

  /// Starts a DMA of the command's next sectors, and moves its latency breakdown ahead to the end
  /// of it. It blocks while the memory has not told when that is.
  virtual void move_data(HostCommand& command, std::uint32_t sectors) = 0;
  /// Posts the completion. The command is no longer the firmware's.
  virtual void complete(HostCommand& command) = 0;
};

}  // namespace ssdtlm
