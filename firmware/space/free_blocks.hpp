#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "firmware/core/gauge.hpp"
#include "firmware/space/gc/victim_policy.hpp"
#include "firmware/space/slc_cache.hpp"
#include "firmware/space/slot_numbers.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

class Refresher;
class SavedBlockTable;
class StripeLayout;

/// What the planes of a drive have in common.
struct PoolCommons {
  /// `for_map` blocks of each plane are for translation pages.
  PoolCommons(FirmwareContext& context, std::uint32_t for_map);

  /// Free blocks that only garbage collection may take: it needs one to free one.
  static constexpr std::int32_t reserved_blocks = 1;

  const Geometry& geometry;
  std::uint32_t map_blocks;
  std::uint32_t factory_bad;  ///< Blocks of each plane, at most.
  std::uint32_t stand_ins;    ///< Free blocks that each plane holds back for those that may fail.
  bool dynamic_levelling;
  const Superblocks* superblocks;
  PlacementHandles* handles;  ///< If not null, they are the host streams of the data.
  std::uint32_t persistent_handles;
  SlcCacheSize cache;
  /// The host may take the last free block once the collector has opened the one that it needs.
  bool frees_reserve_early = false;
  bool copies_to_current =
      false;  ///< The collector shares the open block of the first host stream.
  Gauge free_blocks;
  Gauge retired_blocks;
  SlotNumbers numbers{geometry};
  Refresher* refresher = nullptr;
  bool has_computed_blocks = false;

  // Only on a drive that prepares for recovery.
  std::optional<SpareField> erase_count;  ///< Of the block into which a slot came over the bus.
  SavedBlockTable* saved_table = nullptr;
};

/// The share of every plane that holds data, or that holds translation pages. It is a number of
/// blocks, not a place: both take from one list of free blocks, so they wear alike.
struct Region {
  static Region for_data(const PoolCommons& commons, std::uint32_t host_streams);
  static Region for_map(const PoolCommons& commons);
  /// The pages of a block of the map. A one-shot program would pad each to a program unit, so on
  /// such a drive those blocks are in SLC mode.
  static std::uint32_t map_block_pages(const FirmwareContext& context);

  /// The open blocks that it can have beside the collector's usual one.
  [[nodiscard]] std::uint32_t open_blocks() const { return host_streams + isolated_streams; }
  /// The most valid slots with which a plane can still make room for the host.
  [[nodiscard]] std::uint64_t most_valid_slots(const Geometry& geometry) const;
  /// What the names of its counters and signals begin with.
  [[nodiscard]] std::string prefix() const { return of_map ? "map." : ""; }

  std::uint32_t blocks;  ///< Good ones, without the stand-ins.
  std::uint32_t host_streams;
  /// So many of the last of those each have a further stream, for the copies of their data.
  std::uint32_t isolated_streams = 0;
  bool of_map;
  std::uint32_t block_pages;
  bool slc = false;
  std::uint32_t program_unit = 1;       ///< Pages, at most.
  const StripeLayout* units = nullptr;  ///< Only if some have more than one.
  SlcCacheSize cache;
};

/// The erased blocks of one plane. It enters a block in the table when that is first used.
class FreeBlocks {
 public:
  FreeBlocks(FirmwareContext& context, PoolCommons& commons, PlaneId plane);

  BlockTable& table() { return blocks_; }

  /// Dynamic wear levelling gives cold data the most worn block, and other data the least worn.
  /// Without it the block that has been free longest is taken.
  ///
  /// The map leaves the unused blocks to the data, whose stripe would otherwise meet different
  /// block numbers in different planes.
  std::uint32_t take(bool for_cold_data, bool for_map);
  /// The block has just been erased.
  void put(std::uint32_t block);
  void mark_bad(std::uint32_t block);
  /// Of the plane's good blocks, free or not.
  std::uint32_t most_erases();
  /// After a power cut: the blocks below `used` have been used before, and `blocks`, which are
  /// among them and in ascending order, are not free.
  void withdraw(std::uint32_t used, const std::vector<std::uint32_t>& blocks);

  /// For a computed state, before any block is taken: all have been used, `erases()` times each.
  void wear(const std::function<std::uint32_t()>& erases);

  [[nodiscard]] std::uint32_t size() const {
    return unused_ + static_cast<std::uint32_t>(erased_.size());
  }

  void persist(Archive& archive);

 private:
  /// The erases of a free block, and its place in the queue, counted from the first ever taken.
  using WearAndPlace = std::pair<std::uint32_t, std::uint64_t>;

  std::uint32_t take_unused();
  /// Of equally worn ones it takes the first in the queue, whose front then fills the gap.
  std::uint32_t take_by_wear(bool most_worn);

  PoolCommons& commons_;
  BlockTable blocks_;
  const std::vector<std::uint32_t>& factory_bad_;
  std::uint32_t unused_;
  Fifo<std::uint32_t> erased_;

  // These spare the simulator scans of the plane. Each is made when it is first needed.
  std::optional<std::set<WearAndPlace>> by_wear_;
  std::uint64_t front_place_ = 0;
  std::optional<std::uint32_t> most_erases_;
};

}  // namespace ssdtlm
