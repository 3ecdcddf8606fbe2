#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "firmware/core/gauge.hpp"
#include "firmware/hal/single_stage.hpp"
#include "firmware/log_block/good_blocks.hpp"

namespace ssdtlm {

/// Does `work`, and explains all of its time to the request by one stage.
template <class Work>
void charge_whole(Task& task, Account stage, Work work) {
  task.settle();
  task.catch_up();
  const SingleStage whole(task, stage);
  work();
  task.settle();
}

/// Some sectors of a page to read.
struct PageRead {
  FlashPage at;
  std::uint32_t first = 0;
  std::uint32_t sectors = 0;
  Slot contents;  ///< Comes back: the whole page.
};

/// Carries plans out, on as many dies at once as their order allows.
class PlanRunner {
 public:
  PlanRunner(FirmwareContext& context, BlockOrder& order, GoodBlocks& blocks);

  /// The caller must not block between looking the pages up and calling.
  void read(Task& task, Cause cause, std::span<PageRead> reads);

  /// Writes do not pass the merges that were planned before them, nor merges the writes.
  void run(Task& task, FlashPlan plan);

 private:
  /// What is left of one erase block's steps, in their order.
  using Lane = std::span<PlannedStep>;
  struct Started {
    Lane* lane;
    PlannedStep* step;
  };
  struct Waiter {
    Task* task;
    const PlannedStep* step;
  };

  void run_together(Task& task, std::span<PlannedStep> steps);
  /// Adds the lane's erase, or the programs whose data is at hand and the reads for the next ones.
  void start(Lane& lane, FlashBatch& batch, Scratch<Started>& started) const;
  void collect(Task& task, const FlashBatch& batch, std::span<const Started> started);
  void add_read(FlashBatch& batch, Cause cause, const PageRead& read) const;
  void wait_for(Task& task, const PlannedStep& step);
  void wake_waiters() const;

  [[nodiscard]] bool ready(const PlannedStep& step) const {
    return order_.has_turn(step) && order_.unhindered(step);
  }

  FirmwareContext& context_;
  BlockOrder& order_;
  GoodBlocks& blocks_;
  std::uint32_t batch_pages_;
  Cost flash_op_;
  Cost copy_op_;
  Cost copy_;
  std::vector<Waiter> waiters_;
  Gauge merging_;
  std::uint64_t& stalls_;
};

}  // namespace ssdtlm
