#include "firmware/space/block_mover.hpp"

#include <algorithm>
#include <iterator>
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
                    "get to the die between batches. It is rounded up to whole program units."}};
const FlagSetting gc_copy_back{
    {.key = "gc.copy_back",
     .initial = "false",
     .description = "Move a page whose slots are all valid inside its die, without the bus and "
                    "ECC, up to nand.copy_back_limit times in a row."}};

/// Orders ascending slots by the length of the aligned run that each is part of, so that every run
/// is aligned again when they are packed into pages.
void put_long_runs_first(Fifo<SlotId>& slots, std::uint32_t longest) {
  Fifo<SlotId> ordered;
  for (std::uint32_t length = longest; length != 0; length /= 2) {
    std::size_t left = 0;
    for (std::size_t index = 0; index < slots.size();) {
      const std::uint32_t first = raw(slots[index]);
      if (first % length == 0 && index + length <= slots.size() &&
          raw(slots[index + length - 1]) == first + length - 1) {
        for (std::uint32_t taken = 0; taken < length; ++taken) ordered.push(slots[index++]);
      } else {
        slots[left++] = slots[index++];
      }
    }
    slots.resize(left);
  }
  slots = std::move(ordered);
}

}  // namespace

BlockMover::BlockMover(FirmwareContext& context, const SlotIo& io, PlanePool& pool,
                       std::uint32_t program_unit)
    : hal_(context.hal),
      geometry_(context.geometry),
      io_(io.priced_at(copy_op_cost(context))),
      pool_(pool),
      batch_pages_(static_cast<std::uint32_t>(
          divide_up(context.settings.get32(gc_batch_pages), program_unit) * program_unit)),
      copy_back_limit_(context.settings.get(gc_copy_back) ? copy_back_limit(context.settings) : 0),
      gc_slot_(gc_slot_cost(context)),
      pages_copied_back_(
          context.statistics.counter("gc.copy_backs", "Pages that were moved by copy-back.")) {}

void BlockMover::begin(const Order& order) {
  order_ = order;
  next_ = {{pool_.plane(), order.block}};
  last_begun_ = false;
  under_way_ = 0;
  picked_.clear();
  whole_pages_.clear();
  ready_.clear();
  prepared_ = 0;
  tail_.clear();
  targets_.clear();
}

void BlockMover::pick() {
  const std::uint32_t pages = pool_.pages_of(order_.block);
  if (next_.page.page == pages) return;
  const std::size_t batch_slots = std::size_t{batch_pages_} * geometry_.slots_per_page;
  while (next_.page.page < pages) {
    const SlotAddress at = next_;
    if (copy_back_limit_ != 0 && at.slot == 0 && may_copy_back(at.page)) {
      whole_pages_.push_back(at.page);
      ++next_.page.page;
      if (whole_pages_.size() == batch_pages_) break;
      continue;
    }
    if (++next_.slot == geometry_.slots_per_page) {
      next_.slot = 0;
      ++next_.page.page;
    }
    if (!pool_.valid(at)) continue;
    picked_.push(io_.numbers().slot_id(at.page, at.slot));
    if (picked_.size() == batch_slots && order_.kept_together == 1) break;
  }
  if (next_.page.page == pages && order_.kept_together > 1)
    put_long_runs_first(picked_, order_.kept_together);
}

void BlockMover::copy_batch(Task& task) {
  pick();
  const bool scanned = next_.page.page == pool_.pages_of(order_.block);
  const std::size_t batch_slots = std::size_t{batch_pages_} * geometry_.slots_per_page;
  const bool slots_first = picked_.size() == batch_slots && order_.kept_together == 1;
  if (!whole_pages_.empty() && !slots_first) {
    copy_back(task, order_.cause, whole_pages_);
    whole_pages_.clear();
    return;
  }
  Scratch<SlotRead> reads;
  while (!picked_.empty() && reads.size() < batch_slots)
    reads.push_back({picked_.pop(), 0, geometry_.sectors_per_slot()});
  last_begun_ = scanned && picked_.empty() && whole_pages_.empty();
  copy_over_bus(task, order_.cause, reads.all());
  for (PageAddress page{pool_.plane(), order_.block};
       last_begun_ && copy_back_limit_ != 0 && page.page < geometry_.pages_per_block; ++page.page) {
    copy_backs(page) = 0;
  }
}

void BlockMover::copy_over_bus(Task& task, Cause cause, std::span<SlotRead> reads) {
  under_way_ += static_cast<std::uint32_t>(reads.size());
  task.spend(gc_slot_, reads.size());
  ++reading_;
  io_.read(task, cause, reads);
  const bool last = --reading_ == 0 && last_begun_;
  if (reads.size() % geometry_.slots_per_page == 0) {
    for (SlotRead& read : reads) ready_.push(std::move(read));
  } else {
    std::ranges::move(reads, std::back_inserter(tail_));
  }
  if (last) {
    for (SlotRead& read : tail_) ready_.push(std::move(read));
    tail_.clear();
  }
  program_ready(task, cause, last);
}

void BlockMover::program_ready(Task& task, Cause cause, bool all) {
  const auto unit_is_due = [&] {
    return ready_.size() >=
           (all ? 1 : std::size_t{pool_.unit_left(order_.stream)} * geometry_.slots_per_page);
  };
  while (unit_is_due()) {
    io_.prepare_programs(task, ready_.size() - std::exchange(prepared_, ready_.size()));
    pool_.wait_for_block(task, order_.stream, unit_is_due);
    FlashBatch batch(hal_, task);
    Scratch<SlotId> origins;
    while (unit_is_due() && pool_.can_allocate(order_.stream)) add_unit(batch, cause, origins);
    if (last_program_ && all && ready_.empty()) last_program_();
    batch.run();
    auto origin = origins.begin();
    io_.commit(
        batch, [&](const Spare& spare, SlotId to) { copied(spare, *origin++, to); },
        [&](Slot& contents) {
          ready_.push({.slot = *origin++, .contents = std::move(contents)});
          cause = Cause::bad_block;
        });
  }
}

void BlockMover::add_unit(FlashBatch& batch, Cause cause, Scratch<SlotId>& origins) {
  for (std::uint32_t pages = pool_.unit_left(order_.stream); pages != 0; --pages) {
    FlashOp& op = batch.add(FlashCommand::program, cause, pool_.allocate(order_.stream));
    for (; op.slots.size() < geometry_.slots_per_page && !ready_.empty(); ready_.pop_front()) {
      origins.push_back(ready_.front().slot);
      op.slots.push_back(std::move(ready_.front().contents));
      prepared_ -= prepared_ != 0 ? 1 : 0;
    }
    io_.complete_program(op);
    if (targets_.empty() || targets_.back() != op.address.block)
      targets_.push_back(op.address.block);
  }
}

void BlockMover::copied(const Spare& spare, SlotId from, SlotId to) {
  --under_way_;
  moves_.push_back({spare, from, to});
}

std::uint8_t& BlockMover::copy_backs(PageAddress page) {
  const std::size_t index = std::size_t{page.block} * geometry_.pages_per_block + page.page;
  if (index >= copy_backs_.size()) copy_backs_.resize(index + 1);
  return copy_backs_[index];
}

bool BlockMover::may_copy_back(PageAddress page) {
  // The counts of its pages went with the RAM.
  if (pool_.blocks()[page.block].stream == unknown_stream) return false;
  for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot) {
    if (!pool_.valid({page, slot})) return false;
  }
  return copy_backs(page) < copy_back_limit_;
}

void BlockMover::copy_page_over_bus(Task& task, Cause cause, PageAddress page) {
  Scratch<SlotRead> reads;
  for (std::uint32_t slot = 0; slot < geometry_.slots_per_page; ++slot)
    reads.push_back({io_.numbers().slot_id(page, slot), 0, geometry_.sectors_per_slot()});
  copy_over_bus(task, cause, reads.all());
}

// A copy-back keeps the old spare area, and a block's first page must tell its own erase count.
std::size_t BlockMover::room_for_copy_backs(std::size_t pages) const {
  if (!io_.marks_erases()) return pages;
  const std::uint32_t next = pool_.next_page(order_.stream);
  return next == 0 ? 0 : std::min<std::size_t>(pages, geometry_.pages_per_block - next);
}

void BlockMover::copy_back(Task& task, Cause cause, std::span<PageAddress> pages) {
  const std::uint32_t page_slots = geometry_.slots_per_page;
  task.spend(gc_slot_, pages.size() * page_slots);
  while (!pages.empty()) {
    if (room_for_copy_backs(pages.size()) == 0) {
      copy_page_over_bus(task, cause, pages.front());
      pages = pages.subspan(1);
      continue;
    }
    io_.prepare_programs(task, room_for_copy_backs(pages.size()) * page_slots);
    // The host may have written to the same block meanwhile.
    const std::span<PageAddress> now = pages.first(room_for_copy_backs(pages.size()));
    FlashBatch batch(hal_, task);
    for (const PageAddress& page : now) {
      batch.add(FlashCommand::copy_back, cause, pool_.allocate(order_.stream)).source = page;
      targets_.push_back(batch[batch.size() - 1].address.block);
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
        moves_.push_back({op.slots[slot].spare, io_.numbers().slot_id(op.source, slot),
                          io_.numbers().slot_id(op.address, slot)});
      }
    }
    std::shift_right(now.begin(), now.end(), static_cast<std::ptrdiff_t>(now.size() - failed));
    pages = pages.subspan(now.size() - failed);
  }
}

}  // namespace ssdtlm
