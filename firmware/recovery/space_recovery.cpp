// How a FlashSpace gets its block tables back after a power cut.

#include <algorithm>

#include "firmware/core/costs.hpp"
#include "firmware/recovery/survey.hpp"
#include "firmware/space/flash_space.hpp"

namespace ssdtlm {
namespace {

/// Erase counts survive only in programmed blocks. The others are taken to be of average wear.
void restore_wear(std::span<const Survey::Block> found, BlockTable& table) {
  std::uint64_t sum = 0;
  std::uint64_t known = 0;
  for (const Survey::Block& block : found) {
    sum += block.erases.value_or(0);
    known += block.erases ? 1 : 0;
  }
  const auto average = static_cast<std::uint16_t>(known == 0 ? 0 : sum / known);
  for (std::size_t block = 0; block < table.size(); ++block)
    table[block].erases = found[block].erases.value_or(average);
}

}  // namespace

void FlashSpace::withdraw_used_blocks(const Survey& survey) {
  using Kind = Survey::Block::Kind;
  const Geometry& geometry = context_.geometry;
  std::vector<std::pair<PageAddress, std::uint32_t>> numbered;
  for (std::uint32_t plane = 0; plane < geometry.planes; ++plane) {
    const auto found = std::span(survey.blocks)
                           .subspan(survey.index_of({PlaneId{plane}}), geometry.blocks_per_plane);
    std::vector<std::uint32_t> used;
    for (const Survey::Block& block : found) {
      if (block.kind != Kind::erased && block.kind != Kind::marked_bad)
        used.push_back(block.address.block);
      if (block.number) numbered.emplace_back(block.address, *block.number);
    }
    FreeBlocks& free = stock_->planes[plane];
    free.withdraw(used);
    restore_wear(found, free.table());
    for (const std::uint32_t block : used) {
      if (found[block].kind != Kind::bad) continue;
      free.table()[block] = {
          .state = BlockInfo::State::retired, .bad = true, .programmed = geometry.pages_per_block};
      stock_->commons.retired_blocks.up();
    }
  }
  stock_->commons.numbers.restore(numbered);
}

void FlashSpace::adopt(Survey& survey) {
  if (!region_.of_map) withdraw_used_blocks(survey);
  const auto kind = region_.of_map ? Survey::Block::Kind::map : Survey::Block::Kind::data;
  std::vector<const Survey::Block*> own;
  for (const Survey::Block& block : survey.blocks) {
    if (block.kind == kind) own.push_back(&block);
  }
  // In the order of their opening, the blocks fall into the stripes that they were written in.
  std::ranges::stable_sort(own, {}, &Survey::Block::first);
  for (const Survey::Block* block : own) {
    pools_[raw(block->address.plane)].adopt(block->address.block);
    if (!block->number)
      stock_->commons.numbers.opened(block->address,
                                     2U * raw(Stream::host) + (region_.of_map ? 1 : 0));
  }

  Versions& versions = region_.of_map ? survey.map : survey.data;
  versions.choose_copies();
  const std::uint32_t slots_each = region_.of_map ? context_.geometry.slots_per_page : 1;
  for (const std::uint32_t address : versions.addresses()) {
    const SlotAddress at = context_.geometry.locate(versions.find(address).slot);
    for (std::uint32_t slot = 0; slot < slots_each; ++slot)
      pools_[raw(at.page.plane)].adopt_slot({at.page, at.slot + slot});
  }

  // Translation pages count their own versions, which say nothing of the host's writes.
  std::ranges::stable_sort(own, {}, &Survey::Block::newest);
  for (const Survey::Block* block : own) {
    pools_[raw(block->address.plane)].seal(block->address.block,
                                           std::min(block->newest, context_.host_writes));
  }
  context_.at_start.emplace_back([this] { resume(); });
}

void FlashSpace::restore_reserve(Task& task) {
  while (true) {
    FlashBatch batch(context_.hal, task);
    for (PlanePool& pool : pools_) {
      if (pool.free_blocks() >= PoolCommons::reserved_blocks) continue;
      const auto empty = std::ranges::find_if(pool.blocks(), [&](const BlockInfo& block) {
        return pool.is_candidate(block) && block.valid == 0;
      });
      if (empty == pool.blocks().end()) continue;
      const auto victim = static_cast<std::uint32_t>(empty - pool.blocks().begin());
      pool.take_victim(victim);
      batch.add(FlashCommand::erase, Cause::recovery, {pool.plane(), victim});
    }
    if (batch.size() == 0) return;
    task.spend(context_.cost(flash_op_cycles), batch.size());
    task.settle();
    batch.run();
    RecoveryFigures{context_.statistics}.erases += batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const PageAddress victim = batch[index].address;
      if (batch[index].failed) {
        pools_[raw(victim.plane)].retire(victim.block);
      } else {
        pools_[raw(victim.plane)].erased(victim.block);
      }
    }
  }
}

void FlashSpace::resume() {
  for (PlanePool& pool : pools_) collector_.check(pool);
}

std::vector<bool> FlashSpace::closed_blocks(PlaneId plane) const {
  const PlanePool& pool = pools_[raw(plane)];
  std::vector<bool> closed(context_.geometry.blocks_per_plane);
  for (std::size_t block = 0; block < pool.blocks().size(); ++block)
    closed[block] = pool.is_candidate(pool.blocks()[block]);
  if (!collector_.at_work(plane)) return closed;
  // The map follows a victim's copies only when all are made.
  for (const Move& move : collector_.last_moves(plane)) {
    const std::uint32_t block = numbers().locate(move.to).page.block;
    if (block < closed.size()) closed[block] = false;
  }
  return closed;
}

}  // namespace ssdtlm
