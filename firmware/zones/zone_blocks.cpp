#include "firmware/zones/zone_blocks.hpp"

#include <algorithm>
#include <utility>

#include "firmware/core/costs.hpp"
#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {

ZoneBlocks::ZoneBlocks(FirmwareContext& context, const ZonePlan& plan)
    : context_(context),
      plan_(plan),
      by_wear_(context.settings.holds("wear.dynamic", "true")),
      blocks_(std::size_t{plan.end_block - plan.first_block} * context.geometry.planes),
      free_(context.geometry.planes),
      free_count_(context.signals, "firmware.zones.free_superblocks", blocks_.size()),
      flash_op_(context.cost(flash_op_cycles)),
      copy_op_(copy_op_cost(context)),
      search_(victim_search_cost(context)) {
  context.settings.note_read("wear.dynamic");
  for (const PageAddress block : all()) free_[raw(block.plane)].push_back(block.block);
}

std::vector<PageAddress> ZoneBlocks::all() const {
  std::vector<PageAddress> addresses;
  for (std::uint32_t block = plan_.first_block; block < plan_.end_block; ++block) {
    for (std::uint32_t set = 0; set < free_.size(); ++set)
      addresses.push_back({PlaneId{set}, block});
  }
  return addresses;
}

PageAddress ZoneBlocks::take_free(PlaneId set, bool most_worn) {
  while (free_[raw(set)].empty())
    set = PlaneId{(raw(set) + 1) % static_cast<std::uint32_t>(free_.size())};
  std::deque<std::uint32_t>& free = free_[raw(set)];
  const auto wear = [&](std::uint32_t block) { return (*this)[{set, block}].erases; };
  auto chosen = free.begin();
  if (most_worn) {
    chosen = std::ranges::max_element(free, {}, wear);
  } else if (by_wear_) {
    chosen = std::ranges::min_element(free, {}, wear);
  }
  const PageAddress block{set, *chosen};
  free.erase(chosen);
  free_count_.down();
  return block;
}

PageAddress ZoneBlocks::take(Task& task, Cause cause, PlaneId set) {
  takers_.pass(task, Stage::space_wait, "a free superblock",
               [this] { return free_count_.value() != 0; });
  if (by_wear_ || cause == Cause::wear) task.spend(search_, free_[raw(set)].size());
  const PageAddress block = take_free(set, cause == Cause::wear);
  takers_.signal();
  if (!(*this)[block].erased) erase(task, cause, block);
  (*this)[block].erased = false;
  return block;
}

void ZoneBlocks::erase(Task& task, Cause cause, PageAddress block) {
  Block& target = (*this)[block];
  erasers_.push_back(&task);
  task.wait_until(Stage::space_wait, "the readers of a superblock",
                  [&] { return target.readers == 0; });
  std::erase(erasers_, &task);
  Superblocks& superblocks = *context_.superblocks;
  const std::uint32_t dies = superblocks.map().shape().dies;
  task.spend(flash_op_, std::uint64_t{dies} * context_.flash.planes_per_die);
  task.settle();
  // The first page speaks for it after a cut.
  superblocks.erase(task, cause, block, 0, 1);
  superblocks.erase(task, cause, block, 1, dies - 1);
  ++target.erases;
  target.erased = true;
}

void ZoneBlocks::release(PageAddress block) {
  Block& released = (*this)[block];
  released.zone = no_zone;
  context_.superblocks->abandon_stripes(block);
  if (released.readers == 0) context_.hal.forget_block(block);
  free_[raw(block.plane)].push_back(block.block);
  free_count_.up();
  takers_.signal();
}

void ZoneBlocks::keep_free(const std::function<bool(PageAddress)>& is_free) {
  for (std::uint32_t set = 0; set < free_.size(); ++set) {
    auto used = std::erase_if(free_[set], [&](std::uint32_t block) {
      return !is_free({PlaneId{set}, block});
    });
    for (; used != 0; --used) free_count_.down();
  }
}

void ZoneBlocks::end_read(PageAddress block) {
  if (--(*this)[block].readers != 0) return;
  for (Task* eraser : erasers_) eraser->wake();
}

void ZoneBlocks::copy(Task& task, Cause cause, PageAddress from, PageAddress to,
                      std::uint32_t pages) {
  begin_read(from);
  const std::uint32_t row = plan_.pages.row_pages();
  for (std::uint32_t first = 0; first < pages; first += row) {
    FlashBatch reads(context_.hal, task);
    for (std::uint32_t page = first; page < std::min(first + row, pages); ++page) {
      FlashOp& read = reads.add(FlashCommand::read, cause, {from.plane, from.block, page});
      read.first_sector = 0;
      read.sectors = plan_.page_sectors;
    }
    task.spend(copy_op_, 2 * reads.size());
    task.settle();
    reads.run();
    FlashBatch programs(context_.hal, task);
    for (std::uint32_t index = 0; index < reads.size(); ++index) {
      FlashOp& program =
          programs.add(FlashCommand::program, cause, {to.plane, to.block, first + index});
      program.slots.swap(reads[index].slots);
      for (Slot& slot : program.slots) {
        ZoneMark mark = ZoneMark::of(slot.spare);
        mark.erases = (*this)[to].erases;
        slot.spare.sequence = mark.sequence();
      }
    }
    programs.run();
  }
  end_read(from);
}

void ZoneBlocks::persist(Archive& archive, PageAddress& block) const {
  archive(block.plane, block.block);
  archive.require(raw(block.plane) < free_.size() && block.block >= plan_.first_block &&
                      block.block < plan_.end_block,
                  "a superblock is out of range");
}

void ZoneBlocks::persist(Archive& archive) {
  for (Block& block : blocks_) {
    archive(block.erases, block.zone, block.erased);
    archive.require(block.zone < plan_.layout.count() || block.zone == no_zone,
                    "a zone is out of range");
  }
  std::uint64_t free = 0;
  for (std::uint32_t set = 0; set < free_.size(); ++set) {
    archive.list(free_[set], [&](std::uint32_t& number) {
      PageAddress block{PlaneId{set}, number};
      persist(archive, block);
      number = block.block;
      ++free;
    });
  }
  archive(free_count_, turn_);
  archive.require(free == free_count_.value(), "other superblocks are free");
}

}  // namespace ssdtlm
