#include "firmware/log_block/block_map.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

BlockMap::BlockMap(FirmwareContext& context, BlockOrder& order, BlockPool& pool)
    : order_(order),
      pool_(pool),
      block_pages_(context.geometry.pages_per_block),
      logical_(divide_up(context.units, block_pages_)),
      logged_(context.units),
      invalid_released_(context.statistics.counter(
          "log.invalid_pages_released",
          "Pages that the host had overwritten or trimmed in the blocks that were given up.")) {
  context.statistics.derived("space.free_blocks", "Blocks that are neither logs nor data blocks.",
                             [this](Time) -> std::uint64_t {
                               return pool_.capacity() - (blocks_.size() - released_.size());
                             });
}

BlockPage BlockMap::locate(std::uint32_t unit) {
  if (const std::uint32_t entry = logged_.get(unit); entry != 0)
    return {&blocks_[(entry - 1) / block_pages_], (entry - 1) % block_pages_};
  MappedBlock* data = logical_[unit / block_pages_].data;
  const std::uint32_t offset = unit % block_pages_;
  return data != nullptr && data->units[offset] == unit ? BlockPage{data, offset} : BlockPage{};
}

MappedBlock& BlockMap::allocate(BlockUse use) {
  if (released_.empty()) {
    blocks_.push_back({.id = static_cast<std::uint32_t>(blocks_.size()),
                       .units = std::vector<std::uint32_t>(block_pages_, MappedBlock::none)});
    released_.push_back(&blocks_.back());
  }
  MappedBlock& block = *released_.back();
  released_.pop_back();
  block = {.id = block.id,
           .is_log = use == BlockUse::dedicated_log || use == BlockUse::shared_log,
           .opened = ++opened_,
           .units = std::move(block.units),
           .associates = std::move(block.associates),
           .changed_blocks = &changed_,
           .changed = block.changed};
  pool_.place(block, use);
  return block;
}

void BlockMap::release(MappedBlock& block) {
  invalid_released_ += block.outdated;
  block.is_log = false;
  pool_.release(block);
  released_.push_back(&block);
}

void BlockMap::turn_into_log(MappedBlock& block) {
  invalid_released_ += std::exchange(block.outdated, 0);
  block.is_log = true;
  block.owner = MappedBlock::none;
  block.opened = ++opened_;
  block.written = 0;
}

void BlockMap::set_data_block(std::uint32_t logical, MappedBlock* block) {
  if (block != nullptr && block->is_log) {
    for (const std::uint32_t unit : block->units) {
      if (unit != MappedBlock::none) logged_.at(unit) = 0;
    }
    logical_[logical].shares.clear();
    block->associates.clear();
    block->is_log = false;
  }
  if (MappedBlock* old = std::exchange(logical_[logical].data, block)) release(*old);
}

void BlockMap::write(BlockPage to, Slot slot) {
  discard(slot.spare.address);
  enter(to, slot.spare.address);
  order_.plan_write(to.in_flash(), std::move(slot));
}

void BlockMap::copy(BlockPage from, BlockPage to) {
  const std::uint32_t unit = from.block->units[from.page];
  remove(from);
  enter(to, unit);
  order_.plan_copy(Cause::merge, unit, from.in_flash(), to.in_flash());
}

void BlockMap::discard(std::uint32_t unit) {
  const BlockPage old = locate(unit);
  if (old.block == nullptr) return;
  ++old.block->outdated;
  remove(old);
}

void BlockMap::enter(BlockPage at, std::uint32_t unit) {
  MappedBlock& block = *at.block;
  LogicalBlock& logical = logical_[unit / block_pages_];
  block.units[at.page] = unit;
  block.top = at.page + 1;
  ++block.written;
  ++block.valid;
  ++logical.live;
  if (!block.is_log) return;
  block.note_change();
  logged_.at(unit) = block.id * block_pages_ + at.page + 1;
  const auto share = std::ranges::find(logical.shares, &block, &LogShare::log);
  if (share != logical.shares.end()) {
    ++share->pages;
  } else {
    logical.shares.push_back({&block, 1});
    block.associates.push_back(unit / block_pages_);
  }
}

void BlockMap::remove(BlockPage at) {
  MappedBlock& block = *at.block;
  const std::uint32_t unit = std::exchange(block.units[at.page], MappedBlock::none);
  LogicalBlock& logical = logical_[unit / block_pages_];
  --block.valid;
  --logical.live;
  if (!block.is_log) return;
  block.note_change();
  logged_.at(unit) = 0;
  const auto share = std::ranges::find(logical.shares, &block, &LogShare::log);
  if (--share->pages != 0) return;
  logical.shares.erase(share);
  std::erase(block.associates, unit / block_pages_);
}

void BlockMap::persist(Archive& archive) {
  std::uint32_t id = 0;
  archive.list(blocks_, [&](MappedBlock& block) {
    block.id = id++;
    block.changed_blocks = &changed_;
    archive(block.frame.first_block, block.frame.width, block.frame.first_row, block.is_log,
            block.hot, block.owner, block.opened, block.top, block.written, block.valid,
            block.outdated, block.associates);
    block.units.resize(block_pages_);
    std::uint64_t last = 0;
    for (std::uint32_t& unit : block.units) {
      std::uint64_t wide = unit;
      archive.step(last, wide);
      unit = static_cast<std::uint32_t>(wide);
    }
  });
  const auto refer = [&](MappedBlock*& block) { persist_block(archive, block); };
  archive.list(released_, refer);
  for (LogicalBlock& logical : logical_) {
    refer(logical.data);
    archive(logical.live);
    archive.list(logical.shares, [&](LogShare& share) {
      refer(share.log);
      archive(share.pages);
    });
    archive.list(logical.own_logs, refer);
  }
  archive.table(logged_);
  archive(opened_);
  pool_.persist(archive, refer);
}

void BlockMap::persist_block(Archive& archive, MappedBlock*& block) {
  std::uint32_t id_plus_one = block == nullptr ? 0 : block->id + 1;
  archive(id_plus_one);
  archive.require(id_plus_one <= blocks_.size(), "a block does not exist");
  block = id_plus_one == 0 ? nullptr : &blocks_[id_plus_one - 1];
}

}  // namespace ssdtlm
