#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "firmware/hal/task.hpp"
#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/preload.hpp"

namespace ssdtlm {

/// What a thread is for: {TrafficClass::host_read, "request", 17}.
struct Duty {
  TrafficClass traffic_class;  ///< Others who wait for its core wait for this traffic class.
  const char* name = "";
  std::uint64_t number = 0;
};

/// Whoever has submitted a flash operation, and so is its `sender`.
class OpSender {
 public:
  /// The operation ends at its latency breakdown's clock, which may lie ahead.
  virtual void returned(FlashOp& op) = 0;

  void send(FlashOp& op) { op.sender = this; }
  static OpSender& of(const FlashOp& op) { return *static_cast<OpSender*>(op.sender); }

 protected:
  ~OpSender() = default;
};

/// All that firmware can do to the hardware. Only `move_data` and `pause` can block.
class Hal {
 public:
  virtual ~Hal() = default;

  /// Runs `job` on a thread of its own. Jobs begin in the order of these calls.
  virtual void start(Duty duty, std::function<void(Task&)> job) = 0;

  /// Calls `ring`, which must not block, at `at`. There is one alarm: setting it again replaces it.
  virtual void set_alarm(Time at, std::function<void()> ring) = 0;
  virtual void cancel_alarm() = 0;

  /// Blocks for that long. While preconditioning it lasts until no other thread can run.
  virtual void pause(Task& /*task*/, Time /*duration*/) {}

  FlashOp& new_op(FlashCommand command, Cause cause, PageAddress address) {
    FlashOp& op = acquire_op();
    op.command = command;
    op.cause = cause;
    op.address = address;
    op.slots.clear();
    op.slc = op.failed = op.die_failed = false;
    op.request = no_request;
    return op;
  }
  virtual FlashOp& acquire_op() = 0;
  virtual void release_op(FlashOp& op) = 0;
  /// The operation, whose latency breakdown starts now, returns to its OpSender.
  virtual void submit(FlashOp& op) = 0;
  /// Hints that spare the simulator's memory, and take no time: nothing will read the block, or the
  /// page, before it is erased.
  virtual void forget_block(PageAddress /*block*/) {}
  virtual void forget_page(PageAddress /*page*/) {}
  /// The back door by which a new drive gets a computed state: what its blocks hold, and then each.
  virtual void set_preloaded_contents(
      const std::shared_ptr<const PreloadedContents>& /*contents*/) {}
  virtual void preload(PageAddress /*block*/, const Preload& /*state*/) {}

  /// Starts a DMA of the command's next sectors, and moves its latency breakdown ahead to the end
  /// of it. It blocks while the memory has not told when that is.
  virtual void move_data(HostCommand& command, std::uint32_t sectors) = 0;
  /// Posts the completion. The command is no longer the firmware's.
  virtual void complete(HostCommand& command) = 0;
};

}  // namespace ssdtlm
