#include "firmware/log_block/merge_engine.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace ssdtlm {

MergeEngine::MergeEngine(FirmwareContext& context, BlockMap& map, LogPool& logs)
    : map_(map),
      logs_(logs),
      victims_(context.statistics.counter("log.victims", "Logs that were reclaimed for room.")),
      associates_(context.statistics.counter(
          "log.associativity.sum",
          "Logical blocks with valid pages in a victim, over all victims.")),
      most_associates_(
          context.statistics.counter("log.associativity.max", "The most in any one victim.")),
      spared_(context.statistics.counter(
          "log.filter.blocks_spared", "Blocks whose pages left a victim instead of being merged.")),
      spared_copies_(context.statistics.counter("log.filter.copies", "The pages that so left.")),
      not_spared_(context.statistics.counter(
          "log.filter.merged_after_all", "Blocks to be spared whose pages no log could take.")) {
  Statistics& statistics = context.statistics;
  statistics.derived("log.associativity.mean", "The mean over the victims.",
                     [this](Time) { return Statistics::ratio(associates_, victims_); });
  std::size_t kind = 0;
  for (const std::string name : {"merges.switch", "merges.partial", "merges.full"}) {
    tallies_[kind++] = {&statistics.counter(name + ".count", "Merges of this kind."),
                        &statistics.counter(name + ".copies", "The pages that they copied.")};
  }
}

void MergeEngine::count(MergeKind kind, std::uint32_t copies) {
  ++*tallies_[raw(kind)].count;
  *tallies_[raw(kind)].copies += copies;
}

void MergeEngine::count_victim(std::size_t associates) {
  ++victims_;
  associates_ += associates;
  most_associates_ = std::max<std::uint64_t>(most_associates_, associates);
}

bool MergeEngine::can_complete(const MappedBlock& log, std::uint32_t block) {
  if (associativity(log) != 1 || (log.owner == MappedBlock::none && log.valid != log.pages()))
    return false;
  bool can = true;
  map_.for_each_live(block, [&](std::uint32_t offset, BlockPage place) {
    can = can && (place.block == &log ? place.page == offset : map_.writable(log, offset));
  });
  return can;
}

void MergeEngine::merge(std::uint32_t block) {
  LogicalBlock& logical = map_[block];
  const auto in_order = std::ranges::find_if(
      logical.shares, [&](const LogShare& share) { return can_complete(*share.log, block); });
  MappedBlock* target = nullptr;
  if (in_order != logical.shares.end()) {
    target = in_order->log;
    const std::uint32_t missing = logical.live - target->valid;
    count(missing == 0 ? MergeKind::switch_merge : MergeKind::partial, missing);
    logs_.close(*target);
  } else if (logical.live != 0) {
    target = &map_.allocate(BlockUse::full_merge);
    count(MergeKind::full, logical.live);
  }
  map_.for_each_live(block, [&](std::uint32_t offset, BlockPage place) {
    if (place.block != target) map_.copy(place, {target, offset});
  });
  if (reuses && logical.data != nullptr && reuses(*logical.data))
    logs_.reuse(*std::exchange(logical.data, nullptr));
  map_.set_data_block(block, target);
  while (!logical.own_logs.empty()) logs_.release(*logical.own_logs.front());
}

void MergeEngine::switch_if_complete(MappedBlock& log) {
  if (log.valid == log.pages() && can_complete(log, log.associates.front()))
    merge(log.associates.front());
}

void MergeEngine::reclaim(MappedBlock& log) {
  count_victim(associativity(log));
  if (log.owner != MappedBlock::none) {
    merge(log.owner);
    return;
  }
  while (!log.associates.empty()) merge(log.associates.front());
  if (log.is_log) logs_.release(log);  // Else it has become a data block.
}

MappedBlock* MergeEngine::least_used_log_of(std::uint32_t block, std::uint32_t pages,
                                            const MappedBlock& victim) {
  MappedBlock* host = nullptr;
  for (const LogShare& share : map_[block].shares) {
    MappedBlock& log = *share.log;
    if (log.owner != MappedBlock::none || log.opened <= victim.opened) continue;
    if (map_.has_room(log, pages) && (host == nullptr || log.top < host->top)) host = &log;
  }
  return host;
}

template <class Leaves>
void MergeEngine::move_spared(MappedBlock& victim, MappedBlock& host, Leaves leaves) {
  const std::size_t blocks = associativity(victim);
  for (std::uint32_t page = 0; page < victim.top; ++page) {
    const std::uint32_t unit = victim.units[page];
    if (unit == MappedBlock::none || !leaves(unit / map_.block_pages())) continue;
    map_.copy({&victim, page}, {&host, host.top});
    ++spared_copies_;
  }
  spared_ += blocks - associativity(victim);
}

MappedBlock& MergeEngine::reclaim_sparing(std::span<MappedBlock* const> victims,
                                          std::size_t most_blocks, std::uint32_t most_pages,
                                          const std::function<bool(const LogicalBlock&)>& spare) {
  Scratch<MappedBlock*> not_empty;
  for (MappedBlock* log : victims) {
    count_victim(associativity(*log));
    for (std::size_t kept = 0; kept < log->associates.size();) {
      const std::uint32_t block = log->associates[kept];
      const std::uint32_t pages = map_[block].pages_in(*log);
      if (!spare(map_[block])) {
        merge(block);
      } else if (most_blocks != 0 && pages <= most_pages) {
        most_pages -= pages;
        --most_blocks;
        ++kept;
      } else if (MappedBlock* host = least_used_log_of(block, pages, *victims.back())) {
        move_spared(*log, *host, [block](std::uint32_t other) { return other == block; });
      } else {
        ++not_spared_;
        merge(block);
      }
    }
    if (!log->associates.empty()) {
      not_empty.push_back(log);
    } else if (log->is_log) {  // Else it has become a data block.
      logs_.release(*log);
    }
  }
  // Only after the merges, whose virtual blocks would otherwise cost it its pages.
  MappedBlock& next = logs_.open_shared();
  for (MappedBlock* log : not_empty) {
    move_spared(*log, next, [](std::uint32_t) { return true; });
    logs_.release(*log);
  }
  return next;
}

void MergeEngine::count_evacuation(std::size_t associates, std::uint32_t copies) {
  count_victim(associates);
  count(copies == 0 ? MergeKind::switch_merge : MergeKind::partial, copies);
}

}  // namespace ssdtlm
