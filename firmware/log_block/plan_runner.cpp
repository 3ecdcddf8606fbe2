#include "firmware/log_block/plan_runner.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const CountSetting merge_batch_pages{
    {.key = "log.merge_batch_pages",
     .initial = "8",
     .min = "1",
     .max = "65536",
     .description =
         "Pages that a merge reads at once for each block that it fills, while it "
         "programs those read before. Host operations get to the dies between batches."}};

bool is_host_write(const PlannedStep& step) { return step.kind == PlannedStep::Kind::write; }

}  // namespace

PlanRunner::PlanRunner(FirmwareContext& context, BlockOrder& order, GoodBlocks& blocks)
    : context_(context),
      order_(order),
      blocks_(blocks),
      batch_pages_(context.settings.get32(merge_batch_pages)),
      flash_op_(context.cost(flash_op_cycles)),
      copy_op_(copy_op_cost(context)),
      copy_(gc_slot_cost(context)),
      merging_(context.signals, "firmware.log.merging_threads"),
      stalls_(context.statistics.counter("log.write_stalls",
                                         "Times that a write had to merge before it could end.")) {}

void PlanRunner::add_read(FlashBatch& batch, Cause cause, const PageRead& read) const {
  FlashOp& op = batch.add(FlashCommand::read, cause, blocks_.address(read.at));
  op.first_sector = read.first;
  op.sectors = read.sectors;
}

void PlanRunner::read(Task& task, Cause cause, std::span<PageRead> reads) {
  if (reads.empty()) return;
  FlashBatch batch(context_.hal, task);
  for (const PageRead& read : reads) {
    order_.begin_read(read.at);
    add_read(batch, cause, read);
  }
  task.spend(flash_op_, reads.size());
  task.settle();
  batch.run();
  for (std::size_t index = 0; index < reads.size(); ++index) {
    reads[index].contents = std::move(batch[index].slots.front());
    order_.end_read(reads[index].at);
  }
  wake_waiters();
}

void PlanRunner::run(Task& task, FlashPlan plan) {
  for (std::span<PlannedStep> rest = plan.all(); !rest.empty();) {
    const bool writes = is_host_write(rest.front());
    const auto end = std::ranges::find(rest, !writes, is_host_write);
    const std::span<PlannedStep> part(rest.begin(), end);
    rest = rest.subspan(part.size());
    if (writes) {
      run_together(task, part);
      continue;
    }
    ++stalls_;
    merging_.up();
    charge_whole(task, Stage::space_wait, [&] { run_together(task, part); });
    merging_.down();
  }
}

void PlanRunner::run_together(Task& task, std::span<PlannedStep> steps) {
  std::ranges::sort(steps, {},
                    [](const PlannedStep& step) { return std::tie(step.to.block, step.serial); });
  Scratch<Lane> lanes;
  for (PlannedStep& step : steps) {
    if (lanes.empty() || lanes.back().front().to.block != step.to.block) {
      lanes.emplace_back(&step, 1);
    } else {
      lanes.back() = {lanes.back().data(), lanes.back().size() + 1};
    }
  }
  while (!lanes.empty()) {
    FlashBatch batch(context_.hal, task);
    Scratch<Started> started;
    for (Lane& lane : lanes) start(lane, batch, started);
    if (started.empty()) {
      const auto serial = [](const Lane& lane) { return lane.front().serial; };
      wait_for(task, std::ranges::min(lanes, {}, serial).front());
      continue;
    }
    for (const Started& one : started)
      task.spend(one.step->kind == PlannedStep::Kind::copy ? copy_op_ : flash_op_);
    task.settle();
    batch.run();
    collect(task, batch, started.all());
    lanes.erase(std::ranges::remove_if(lanes, &Lane::empty).begin(), lanes.end());
  }
}

void PlanRunner::start(Lane& lane, FlashBatch& batch, Scratch<Started>& started) const {
  if (!ready(lane.front())) return;
  std::uint32_t reads = 0;
  for (PlannedStep& step : lane) {
    if (step.loaded) {
      batch.add(FlashCommand::program, step.cause, blocks_.address(step.to))
          .slots.push_back(step.slot);
    } else if (step.kind == PlannedStep::Kind::copy) {
      if (reads++ == batch_pages_ || !order_.unhindered(step)) return;
      add_read(batch, step.cause, {step.from, 0, context_.geometry.sectors_per_page()});
    } else if (&step == &lane.front()) {
      batch.add(FlashCommand::erase, step.cause, blocks_.address(step.to));
    } else {
      return;
    }
    started.push_back({&lane, &step});
    if (step.kind == PlannedStep::Kind::erase) return;
  }
}

void PlanRunner::collect(Task& task, const FlashBatch& batch, std::span<const Started> started) {
  Scratch<std::uint32_t> failed;
  for (std::size_t index = 0; index < started.size(); ++index) {
    FlashOp& op = batch[index];
    const auto [lane, step] = started[index];
    if (op.command == FlashCommand::read) {
      if (op.slots.front().spare.address != step->slot.spare.address) {
        throw Fault(fmt::format("broken map: {} does not hold logical page {}",
                                context_.geometry.page_name(op.address), step->slot.spare.address));
      }
      task.spend(copy_);
      Slot& copied = op.slots.front();
      step->slot = {copied.data.with_oob(step->slot.data.oob()), copied.spare};
      step->loaded = true;
    } else if (op.failed && op.command == FlashCommand::program) {
      if (step == &lane->front()) failed.push_back(step->to.block);
      step->cause = Cause::bad_block;
    } else {
      blocks_.changed(*step);
      if (op.failed) blocks_.replace(task, step->to.block);
      order_.finish(*step);
      *lane = lane->subspan(1);
    }
  }
  wake_waiters();
  for (const std::uint32_t block : failed) blocks_.replace(task, block);
}

void PlanRunner::wait_for(Task& task, const PlannedStep& step) {
  waiters_.push_back({&task, &step});
  task.wait_until(
      {order_.behind_merge(step) ? Stage::space_wait : Stage::die_wait, TrafficClass::host_write},
      "the earlier operations on a block", [&] { return ready(step); });
  waiters_.erase(std::ranges::find(waiters_, &task, &Waiter::task));
}

void PlanRunner::wake_waiters() const {
  for (const Waiter& waiter : waiters_) {
    if (ready(*waiter.step)) waiter.task->wake();
  }
}

}  // namespace ssdtlm
