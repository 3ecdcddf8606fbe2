#include "firmware/log_block/set_blocks.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

SetBlocks::SetBlocks(FirmwareContext& context, BlockOrder& order, std::uint32_t erase_blocks,
                     std::uint32_t width, LogPlacement placement)
    : order_(order),
      width_(width),
      rows_(vpi::SetShape{context.geometry.pages_per_block, width}.vblock_size()),
      placement_(placement),
      sets_(erase_blocks / width),
      blank_signal_(context.signals.declare({"firmware.log.blank_set_blocks", {}, sets_.size()})),
      collected_(context.statistics.counter("vbp.set_blocks_collected",
                                            "Set blocks that garbage collection erased.")),
      blocks_moved_(context.statistics.counter("vbp.blocks_moved",
                                               "Live blocks that it copied out of them.")),
      logs_placed_first_(context.statistics.counter(
          "vbp.logs_placed_first",
          "Random logs that were put before all data of their set block.")),
      logs_misplaced_(context.statistics.counter(
          "vbp.logs_misplaced",
          "Those that were meant to be, but for which the spare had no set block.")),
      misplaced_(context.statistics.counter(
          "vbp.blocks_misplaced",
          "Physical blocks that became virtual ones for the same reason.")) {
  for (Set& set : sets_) {
    set.first_block = static_cast<std::uint32_t>(blank_.size()) * width;
    blank_.push(&set);
  }
  context.claim_ram(sets_.size() * sizeof(std::uint32_t));
  context.statistics.constant("vbp.big_page_pages", "The planes of a stripe.", width);
}

void SetBlocks::place(MappedBlock& block, BlockUse use) {
  if (use == BlockUse::first_write || use == BlockUse::dedicated_log) {
    if (!open_physical_.empty()) return put(block, *open_physical_.front());
    if (find_blank_set()) return put(block, open(true));
    ++misplaced_;
  } else if (use == BlockUse::shared_log && placement_ != LogPlacement::anywhere) {
    if (Set* set = set_for_log()) {
      ++logs_placed_first_;
      return put(block, *set);
    }
    ++logs_misplaced_;
  }
  put(block, set_for_virtual_block());
}

SetBlocks::Set* SetBlocks::set_for_data() {
  const auto found = std::ranges::find(open_virtual_, false, &Set::only_logs);
  return found == open_virtual_.end() ? set_with_finished_logs() : *found;
}

SetBlocks::Set* SetBlocks::set_with_finished_logs() {
  const auto found = std::ranges::find_if(
      open_virtual_, [](const Set* set) { return set->only_logs && !set->guarded(); });
  return found == open_virtual_.end() ? nullptr : *found;
}

SetBlocks::Set* SetBlocks::set_of_oldest_open_log() {
  Set* oldest = nullptr;
  for (Set* set : open_virtual_) {
    if (set->guarded() && (oldest == nullptr || set->last()->opened < oldest->last()->opened))
      oldest = set;
  }
  return oldest;
}

/// It ends: with no more blocks than the capacity, some block is blank or dead.
SetBlocks::Set& SetBlocks::set_for_virtual_block() {
  while (true) {
    if (Set* set = set_for_data()) return *set;
    if (blank_.size() > 1) return open(false);
    // All open set blocks are guarded here.
    Set& victim = deadest_set();
    if (victim.dead() == 0 || (!cheap(victim) && open_virtual_.size() > open_logs_))
      return *set_of_oldest_open_log();
    collect(victim);
  }
}

/// It ends, since collecting leaves fewer dead blocks.
SetBlocks::Set* SetBlocks::set_for_log() {
  if (placement_ == LogPlacement::very_first) {
    if (const auto unused = wholly_dead_.winner(); unused && blank_.size() <= 1)
      collect(sets_[*unused]);
    if (blank_.size() > 1) return &open_for_logs();
  }
  while (true) {
    if (Set* set = set_with_finished_logs()) return set;
    if (blank_.size() > 1) return &open_for_logs();
    Set& victim = deadest_set();
    const bool enough = std::ranges::count_if(open_virtual_, &Set::guarded) >= open_logs_;
    if (victim.dead() == 0 || (!cheap(victim) && enough)) return set_of_oldest_open_log();
    collect(victim);
  }
}

bool SetBlocks::find_blank_set() {
  while (blank_.size() <= 1) {
    Set& victim = deadest_set();
    if (!cheap(victim)) return false;
    collect(victim);
  }
  return true;
}

void SetBlocks::rank(const Set& set) {
  const auto key = set.dead() == 0 ? std::nullopt : std::optional(width_ - set.dead());
  by_dead_.set(set.first_block / width_, key);
  wholly_dead_.set(set.first_block / width_, set.live == 0 ? key : std::nullopt);
}

SetBlocks::Set& SetBlocks::open(bool physical) {
  Set& set = *blank_.pop();
  blank_signal_.set(blank_.size());
  set.physical = physical;
  set.handed_out = physical ? width_ : 0;
  set.blocks.resize(width_);
  (physical ? open_physical_ : open_virtual_).push_back(&set);
  return set;
}

SetBlocks::Set& SetBlocks::open_for_logs() {
  Set& set = open(false);
  set.only_logs = true;
  return set;
}

void SetBlocks::put(MappedBlock& block, Set& set) {
  ++set.live;
  if (set.physical) {
    const auto column = std::ranges::find(set.blocks, nullptr);
    *column = &block;
    block.frame = {set.first_block + static_cast<std::uint32_t>(column - set.blocks.begin())};
    if (set.live == width_) std::erase(open_physical_, &set);
  } else {
    block.frame = {set.first_block, width_, set.handed_out * rows_};
    set.blocks[set.handed_out++] = &block;
    set.only_logs = set.only_logs && block.is_log;
    if (set.handed_out == width_) std::erase(open_virtual_, &set);
  }
  rank(set);
  block.note_change();
}

void SetBlocks::release(MappedBlock& block) {
  Set& set = sets_[block.frame.first_block / width_];
  *std::ranges::find(set.blocks, &block) = nullptr;
  --set.live;
  rank(set);
  if (!set.physical) return;
  order_.plan_erase(Cause::merge, block.frame.first_block);
  if (set.live + 1 == width_) open_physical_.push_back(&set);
  if (set.live != 0) return;
  std::erase(open_physical_, &set);
  make_blank(set);
}

void SetBlocks::collect(Set& victim) {
  std::erase(victim.physical ? open_physical_ : open_virtual_, &victim);
  for (MappedBlock*& place : victim.blocks) {
    MappedBlock* block = std::exchange(place, nullptr);
    if (block == nullptr) continue;
    const BlockFrame from = block->frame;
    Set* set = set_for_data();
    put(*block, set != nullptr ? *set : open(false));
    ++blocks_moved_;
    for (std::uint32_t page = 0; page < block->top; ++page) {
      if (block->units[page] == MappedBlock::none) continue;
      order_.plan_copy(Cause::gc, block->units[page], from.page(page), block->frame.page(page));
    }
  }
  for (std::uint32_t column = 0; column < width_; ++column)
    order_.plan_erase(Cause::gc, victim.first_block + column);
  ++collected_;
  make_blank(victim);
}

void SetBlocks::make_blank(Set& set) {
  set = {.first_block = set.first_block, .blocks = std::move(set.blocks)};
  rank(set);
  blank_.push(&set);
  blank_signal_.set(blank_.size());
}

void SetBlocks::persist(Archive& archive, const PersistBlock& persist_block) {
  archive.section("set blocks");
  for (Set& set : sets_) {
    archive(set.physical, set.only_logs, set.handed_out, set.live);
    archive.list(set.blocks, persist_block);
    rank(set);
  }
  const auto persist_set = [&](Set*& set) {
    std::size_t number = set == nullptr ? 0 : set->first_block / width_;
    archive(number);
    archive.require(number < sets_.size(), "a set block does not exist");
    set = &sets_[number];
  };
  archive.list(blank_, persist_set);
  archive.list(open_virtual_, persist_set);
  archive.list(open_physical_, persist_set);
  blank_signal_.set(blank_.size());
}

}  // namespace ssdtlm
