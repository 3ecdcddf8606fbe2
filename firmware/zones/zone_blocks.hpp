#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "firmware/core/gauge.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "firmware/hal/turnstile.hpp"
#include "firmware/zones/zone_plan.hpp"

namespace ssdtlm {

/// The superblocks of the zones and their journal: which are free, and how worn. One is erased only
/// when it is taken again, so its first page keeps its erase count through a power cut.
class ZoneBlocks {
 public:
  static constexpr std::uint32_t no_zone = ~0U;

  struct Block {
    std::uint32_t erases = 0;
    std::uint32_t zone = no_zone;  ///< That has it.
    std::uint32_t readers = 0;
    bool erased = true;
  };

  ZoneBlocks(FirmwareContext& context, const ZonePlan& plan);

  Block& operator[](PageAddress block) { return blocks_[index_of(block)]; }
  [[nodiscard]] std::vector<PageAddress> all() const;

  /// The sets take turns at new zones.
  PlaneId next_set() { return PlaneId{turn_++ % static_cast<std::uint32_t>(free_.size())}; }
  /// Returns an erased superblock, of that set if it has a free one. Under `wear.dynamic` it is the
  /// least worn; for the cause `wear` the most worn.
  PageAddress take(Task& task, Cause cause, PlaneId set);
  /// The same on a new drive, where nothing has to be erased or waited for.
  PageAddress take_free(PlaneId set, bool most_worn = false);
  /// Nothing of it is needed any more, even after a power cut.
  void release(PageAddress block);
  void erase(Task& task, Cause cause, PageAddress block);
  /// For recovery: only those for which `is_free` holds stay free.
  void keep_free(const std::function<bool(PageAddress)>& is_free);

  /// A superblock is not erased between these two.
  void begin_read(PageAddress block) { ++(*this)[block].readers; }
  void end_read(PageAddress block);

  /// Copies so many first pages, which are whole program units, to an erased superblock.
  void copy(Task& task, Cause cause, PageAddress from, PageAddress to, std::uint32_t pages);

  /// The address must be one of its superblocks.
  void persist(Archive& archive, PageAddress& block) const;
  void persist(Archive& archive);

 private:
  [[nodiscard]] std::size_t index_of(PageAddress block) const {
    return std::size_t{block.block - plan_.first_block} * free_.size() + raw(block.plane);
  }

  FirmwareContext& context_;
  const ZonePlan& plan_;
  bool by_wear_;
  std::vector<Block> blocks_;
  std::vector<std::deque<std::uint32_t>> free_;  ///< By set, in the order of their release.
  Gauge free_count_;
  std::uint32_t turn_ = 0;
  Turnstile takers_;
  std::vector<Task*> erasers_;  ///< They wait for readers.
  Cost flash_op_;
  Cost copy_op_;
  Cost search_;
};

}  // namespace ssdtlm
