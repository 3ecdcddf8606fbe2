#include "firmware/log_block/block_order.hpp"

namespace ssdtlm {

void BlockOrder::History::record(const PlannedStep& step) {
  const bool erase = step.kind == PlannedStep::Kind::erase;
  ++steps;
  erases += erase ? 1 : 0;
  top = erase ? 0 : step.to.page + 1;
}

void BlockOrder::add(PlannedStep step) {
  if (step.to.block >= blocks_.size()) blocks_.resize(step.to.block + 1);
  EraseBlock& block = blocks_[step.to.block];
  step.turn = block.planned.steps;
  step.serial = ++serial_;
  block.planned.record(step);
  plan_merges_ = step.kind != PlannedStep::Kind::write || (plan_merges_ && !plan_.empty());
  if (plan_merges_) block.steps_behind_merge = block.planned.steps;
  plan_.push_back(std::move(step));
}

void BlockOrder::plan_write(FlashPage to, Slot slot, Cause cause) {
  if (moving_.get(slot.spare.address).last != 0) moving_.at(slot.spare.address) = {};
  add({.cause = cause, .loaded = true, .to = to, .slot = std::move(slot)});
}

void BlockOrder::plan_copy(Cause cause, std::uint32_t unit, FlashPage from, FlashPage to,
                           std::span<const std::uint32_t> oob) {
  History& source = blocks_[from.block].planned;
  ++source.copies_out;
  add({.kind = PlannedStep::Kind::copy,
       .cause = cause,
       .to = to,
       .from = from,
       .after = source.erases,
       .slot = {Data().with_oob(oob), {.address = unit}}});
  Moving& moving = moving_.at(unit);
  if (moving.last == 0) moving = {from, serial_, 0};
  moving.last = serial_;
}

void BlockOrder::plan_erase(Cause cause, std::uint32_t block) {
  if (writable({block, 0})) return;
  add({.kind = PlannedStep::Kind::erase,
       .cause = cause,
       .to = {block, 0},
       .after = blocks_[block].planned.copies_out});
}

bool BlockOrder::unhindered(const PlannedStep& step) const {
  if (step.loaded) return true;
  if (step.kind == PlannedStep::Kind::copy) {
    const History& source = blocks_[step.from.block].done;
    return source.erases == step.after && step.from.page < source.top;
  }
  const EraseBlock& block = blocks_[step.to.block];
  return block.done.copies_out == step.after && block.readers == 0;
}

void BlockOrder::finish(const PlannedStep& step) {
  blocks_[step.to.block].done.record(step);
  if (step.kind != PlannedStep::Kind::copy) return;
  ++blocks_[step.from.block].done.copies_out;
  Moving& moving = moving_.at(step.slot.spare.address);
  if (moving.last == step.serial) {
    moving = {};
  } else if (moving.last != 0 && moving.first <= step.serial) {
    moving.at = step.to;
  }
}

void BlockOrder::persist(Archive& archive) {
  archive.require(plan_.empty(), "steps are still planned");
  // With every step done, the counts that order them may as well begin anew.
  archive.list(blocks_, [&](EraseBlock& block) {
    archive(block.done.top);
    block.planned.top = block.done.top;
  });
}

}  // namespace ssdtlm
