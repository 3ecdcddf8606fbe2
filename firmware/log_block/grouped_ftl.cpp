#include "firmware/log_block/grouped_ftl.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

GroupedFtl::GroupedFtl(FirmwareContext& context, const GroupDesign& design)
    : LogBlockFtl(context, {.group = design.logical_blocks, .log_maps_in_ram = false}),
      design_(design),
      blocks_(data_blocks_ + logs_.capacity()),
      pages_(context, order_, runner_, data_blocks_, design.directory_in_flash) {}

void GroupedFtl::read(Task& task, std::span<Piece> pieces) {
  OobMap::Hold hold(pages_);
  for (const Piece& piece : pieces) pages_.look_up(task, hold, raw(piece.unit));
  LogBlockFtl::read(task, pieces);
}

void GroupedFtl::write(Task& task, std::span<Piece> pieces) {
  OobMap::Hold hold(pages_);
  for (const Piece& piece : pieces) pages_.look_up(task, hold, raw(piece.unit));
  LogBlockFtl::write(task, pieces);
}

void GroupedFtl::store(Task& task, std::span<PageWrite> writes) {
  GroupTables tables{OobMap::Hold(pages_)};
  for (PageWrite& write : writes) {
    make_room(task, tables, group_of(write.slot.spare.address));
    update(write);
  }
  carry_out(task, writes.size());
}

void GroupedFtl::update(PageWrite& write) {
  MappedBlock& open = *open_block(group_of(write.slot.spare.address), design_.separates_cold);
  pages_.write(open, std::move(write.slot));
}

void GroupedFtl::trim(Task& task, LogicalUnit first, std::uint32_t units) {
  const std::uint32_t end = raw(first) + units;
  for (UnitRange part{raw(first)}; part.begin < end; part.begin = part.end) {
    const UnitRange root = pages_.root_around(part.begin);
    const bool whole_root = root.begin == part.begin && root.end <= end;
    part.end = whole_root ? root.end : std::min(end, pages_.piece_around(part.begin).end);
    GroupTables tables{OobMap::Hold(pages_)};
    bool mapped = false;
    for (std::uint32_t unit = part.begin; unit < part.end; ++unit) {
      pages_.look_up(task, tables.hold, unit);
      mapped |= pages_.locate(unit).has_value();
    }
    if (whole_root) {
      pages_.unmap_root(part);
    } else if (mapped) {
      pages_.unmap(make_room(task, tables, group_of(part.begin)), part);
    }
    carry_out(task, part.end - part.begin);
  }
}

std::uint32_t GroupedFtl::group_of(std::uint32_t unit) const {
  const std::uint32_t block = unit / map_.block_pages();
  return block - block % design_.logical_blocks;
}

UnitRange GroupedFtl::units_of(std::uint32_t group) const {
  return {group * map_.block_pages(),
          std::min((group + design_.logical_blocks) * map_.block_pages(), context_.units)};
}

MappedBlock* GroupedFtl::open_block(std::uint32_t group, bool hot) {
  const auto& own = map_[group].own_logs;
  const auto open = std::find_if(own.rbegin(), own.rend(), [hot](const MappedBlock* block) {
    return block->hot == hot && !block->full();
  });
  return open == own.rend() ? nullptr : *open;
}

MappedBlock& GroupedFtl::make_room(Task& task, GroupTables& tables, std::uint32_t group) {
  const auto& own = map_[group].own_logs;
  const bool hot = design_.separates_cold;
  while (open_block(group, hot) == nullptr) {
    if (own.size() >= std::uint64_t{design_.logical_blocks} + design_.most_extra_blocks) {
      work_on(task, tables, *emptiest(group));
    } else if (logs_.size() < blocks_) {
      logs_.open_for(group).hot = hot;
    } else {
      // Room in another group's open block is of no use here: that group must give up a block.
      const std::uint32_t other = logs_.best(victims_)->owner;
      while (logs_.size() == blocks_ && open_block(group, hot) == nullptr) {
        MappedBlock* victim = emptiest(other);
        if (victim == nullptr) break;
        work_on(task, tables, *victim);
      }
    }
  }
  return *open_block(group, hot);
}

LogRanking::Rank GroupedFtl::cost_as_victim(const MappedBlock& block) {
  const bool group_has_extra = map_[block.owner].own_logs.size() > design_.logical_blocks;
  return rank_if(block.valid == 0 || ((block.full() || block.hot) && group_has_extra), block.valid);
}

LogRanking::Rank GroupedFtl::rank_as_victim(const MappedBlock& block) {
  // A group that another thread is about to compact comes last, or all would wait for the same one.
  const bool taken = std::ranges::find(being_read_, block.owner) != being_read_.end();
  const LogRanking::Rank cost = cost_as_victim(block);
  return cost && taken ? *cost + block.pages() + 1 : cost;
}

MappedBlock* GroupedFtl::emptiest(std::uint32_t group) {
  const auto& own = map_[group].own_logs;
  logs_.examined += own.size();
  const auto least = std::ranges::min_element(own, {}, [this](const MappedBlock* block) {
    return cost_as_victim(*block).value_or(MappedBlock::none);
  });
  return least != own.end() && cost_as_victim(**least) ? *least : nullptr;
}

void GroupedFtl::work_on(Task& task, GroupTables& tables, MappedBlock& victim) {
  const std::uint32_t group = victim.owner;
  if (victim.valid == 0 || std::ranges::find(tables.groups, group) != tables.groups.end())
    return compact(victim);
  being_read_.push_back(group);
  runner_.run(task, order_.take_plan());  // Or the next thread to run would take it for its own.
  charge_whole(task, Stage::space_wait, [&] { pages_.load(task, tables.hold, units_of(group)); });
  tables.groups.push_back(group);
  being_read_.erase(std::ranges::find(being_read_, group));
  for (MappedBlock* block : map_[group].own_logs) block->note_change();
}

void GroupedFtl::compact(MappedBlock& victim) {
  const std::uint32_t group = victim.owner;
  OobMap::Moved moved;
  if (victim.valid != 0) {
    moved = pages_.evacuate(victim, units_of(group), [&]() -> MappedBlock& {
      MappedBlock* open = open_block(group, false);
      return open != nullptr ? *open : logs_.open_for(group);
    });
  }
  merges_.count_evacuation(moved.logical_blocks, moved.copies);
  logs_.release(victim);
}

void GroupedFtl::persist(Archive& archive) {
  LogBlockFtl::persist(archive);
  if (archive.section("grouped", 2) == 1) return migrate_from_version_1(archive);
  pages_.persist(archive, logs_.dedicated());
}

/// Version 1 has the page map in the BlockMap, the order of the programs, and no map in the dies.
void GroupedFtl::migrate_from_version_1(Archive& archive) {
  AddressTable<std::uint64_t> programmed_at(context_.units);
  std::uint64_t programs = 0;
  archive.table(programmed_at);
  archive(programs);
  for (std::uint32_t block = 0; block < divide_up(context_.units, map_.block_pages()); ++block) {
    std::vector<std::uint32_t> units;
    map_.for_each_live(block, [&](std::uint32_t offset, BlockPage /*page*/) {
      units.push_back(block * map_.block_pages() + offset);
    });
    std::ranges::sort(units, {}, [&](std::uint32_t unit) { return programmed_at.get(unit); });
    OobMap::Hold hold(pages_);
    for (const std::uint32_t unit : units) {
      const BlockPage page = map_.locate(unit);
      map_.discard(unit);
      --page.block->outdated;
      archive.amend_oob(good_blocks_.address(page.in_flash()), pages_.adopt(hold, unit, page));
    }
  }
}

}  // namespace ssdtlm
