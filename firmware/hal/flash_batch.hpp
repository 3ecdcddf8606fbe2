#pragma once

#include <cstddef>

#include "firmware/hal/hal.hpp"
#include "firmware/hal/scratch.hpp"
#include "hw/base/latency/journal.hpp"

namespace ssdtlm {

/// Flash operations that run side by side, and wake their thread once, when the last has ended.
class FlashBatch final : private OpSender {
 public:
  FlashBatch(Hal& hal, Task& task) : hal_(hal), task_(task) {}
  FlashBatch(const FlashBatch&) = delete;
  FlashBatch& operator=(const FlashBatch&) = delete;
  ~FlashBatch() {
    for (FlashOp* op : ops_) hal_.release_op(*op);
  }

  /// The caller fills in the rest before `run`.
  FlashOp& add(FlashCommand command, Cause cause, PageAddress address) {
    FlashOp& op = *ops_.emplace_back(&hal_.new_op(command, task_.counted_as(cause), address));
    op.request = task_.request();
    send(op);
    return op;
  }

  /// Submits everything added, in order and before any other thread can run, and waits for it.
  /// The wait takes on the stages of the operation that ends last.
  void run() {
    if (ops_.empty()) return;
    outstanding_ = ops_.size();
    const Time now = task_.now();
    for (FlashOp* op : ops_) {
      op->breakdown.start(now, journal_for(*op), traffic_class_of(*op));
      hal_.submit(*op);
    }
    task_.settle();
    while (outstanding_ != 0) task_.sleep("flash operations");
    task_.breakdown().adopt(last_->breakdown);
    task_.catch_up();
  }

  [[nodiscard]] std::size_t size() const { return ops_.size(); }
  FlashOp& operator[](std::size_t index) const { return *ops_[index]; }

 private:
  void returned(FlashOp& op) override {
    if (last_ == nullptr || op.breakdown.clock() >= last_->breakdown.clock()) last_ = &op;
    if (--outstanding_ == 0) task_.wake(last_->breakdown.clock());
  }

  [[nodiscard]] Journal* journal_for(const FlashOp& op) const {
    Journal* whole = task_.breakdown().journal();
    if (whole == nullptr) [[likely]]
      return nullptr;
    return &whole->branch(
        {{flash_command_names[raw(op.command)], cause_names[raw(op.cause)], op.address}});
  }

  Hal& hal_;
  Task& task_;
  Scratch<FlashOp*> ops_;
  std::size_t outstanding_ = 0;
  const FlashOp* last_ = nullptr;
};

}  // namespace ssdtlm
