#include "firmware/space/block_mover.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/recovery/adopted_blocks.hpp"
#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

const CountSetting gc_batch_pages{
    {.key = "gc.batch_pages",
     .initial = "8",
     .min = "1",
     .max = "65536",
     .description = "Pages that the collector reads, and then programs, at once. Host operations "
                    "get to the die between batches."}};
const FlagSetting gc_copy_back{
    {.key = "gc.copy_back",
     .initial = "false",
     .description = "Move a page whose slots are all valid inside its die, without the bus and "
                    "ECC, up to nand.copy_back_limit times in a row."}};

/// Orders ascending slots by the length of the aligned run that each is part of, so that every run
/// is aligned again when they are packed into pages.
void put_long_runs_first(Scratch<SlotRead>& reads, std::uint32_t longest) {
  Scratch<SlotRead> ordered;
  for (std::uint32_t length = longest; length != 0; length /= 2) {
    std::size_t left = 0;
    for (std::size_t index = 0; index < reads.size();) {
      const std::uint32_t first = raw(reads[index].slot);
      if (first % length == 0 && index + length <= reads.size() &&
          raw(reads[index + length - 1].slot) == first + length - 1) {
        for (std::uint32_t taken = 0; taken < length; ++taken) ordered.push_back(reads[index++]);
      } else {
        reads[left++] = reads[index++];
      }
    }
    reads.resize(left);
  }
  reads = std::move(ordered);
}

}  // namespace

BlockMover::BlockMover(FirmwareContext& context, const SlotIo& io)
    : hal_(context.hal),
      geometry_(context.geometry),
      io_(io.priced_at(copy_op_cost(context))),
      batch_pages_(context.settings.get32(gc_batch_pages)),
      copy_back_limit_(context.settings.get(gc_copy_back) ? copy_back_limit(context.settings) : 0),
      planes_(geometry_.planes),
      gc_slot_(gc_slot_cost(context)),
      pages_copied_back_(
          context.statistics.counter("gc.copy_backs", "Pages that were moved by copy-back.")) {}

std::span<Move> BlockMover::copy_out(Task& task, PlanePool& pool, std::uint32_t block, Cause cause,
                                     std::uint32_t kept_together) {
  std::vector<Move>& moves = planes_[raw(pool.plane())].moves;
  moves.clear();
  const std::size_t batch_slots = std::size_t{batch_pages_} * geometry_.slots_per_page;
  Scratch<SlotRead> reads;
  Scratch<PageAddress> whole_pages;
  for (PageAddress page{pool.plane(), block}; page.page < geometry_.pages_per_block; ++page.page) {
    if (copy_back_limit_ != 0 && may_copy_back(pool, page)) {
      whole_pages.push_back(page);
      if (whole_pages.size() < batch_pages_) continue;
      copy_back(task, pool, cause, whole_pages.all());
      whole_pages.clear();
      continue;
    }
    for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot) {
      if (!pool.valid({page, slot})) continue;
      reads.push_back({io_.numbers().slot_id(page, slot), 0, geometry_.sectors_per_slot()});
      if (reads.size() < batch_slots || kept_together > 1) continue;
      copy_over_bus(task, pool, cause, reads.all());
      reads.clear();
    }
  }
  copy_back(task, pool, cause, whole_pages.all());
  if (kept_together > 1) put_long_runs_first(reads, kept_together);
  for (std::size_t done = 0; done < reads.size(); done += batch_slots) {
    copy_over_bus(task, pool, cause,
                  reads.all().subspan(done, std::min(batch_slots, reads.size() - done)));
  }
  for (std::uint32_t page = 0; copy_back_limit_ != 0 && page < geometry_.pages_per_block; ++page) {
    copy_backs({pool.plane(), block, page}) = 0;
  }
  return moves;
}

std::uint8_t& BlockMover::copy_backs(PageAddress page) {
  std::vector<std::uint8_t>& counts = planes_[raw(page.plane)].copy_backs;
  const std::size_t index = std::size_t{page.block} * geometry_.pages_per_block + page.page;
  if (index >= counts.size()) counts.resize(index + 1);
  return counts[index];
}

bool BlockMover::may_copy_back(const PlanePool& pool, PageAddress page) {
  // The counts of its pages went with the RAM.
  if (pool.blocks()[page.block].stream == unknown_stream) return false;
  for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot) {
    if (!pool.valid({page, slot})) return false;
  }
  return copy_backs(page) < copy_back_limit_;
}

void BlockMover::copy_over_bus(Task& task, PlanePool& pool, Cause cause,
                               std::span<SlotRead> reads) {
  task.spend(gc_slot_, reads.size());
  io_.read(task, cause, reads);
  std::vector<Move>& moves = planes_[raw(pool.plane())].moves;
  for (; !reads.empty(); cause = Cause::bad_block) {
    Scratch<Slot> slots;
    for (SlotRead& read : reads) slots.push_back(std::move(read.contents));
    io_.prepare_programs(task, slots.size());
    FlashBatch batch(hal_, task);
    for (std::span<Slot> rest = slots.all(); !rest.empty();) {
      io_.add_program(batch, cause, pool.allocate(pool.copy_stream()), rest);
    }
    batch.run();
    std::size_t done = 0;
    std::size_t failed = 0;
    io_.commit(
        batch,
        [&](const Spare& spare, SlotId to) {
          moves.push_back({spare, reads[done++].slot, to});
        },
        [&](Slot& contents) {
          reads[failed].slot = reads[done++].slot;
          reads[failed++].contents = std::move(contents);
        });
    reads = reads.first(failed);
  }
}

void BlockMover::copy_page_over_bus(Task& task, PlanePool& pool, Cause cause, PageAddress page) {
  Scratch<SlotRead> reads;
  for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot)
    reads.push_back({io_.numbers().slot_id(page, slot), 0, geometry_.sectors_per_slot()});
  copy_over_bus(task, pool, cause, reads.all());
}

// A copy-back keeps the old spare area, and a block's first page must tell its own erase count.
std::size_t BlockMover::room_for_copy_backs(const PlanePool& pool, std::size_t pages) const {
  if (!io_.marks_erases()) return pages;
  const std::uint32_t next = pool.next_page(pool.copy_stream());
  return next == 0 ? 0 : std::min<std::size_t>(pages, geometry_.pages_per_block - next);
}

void BlockMover::copy_back(Task& task, PlanePool& pool, Cause cause, std::span<PageAddress> pages) {
  const std::uint32_t page_slots = geometry_.slots_per_page;
  task.spend(gc_slot_, pages.size() * page_slots);
  std::vector<Move>& moves = planes_[raw(pool.plane())].moves;
  while (!pages.empty()) {
    if (room_for_copy_backs(pool, pages.size()) == 0) {
      copy_page_over_bus(task, pool, cause, pages.front());
      pages = pages.subspan(1);
      continue;
    }
    io_.prepare_programs(task, room_for_copy_backs(pool, pages.size()) * page_slots);
    // The host may have written to the same block meanwhile.
    const std::span<PageAddress> now = pages.first(room_for_copy_backs(pool, pages.size()));
    FlashBatch batch(hal_, task);
    for (const PageAddress& page : now) {
      batch.add(FlashCommand::copy_back, cause, pool.allocate(pool.copy_stream())).source = page;
    }
    batch.run();
    std::size_t failed = 0;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const FlashOp& op = batch[index];
      if (!io_.enter(op, page_slots)) {
        now[failed++] = op.source;
        cause = Cause::bad_block;
        continue;
      }
      ++pages_copied_back_;
      const auto in_a_row = static_cast<std::uint8_t>(copy_backs(op.source) + 1);
      copy_backs(op.address) = in_a_row;
      for (std::uint32_t slot = 0; slot < page_slots; ++slot) {
        moves.push_back({op.slots[slot].spare, io_.numbers().slot_id(op.source, slot),
                         io_.numbers().slot_id(op.address, slot)});
      }
    }
    std::shift_right(now.begin(), now.end(), static_cast<std::ptrdiff_t>(now.size() - failed));
    pages = pages.subspan(now.size() - failed);
  }
}

void BlockMover::persist(Archive& archive) {
  for (PlaneState& plane : planes_) archive(plane.copy_backs);
}

}  // namespace ssdtlm
