#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "firmware/log_block/log_pool.hpp"

namespace ssdtlm {

enum class MergeKind : std::uint8_t { switch_merge, partial, full };

/// Turns logs back into data blocks, by the cheapest kind of merge that their contents allow.
class MergeEngine {
 public:
  MergeEngine(FirmwareContext& context, BlockMap& map, LogPool& logs);

  /// Gathers all pages of a logical block in one data block, and releases its dedicated logs.
  void merge(std::uint32_t block);

  /// Switches a log that has just become a whole data block.
  void switch_if_complete(MappedBlock& log);

  /// Merges every logical block that has pages in the log, and releases it.
  void reclaim(MappedBlock& log);

  /// Reclaims shared logs and opens the next. The blocks for which `spare` holds are not merged.
  /// Their pages move on to the new log, up to `most_blocks` and `most_pages`,
  /// and after that to the least used log that has pages of theirs and room.
  MappedBlock& reclaim_sparing(std::span<MappedBlock* const> victims, std::size_t most_blocks,
                               std::uint32_t most_pages,
                               const std::function<bool(const LogicalBlock&)>& spare);

  /// Counts a victim whose valid pages, of so many logical blocks, a scheme has moved to other
  /// logs.
  void count_evacuation(std::size_t associates, std::uint32_t copies);

  /// If it is set, says whether a data block that has just been merged goes on as a shared log.
  std::function<bool(const MappedBlock&)> reuses;

 private:
  struct Tally {
    std::uint64_t* count;
    std::uint64_t* copies;
  };

  /// Whether the log can become the data block by taking the remaining pages above its own. A
  /// shared log does so only if it is a whole block already.
  bool can_complete(const MappedBlock& log, std::uint32_t block);
  /// A log newer than `victim` that has pages of the block, and room for so many more; or null.
  MappedBlock* least_used_log_of(std::uint32_t block, std::uint32_t pages,
                                 const MappedBlock& victim);
  /// Moves the victim's pages of those logical blocks for which `leaves` holds.
  template <class Leaves>
  void move_spared(MappedBlock& victim, MappedBlock& host, Leaves leaves);
  void count(MergeKind kind, std::uint32_t copies);
  void count_victim(std::size_t associates);

  BlockMap& map_;
  LogPool& logs_;
  std::array<Tally, 3> tallies_{};
  std::uint64_t& victims_;
  std::uint64_t& associates_;
  std::uint64_t& most_associates_;
  std::uint64_t& spared_;
  std::uint64_t& spared_copies_;
  std::uint64_t& not_spared_;
};

}  // namespace ssdtlm
