#pragma once

#include <cstdint>
#include <vector>

#include "firmware/log_block/log_block_ftl.hpp"
#include "firmware/log_block/oob_map.hpp"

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
/// page-mapped within them. The page map is an OobMap; the BlockMap only keeps the blocks.
class GroupedFtl final : public LogBlockFtl {
 public:
  GroupedFtl(FirmwareContext& context, const GroupDesign& design);

  void read(Task& task, std::span<Piece> pieces) override;
  void write(Task& task, std::span<Piece> pieces) override;
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override;
  void go_cold(Task& /*task*/) override { pages_.empty_cache(); }

  void persist(Archive& archive) override;

 private:
  /// The groups whose whole page tables a thread has read, in order to compact them.
  struct GroupTables {
    OobMap::Hold hold;
    Scratch<std::uint32_t> groups;
  };

  std::optional<FlashPage> locate(std::uint32_t unit) override { return pages_.locate(unit); }
  void store(Task& task, std::span<PageWrite> writes) override;
  /// After `make_room`.
  void update(PageWrite& write) override;

  [[nodiscard]] std::uint32_t group_of(std::uint32_t unit) const;
  [[nodiscard]] UnitRange units_of(std::uint32_t group) const;
  /// The group's hot or cold block that has room, if there is one.
  MappedBlock* open_block(std::uint32_t group, bool hot);
  /// Returns the block for the group's next write.
  MappedBlock& make_room(Task& task, GroupTables& tables, std::uint32_t group);

  /// Its valid pages, if it is dead, or takes no copies and is in a group with more than it needs.
  LogRanking::Rank cost_as_victim(const MappedBlock& block);
  /// The same, for the choice among all groups.
  LogRanking::Rank rank_as_victim(const MappedBlock& block);
  /// The group's block with the least such cost, or null.
  MappedBlock* emptiest(std::uint32_t group);
  /// Compacts the victim. If that needs its group's page table, it reads the table instead, and the
  /// caller must choose again, since other threads have run meanwhile.
  void work_on(Task& task, GroupTables& tables, MappedBlock& victim);
  void compact(MappedBlock& victim);

  void migrate_from_version_1(Archive& archive);

  GroupDesign design_;
  std::uint32_t blocks_;  ///< That all groups together may own.
  OobMap pages_;
  std::vector<std::uint32_t> being_read_;  ///< Groups, once for each thread that reads the table.
  LogRanking& victims_ = logs_.add_ranking(
      LogKind::dedicated, [this](const MappedBlock& block) { return rank_as_victim(block); });
};

}  // namespace ssdtlm
