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

  /// Makes one pool of the spare of the map and of the data, as DFTL's Algorithm 2 has it. A region
  /// that is short takes a free block from the other, or has it collect a victim if that is cheaper
  /// than its own. The data's collector waits for that block. The map's must not, since collecting
  /// data writes the map, so it collects its own victim too.
  void share_with(GarbageCollector& data) {
    partner_ = &data;
    data.partner_ = this;
  }

  /// Whether it collects for its partner. Data must stay where it is until recovery has mended the
  /// map.
  void serve_partner(bool serves) { serves_partner_ = serves; }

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
  /// A block that is being freed for the partner.
  struct Debt {
    bool open = false;
    Task* waiter = nullptr;
  };

  static bool short_of(const PlanePool& pool, std::int32_t free_blocks) {
    return pool.free_blocks() < free_blocks && pool.can_gain();
  }
  void start(PlanePool& pool);
  [[nodiscard]] std::int32_t wanted_free_blocks() const;
  void work(Task& task, PlanePool& pool);
  std::uint32_t search(Task& task, PlanePool& pool);
  void make_room(Task& task, PlanePool& pool);
  void collect(Task& task, PlanePool& pool, std::uint32_t victim);
  /// Gives the partner a block, if it has one more than it wants.
  bool lend(PlaneId plane);
  /// Begins to free a block for the partner, if it has a victim with fewer than `valid` slots. The
  /// partner's thread pays for the search.
  bool underbid(Task& task, PlaneId plane, std::uint32_t valid);
  void end_debt(PlaneId plane);
  void level_wear(Task& task, PlanePool& pool);
  /// Moves the victim's valid slots away, and erases or retires it. Returns how many it moved.
  std::size_t reclaim(Task& task, PlanePool& pool, std::uint32_t victim, Cause cause);

  FirmwareContext& context_;
  std::vector<PlanePool>& pools_;
  SlotIo& io_;
  SlotOwner& owner_;
  GarbageCollector* partner_ = nullptr;
  bool serves_partner_ = true;
  SlotOwner* records_ = nullptr;
  std::function<void(PlaneId)> on_progress_;
  BlockMover mover_;
  Cause cause_;
  std::int32_t start_free_;
  std::int32_t stop_free_;
  std::int32_t idle_free_;
  std::uint32_t wear_gap_;  ///< Zero if static wear levelling is off.
  std::vector<bool> at_work_;
  std::vector<Debt> debts_;  ///< By plane.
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
