#pragma once

#include <cstdint>
#include <vector>

#include "firmware/core/tournament.hpp"
#include "firmware/log_block/block_pool.hpp"
#include "firmware/log_block/virtual_blocks.hpp"

namespace ssdtlm {

/// Where in its set block a random log goes (VPI-FTL, §III.C).
enum class LogPlacement : std::uint8_t {
  anywhere,
  before_data,  ///< Behind logs that are full (Fig. 8a), or else first (Fig. 8b).
  very_first,   ///< First whenever a set block can be erased without a copy, however little used.
};

/// VBP-FAST's flash. A set block is one erase block from each plane of a stripe. It is cut either
/// down, into physical blocks, or across, into virtual blocks. Those are handed out from its first
/// row on, and erased only together, when garbage collection has copied out the live ones.
class SetBlocks final : public BlockPool {
 public:
  SetBlocks(FirmwareContext& context, BlockOrder& order, std::uint32_t erase_blocks,
            std::uint32_t width, LogPlacement placement);

  /// One set block is kept blank for garbage collection.
  [[nodiscard]] std::uint32_t capacity() const override {
    return sets_.empty() ? 0 : static_cast<std::uint32_t>(sets_.size() - 1) * width_;
  }
  void place(MappedBlock& block, BlockUse use) override;
  void release(MappedBlock& block) override;

  /// So many logs can be open, each in a set block of its own, even where that makes garbage
  /// collection dear. More can while it is cheap.
  void keep_logs_open(std::uint32_t count) { open_logs_ = count; }

  void persist(Archive& archive, const PersistBlock& persist_block) override;

 private:
  struct Set {
    std::uint32_t first_block = 0;
    bool physical = false;
    bool only_logs = false;
    std::uint32_t handed_out = 0;  ///< Blocks, live or not; all of them in a physical set.
    std::uint32_t live = 0;
    std::vector<MappedBlock*> blocks;

    /// What collecting it would gain.
    [[nodiscard]] std::uint32_t dead() const { return handed_out - live; }
    /// Whether writing another virtual block would cost its log pages.
    [[nodiscard]] bool guarded() const {
      return only_logs && last() != nullptr && last()->is_log && !last()->full();
    }
    [[nodiscard]] const MappedBlock* last() const { return blocks[handed_out - 1]; }
  };

  Set& set_for_virtual_block();
  /// One without data blocks. Null on a drive whose spare has no room for such a set block.
  Set* set_for_log();
  /// Whether a set block can be opened, if need be after collecting cheap victims.
  bool find_blank_set();
  Set& open(bool physical);
  Set& open_for_logs();
  /// An open set block whose next virtual block costs no log a page: one with data, if possible.
  Set* set_for_data();
  Set* set_with_finished_logs();
  /// The guarded one whose log has the least time left, or null.
  Set* set_of_oldest_open_log();
  void put(MappedBlock& block, Set& set);
  /// After each change of its counts.
  void rank(const Set& set);
  Set& deadest_set() { return sets_[by_dead_.winner().value_or(0)]; }
  [[nodiscard]] bool cheap(const Set& victim) const { return 2 * victim.dead() >= width_; }
  void collect(Set& victim);
  void make_blank(Set& set);

  BlockOrder& order_;
  std::uint32_t width_;
  std::uint32_t rows_;  ///< Of a virtual block.
  LogPlacement placement_;
  std::uint32_t open_logs_ = 0;
  std::vector<Set> sets_;
  Tournament<std::uint32_t> by_dead_;      ///< The sets with dead blocks, most first.
  Tournament<std::uint32_t> wholly_dead_;  ///< Those of them with no live block.
  Fifo<Set*> blank_;
  std::vector<Set*> open_virtual_;   ///< Those with a block to hand out.
  std::vector<Set*> open_physical_;  ///< Likewise.
  Signal blank_signal_;
  std::uint64_t& collected_;
  std::uint64_t& blocks_moved_;
  std::uint64_t& logs_placed_first_;
  std::uint64_t& logs_misplaced_;
  std::uint64_t& misplaced_;
};

}  // namespace ssdtlm
