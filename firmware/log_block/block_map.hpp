#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "firmware/log_block/block_pool.hpp"

namespace ssdtlm {

/// A page of a block, or nowhere.
struct BlockPage {
  MappedBlock* block = nullptr;
  std::uint32_t page = 0;

  [[nodiscard]] FlashPage in_flash() const { return block->frame.page(page); }
};

/// A log that holds valid pages of some logical block, and how many.
struct LogShare {
  MappedBlock* log;
  std::uint32_t pages;
};

struct LogicalBlock {
  MappedBlock* data = nullptr;
  std::uint32_t live = 0;  ///< Pages that hold data, wherever they are.
  std::vector<LogShare> shares;
  std::vector<MappedBlock*> own_logs;  ///< Those dedicated to it, oldest first.

  /// Of a log in `shares`.
  [[nodiscard]] std::uint32_t pages_in(const MappedBlock& log) const {
    return std::ranges::find(shares, &log, &LogShare::log)->pages;
  }
};

/// The block map of the data blocks, the page maps of the logs, and a valid bit for each page.
/// Changing them plans the flash operations that go with the change.
class BlockMap {
 public:
  BlockMap(FirmwareContext& context, BlockOrder& order, BlockPool& pool);

  [[nodiscard]] std::uint32_t block_pages() const { return block_pages_; }
  LogicalBlock& operator[](std::uint32_t block) { return logical_[block]; }

  /// The logs come first, then the data block.
  BlockPage locate(std::uint32_t unit);

  /// Calls `visit(offset, place)` for each page of the logical block that holds data, in order.
  template <class Visit>
  void for_each_live(std::uint32_t block, Visit visit) {
    for (std::uint32_t offset = 0, left = logical_[block].live; left != 0; ++offset) {
      const BlockPage place = locate(block * block_pages_ + offset);
      if (place.block == nullptr) continue;
      --left;
      visit(offset, place);
    }
  }

  /// Whether the rule of ascending order allows a program of that page.
  [[nodiscard]] bool writable(const MappedBlock& block, std::uint32_t page) const {
    return page >= block.top && page < block_pages_ && order_.writable(block.frame.page(page));
  }
  [[nodiscard]] bool has_room(const MappedBlock& log) const { return writable(log, log.top); }
  [[nodiscard]] bool has_room(const MappedBlock& log, std::uint32_t pages) const {
    while (pages != 0 && writable(log, log.top + pages - 1)) --pages;
    return pages == 0;
  }

  MappedBlock& allocate(BlockUse use);
  /// Of a block with no valid page.
  void release(MappedBlock& block);
  /// Makes a data block with no valid page a log, which goes on above its highest page.
  void turn_into_log(MappedBlock& block);
  /// Makes `block` the data block, and releases the old one. Null leaves the logical block none.
  void set_data_block(std::uint32_t logical, MappedBlock* block);

  void write(BlockPage to, Slot slot);
  void copy(BlockPage from, BlockPage to);
  /// The host has overwritten or trimmed the unit.
  void discard(std::uint32_t unit);

  /// Calls `visit(block)` for each block that has noted a change since the last call.
  template <class Visit>
  void take_changes(Visit visit) {
    for (MappedBlock* block : changed_) {
      block->changed = false;
      visit(*block);
    }
    changed_.clear();
  }

  /// With its pool.
  void persist(Archive& archive);
  /// A pointer to one of its blocks, or null. Only after `persist`.
  void persist_block(Archive& archive, MappedBlock*& block);

 private:
  void enter(BlockPage at, std::uint32_t unit);
  void remove(BlockPage at);

  BlockOrder& order_;
  BlockPool& pool_;
  std::uint32_t block_pages_;
  std::vector<LogicalBlock> logical_;
  std::deque<MappedBlock> blocks_;
  std::vector<MappedBlock*> released_;
  std::vector<MappedBlock*> changed_;
  AddressTable<std::uint32_t> logged_;  ///< By unit: one more than the number of its log page.
  std::uint64_t opened_ = 0;
  std::uint64_t& invalid_released_;
};

}  // namespace ssdtlm
