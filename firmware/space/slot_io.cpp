#include "firmware/space/slot_io.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "firmware/core/costs.hpp"

namespace ssdtlm {

SlotIo::SlotIo(FirmwareContext& context, std::vector<PlanePool>& pools, const PoolCommons& commons)
    : hal_(context.hal),
      geometry_(context.geometry),
      pools_(pools),
      numbers_(commons.numbers),
      refresher_(commons.refresher),
      flash_op_(context.cost(flash_op_cycles)),
      erase_count_(commons.erase_count),
      failed_programs_(context.statistics.counter(
          "bad_blocks.programs_repeated",
          "Pages that were programmed again elsewhere after a failure.")) {}

void SlotIo::begin_read(PageAddress page) {
  PlanePool& pool = pools_[raw(page.plane)];
  if (page.block >= pool.blocks().size()) {
    throw Fault(fmt::format("broken map: it led to {}, which was never written",
                            geometry_.block_name(page)));
  }
  pool.begin_read(page.block);
}

/// Returns the place in the batch of the operation that serves the read.
std::size_t SlotIo::add_read(FlashBatch& batch, Cause cause, SlotAddress at, const SlotRead& read) {
  const std::uint32_t first = at.slot * geometry_.sectors_per_slot() + read.first;
  for (std::size_t index = batch.size(); geometry_.slots_per_page > 1 && index-- > 0;) {
    FlashOp& op = batch[index];
    if (op.address != at.page) continue;
    const std::uint32_t end = std::max(op.first_sector + op.sectors, first + read.sectors);
    op.first_sector = std::min(op.first_sector, first);
    op.sectors = end - op.first_sector;
    return index;
  }
  begin_read(at.page);
  FlashOp& op = batch.add(FlashCommand::read, cause, at.page);
  op.slc = info(at.page).slc;
  op.first_sector = first;
  op.sectors = read.sectors;
  return batch.size() - 1;
}

void SlotIo::read(Task& task, Cause cause, std::span<SlotRead> reads) {
  if (reads.empty()) return;
  struct Source {
    std::size_t op;
    std::uint32_t slot;
  };
  FlashBatch batch(hal_, task);
  Scratch<Source> sources;
  for (const SlotRead& read : reads) {
    const SlotAddress at = numbers_.locate(read.slot);
    sources.push_back({add_read(batch, cause, at, read), at.slot});
  }
  task.spend(flash_op_, batch.size());
  task.settle();
  batch.run();
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const FlashOp& op = batch[sources[index].op];
    reads[index].contents =
        op.slots[sources[index].slot - op.first_sector / geometry_.sectors_per_slot()];
  }
  for (std::size_t index = 0; index < batch.size(); ++index) {
    pools_[raw(batch[index].address.plane)].end_read(batch[index].address.block);
    if (refresher_ != nullptr) refresher_->was_read(batch[index]);
  }
}

void SlotIo::prepare_programs(Task& task, std::size_t slots) const {
  task.spend(flash_op_, divide_up(slots, geometry_.slots_per_page));
  task.settle();
}

void SlotIo::add_program(FlashBatch& batch, Cause cause, PageAddress address,
                         std::span<Slot>& slots) const {
  FlashOp& op = batch.add(FlashCommand::program, cause, address);
  const std::size_t taken = std::min<std::size_t>(slots.size(), geometry_.slots_per_page);
  for (Slot& slot : slots.first(taken)) op.slots.push_back(std::move(slot));
  complete_program(op);
  slots = slots.subspan(taken);
}

void SlotIo::complete_program(FlashOp& op) const {
  const BlockInfo& block = info(op.address);
  op.slc = block.slc;
  if (erase_count_) {
    for (Slot& slot : op.slots) erase_count_->set(slot.spare, block.erases);
  }
  while (op.slots.size() < geometry_.slots_per_page)
    op.slots.push_back({.spare = {.kind = SlotKind::padding}});
}

bool SlotIo::erase(Task& task, Cause cause, PageAddress block) {
  task.spend(flash_op_);
  task.settle();
  FlashBatch batch(hal_, task);
  batch.add(FlashCommand::erase, cause, block);
  batch.run();
  return !batch[0].failed;
}

}  // namespace ssdtlm
