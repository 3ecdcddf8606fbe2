#pragma once

#include <array>
#include <cstdint>
#include <functional>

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

  /// Reclaims a shared log and opens the next. The blocks for which `spare` holds are not merged:
  /// their pages move on to the new log, as long as they are no more than `most_blocks` and leave
  /// half of it free.
  MappedBlock& reclaim_sparing(MappedBlock& log, std::size_t most_blocks,
                               const std::function<bool(const LogicalBlock&)>& spare);

  /// Counts a victim whose valid pages, of so many logical blocks, a scheme has moved to other
  /// logs.
  void count_evacuation(std::size_t associates, std::uint32_t copies);

 private:
  struct Tally {
    std::uint64_t* count;
    std::uint64_t* copies;
  };

  /// Whether the log can become the data block by taking the remaining pages above its own. A
  /// shared log does so only if it is a whole block already.
  bool can_complete(const MappedBlock& log, std::uint32_t block);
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
