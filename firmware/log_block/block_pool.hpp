#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "firmware/log_block/block_order.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// Where the pages of a block lie: in rows, across `width` erase blocks of adjacent planes. A
/// physical block has the width one.
struct BlockFrame {
  std::uint32_t first_block = 0;
  std::uint32_t width = 1;
  std::uint32_t first_row = 0;

  [[nodiscard]] FlashPage page(std::uint32_t index) const {
    return {first_block + index % width, first_row + index / width};
  }
};

/// A block as a scheme sees it. In a data block each page has the offset that it has in its logical
/// block; a log block is page-mapped.
struct MappedBlock {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  std::uint32_t id = 0;
  BlockFrame frame;
  bool is_log = false;
  bool hot = false;            ///< For a scheme that sorts its logs.
  std::uint32_t owner = none;  ///< The logical block to which a log is dedicated.
  std::uint64_t opened = 0;    ///< Orders blocks by age.
  std::uint32_t top = 0;       ///< The page above the highest one written.
  std::uint32_t written = 0;
  std::uint32_t valid = 0;
  std::uint32_t outdated = 0;             ///< Pages that the host has overwritten or trimmed.
  std::vector<std::uint32_t> units;       ///< By page: what it holds, if that is valid.
  std::vector<std::uint32_t> associates;  ///< Of a log: the logical blocks with valid pages in it.
  /// Where it enters itself when it changes, for the rankings of the logs to look at it again.
  std::vector<MappedBlock*>* changed_blocks = nullptr;
  bool changed = false;

  void note_change() {
    if (!std::exchange(changed, true)) changed_blocks->push_back(this);
  }
  [[nodiscard]] std::uint32_t pages() const { return static_cast<std::uint32_t>(units.size()); }
  [[nodiscard]] bool full() const { return top == pages(); }
};

/// Saves or restores a pointer to a block, which may be null.
using PersistBlock = std::function<void(MappedBlock*&)>;

enum class BlockUse : std::uint8_t { first_write, dedicated_log, shared_log, full_merge };

/// Finds blocks their place in flash, and erases what they leave.
class BlockPool {
 public:
  virtual ~BlockPool() = default;

  /// How many blocks can be placed at once.
  [[nodiscard]] virtual std::uint32_t capacity() const = 0;
  /// Gives the block a blank frame. It may move other blocks to new frames.
  virtual void place(MappedBlock& block, BlockUse use) = 0;
  virtual void release(MappedBlock& block) = 0;

  virtual void persist(Archive& archive, const PersistBlock& persist_block) = 0;
};

/// Each block is an erase block. They are handed out across the planes, and then in the order in
/// which they were erased.
class PhysicalBlocks final : public BlockPool {
 public:
  PhysicalBlocks(BlockOrder& order, std::uint32_t count) : order_(order), count_(count) {}

  [[nodiscard]] std::uint32_t capacity() const override { return count_; }

  void place(MappedBlock& block, BlockUse /*use*/) override {
    block.frame = {untouched_ < count_ ? untouched_++ : erased_.pop()};
  }

  void release(MappedBlock& block) override {
    order_.plan_erase(Cause::merge, block.frame.first_block);
    erased_.push(block.frame.first_block);
  }

  void persist(Archive& archive, const PersistBlock& /*persist_block*/) override {
    archive(untouched_, erased_);
  }

 private:
  BlockOrder& order_;
  std::uint32_t count_;
  std::uint32_t untouched_ = 0;
  Fifo<std::uint32_t> erased_;
};

}  // namespace ssdtlm
