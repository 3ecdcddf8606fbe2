#include "firmware/log_block/grouped_ftl.hpp"

#include <algorithm>

namespace ssdtlm {
namespace {

const CountSetting spare_map_entries{
    {.key = "log.piece_entries",
     .initial = "16",
     .min = "1",
     .max = "1024",
     .description = "`superblock` and `mnftl`: the page table entries that one spare area holds."}};
const CountSetting spare_map_cache{
    {.key = "log.cached_pieces",
     .initial = "16",
     .min = "1",
     .max = "4096",
     .description = "`superblock` and `mnftl`: the pieces of page table that RAM caches."}};

}  // namespace

GroupedFtl::GroupedFtl(FirmwareContext& context, const GroupDesign& design)
    : LogBlockFtl(context, {.group = design.logical_blocks, .log_maps_in_ram = false}),
      design_(design),
      blocks_(data_blocks_ + logs_.capacity()),
      piece_entries_(std::min(context.settings.get32(spare_map_entries), map_.block_pages())),
      cache_size_(context.settings.get32(spare_map_cache)),
      programmed_at_(context.units),
      uses_(context.statistics.counter("map.piece_uses", "Entries sought in the cached pieces.")),
      hits_(context.statistics.counter("map.piece_hits", "Those that were found there.")) {
  const std::uint64_t directory = divide_up(map_.block_pages(), piece_entries_);
  const std::uint64_t cached = piece_entries_ + (design.directory_in_flash ? directory : 0);
  const std::uint64_t pointers = data_blocks_ * (design.directory_in_flash ? 1 : directory);
  context.claim_ram((pointers + cache_size_ * cached) * sizeof(std::uint32_t));
  context.statistics.derived("map.hit_ratio", "Their share.",
                             [this](Time) { return Statistics::ratio(hits_, uses_); });
}

MappedBlock* GroupedFtl::open_block(std::uint32_t group, bool hot) {
  const auto& own = map_[group].own_logs;
  const auto open = std::find_if(own.rbegin(), own.rend(), [hot](const MappedBlock* block) {
    return block->hot == hot && !block->full();
  });
  return open == own.rend() ? nullptr : *open;
}

LogRanking::Rank GroupedFtl::cost_as_victim(const MappedBlock& block) {
  const bool group_has_extra = map_[block.owner].own_logs.size() > design_.logical_blocks;
  return rank_if(block.valid == 0 || ((block.full() || block.hot) && group_has_extra), block.valid);
}

MappedBlock& GroupedFtl::emptiest(std::uint32_t group) {
  const auto& own = map_[group].own_logs;
  logs_.examined += own.size();
  return *std::ranges::min(own, {}, [this](const MappedBlock* block) {
    return cost_as_victim(*block).value_or(MappedBlock::none);
  });
}

void GroupedFtl::compact(MappedBlock& victim) {
  for (const std::uint32_t unit : victim.units) {
    if (unit != MappedBlock::none) programmed_at_.at(unit) = ++programs_;
  }
  merges_.evacuate(victim, [this, group = victim.owner]() -> MappedBlock& {
    MappedBlock* open = open_block(group, false);
    return open != nullptr ? *open : logs_.open_for(group);
  });
}

void GroupedFtl::update(PageWrite& write) {
  const std::uint32_t group = write.block - write.block % design_.logical_blocks;
  const auto& own = map_[group].own_logs;
  const bool hot = design_.separates_cold;
  while (open_block(group, hot) == nullptr) {
    if (own.size() >= std::uint64_t{design_.logical_blocks} + design_.most_extra_blocks) {
      compact(emptiest(group));
    } else if (logs_.size() < blocks_) {
      logs_.open_for(group).hot = hot;
    } else {
      // Room in another group's open block is of no use here: that group must give up a block.
      const std::uint32_t other = logs_.best(victims_)->owner;
      while (logs_.size() == blocks_ && open_block(group, hot) == nullptr) compact(emptiest(other));
    }
  }
  MappedBlock* open = open_block(group, hot);
  programmed_at_.at(write.slot.spare.address) = ++programs_;
  map_.write({open, open->top}, std::move(write.slot));
}

BlockPage GroupedFtl::newest_page(std::uint32_t first, std::uint32_t count) {
  BlockPage newest;
  std::uint64_t latest = 0;
  for (std::uint32_t unit = first; unit - first < count && unit < context_.units; ++unit) {
    const BlockPage at = map_.locate(unit);
    if (at.block == nullptr || programmed_at_.get(unit) < latest) continue;
    latest = programmed_at_.get(unit);
    newest = at;
  }
  return newest;
}

void GroupedFtl::read_spare_area(Task& task, BlockPage page) {
  // A page that is still to be programmed has its spare area in RAM.
  if (page.block == nullptr || !order_.at_rest(page.in_flash())) return;
  PageRead read{page.in_flash(), 0, 1};
  runner_.read(task, Cause::map, {&read, 1});
}

void GroupedFtl::load_piece(Task& task, std::uint32_t unit) {
  const std::uint32_t offset = unit % map_.block_pages();
  const std::uint32_t first = unit - offset % piece_entries_;
  ++uses_;
  if (std::ranges::find(cached_, first) != cached_.end()) {
    ++hits_;
  } else {
    charge_whole(task, Stage::map_miss, [&] {
      const std::uint32_t entries =
          std::min(piece_entries_, map_.block_pages() - first % map_.block_pages());
      if (design_.directory_in_flash) {
        const BlockPage directory = newest_page(unit - offset, map_.block_pages());
        const bool has_piece_too =
            directory.block == nullptr || directory.block->units[directory.page] - first < entries;
        read_spare_area(task, directory);
        if (has_piece_too) return;
      }
      read_spare_area(task, newest_page(first, entries));
    });
  }
  std::erase(cached_, first);
  if (cached_.size() == cache_size_) cached_.pop_back();
  cached_.insert(cached_.begin(), first);
}

void GroupedFtl::read(Task& task, std::span<Piece> pieces) {
  for (const Piece& piece : pieces) load_piece(task, raw(piece.unit));
  LogBlockFtl::read(task, pieces);
}

void GroupedFtl::write(Task& task, std::span<Piece> pieces) {
  for (const Piece& piece : pieces) load_piece(task, raw(piece.unit));
  LogBlockFtl::write(task, pieces);
}

void GroupedFtl::trim(Task& task, LogicalUnit first, std::uint32_t units) {
  for (std::uint32_t unit = raw(first); unit < raw(first) + units; ++unit) load_piece(task, unit);
  LogBlockFtl::trim(task, first, units);
}

void GroupedFtl::persist(Archive& archive) {
  LogBlockFtl::persist(archive);
  archive.section("grouped");
  archive.table(programmed_at_);
  archive(programs_);
}

}  // namespace ssdtlm
