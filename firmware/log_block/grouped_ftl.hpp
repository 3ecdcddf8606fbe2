#pragma once

#include <cstdint>
#include <vector>

#include "firmware/log_block/log_block_ftl.hpp"

namespace ssdtlm {

struct GroupDesign {
  std::uint32_t logical_blocks = 1;
  /// Beyond one for each logical block.
  std::uint32_t most_extra_blocks = ~std::uint32_t{0};
  /// Whether the directory of a logical block's pieces lies in a spare area too, and not in RAM.
  bool directory_in_flash = false;
  /// Whether the pages that outlive their block, the cold ones, are kept apart from new writes.
  bool separates_cold = false;
};

/// A group of adjacent logical blocks owns a list of blocks, fills them in order, and is
/// page-mapped within them. Each page's spare area has the piece of the page table that covers it,
/// so a piece that is not cached costs a read of the newest page that it maps.
class GroupedFtl final : public LogBlockFtl {
 public:
  GroupedFtl(FirmwareContext& context, const GroupDesign& design);

  void read(Task& task, std::span<Piece> pieces) override;
  void write(Task& task, std::span<Piece> pieces) override;
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override;
  void go_cold(Task& /*task*/) override { cached_.clear(); }

  void persist(Archive& archive) override;

 private:
  void place(PageWrite& write) override { update(write); }
  void update(PageWrite& write) override;

  /// The group's hot or cold block that has room, if there is one.
  MappedBlock* open_block(std::uint32_t group, bool hot);
  /// Its valid pages, if it is dead, or takes no copies and is in a group with more than it needs.
  LogRanking::Rank cost_as_victim(const MappedBlock& block);
  /// The group's block with the least such cost.
  MappedBlock& emptiest(std::uint32_t group);
  void compact(MappedBlock& victim);

  void load_piece(Task& task, std::uint32_t unit);
  /// The page that was written last of those that hold `count` units from `first` on.
  BlockPage newest_page(std::uint32_t first, std::uint32_t count);
  void read_spare_area(Task& task, BlockPage page);

  GroupDesign design_;
  std::uint32_t blocks_;  ///< That all groups together may own.
  std::uint32_t piece_entries_;
  std::uint32_t cache_size_;
  std::vector<std::uint32_t> cached_;  ///< The pieces' first units, most recently used first.
  AddressTable<std::uint64_t> programmed_at_;  ///< By unit: stands in for the pieces' pointers.
  std::uint64_t programs_ = 0;
  std::uint64_t& uses_;
  std::uint64_t& hits_;
  LogRanking& victims_ = logs_.add_ranking(
      LogKind::dedicated, [this](const MappedBlock& block) { return cost_as_victim(block); });
};

}  // namespace ssdtlm
