#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "firmware/space/block_mover.hpp"

namespace ssdtlm {

/// Whoever keeps the map.
class SlotOwner {
 public:
  virtual ~SlotOwner() = default;

  /// Takes all copies of one victim. For each it invalidates one slot: `from` if the map still led
  /// there and now leads to `to`; `to` if the host has written or trimmed the unit meanwhile.
  virtual void relocate(Task& task, std::span<const Move> moves) = 0;

  /// Follows the `placed` calls of some programs, before any wait for more room. It may block.
  virtual void commit(Task& /*task*/) {}

  /// A power of two. An aligned run of up to so many valid slots is copied to an aligned run.
  [[nodiscard]] virtual std::uint32_t slots_kept_together() const { return 1; }
};

/// Empties blocks beside the host's work, with a thread for each plane that needs it: to free them,
/// to level wear, or because they have failed. Valid slots stay in their plane.
class GarbageCollector {
 public:
  /// `on_progress` is called when a plane has gained a block, and when its thread ends.
  GarbageCollector(FirmwareContext& context, const Region& region, std::vector<PlanePool>& pools,
                   SlotIo& io, SlotOwner& owner, std::function<void(PlaneId)> on_progress);

  /// The copies of slots of the kind `record` go there, and not to the owner.
  void hand_records_to(SlotOwner& store) { records_ = &store; }

  /// Starts the plane's thread if there is need.
  void check(PlanePool& pool) {
    if (short_of(pool, start_free_) || pool.has_failed_block()) start(pool);
  }

  [[nodiscard]] bool at_work(PlaneId plane) const { return at_work_[raw(plane)]; }
  /// The copies made so far of the plane's current or last victim.
  [[nodiscard]] std::span<const Move> last_moves(PlaneId plane) const {
    return mover_.last_moves(plane);
  }

  void persist(Archive& archive) { archive(mover_); }

 private:
  static bool short_of(const PlanePool& pool, std::int32_t free_blocks) {
    return pool.free_blocks() < free_blocks && pool.can_gain();
  }
  void start(PlanePool& pool);
  [[nodiscard]] std::int32_t wanted_free_blocks() const;
  void work(Task& task, PlanePool& pool);
  void collect(Task& task, PlanePool& pool);
  void level_wear(Task& task, PlanePool& pool);
  /// Moves the victim's valid slots away, and erases or retires it. Returns how many it moved.
  std::size_t reclaim(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause);

  FirmwareContext& context_;
  SlotIo& io_;
  SlotOwner& owner_;
  SlotOwner* records_ = nullptr;
  std::function<void(PlaneId)> on_progress_;
  BlockMover mover_;
  Cause cause_;
  std::int32_t start_free_;
  std::int32_t stop_free_;
  std::int32_t idle_free_;
  std::uint32_t wear_gap_;  ///< Zero if static wear levelling is off.
  std::vector<bool> at_work_;
  Cost victim_search_;
  Gauge collecting_;
  Gauge levelling_;
  std::uint64_t& victims_;
  std::uint64_t& idle_victims_;
  std::uint64_t& slots_moved_;
  std::uint64_t& switch_merges_;
  std::uint64_t& partial_merges_;
  std::uint64_t& examined_;
  std::uint64_t& blocks_levelled_;
  std::uint64_t& blocks_retired_;
};

}  // namespace ssdtlm
