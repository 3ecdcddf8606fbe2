#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "firmware/space/evacuation.hpp"
#include "firmware/space/victim_eraser.hpp"

namespace ssdtlm {

/// Decides which blocks are emptied beside the host's work, with a thread for each plane that needs
/// it: to free them, to fold the SLC cache, to level wear, to refresh them, or because they have
/// failed. Valid slots stay in their plane or, with superblocks, in their set of dies.
class GarbageCollector {
 public:
  /// `on_progress` is called when writes that wait for a plane may be able to go on.
  GarbageCollector(FirmwareContext& context, const Region& region, SlotIo& io, SlotOwner& owner,
                   std::function<void(PlaneId)> on_progress);

  /// For each plane in turn, while it is built.
  void add_plane(PlanePool& pool);

  /// The copies of slots of the kind `record` go there, and not to the owner.
  void hand_records_to(SlotOwner& store) { client_.records = &store; }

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

  /// Sets the plane's threads to work if there is need.
  void check(PlanePool& pool);
  /// The same, if only a slot has turned stale since the last check.
  void check_for_gain(PlanePool& pool) {
    if (Plane& plane = *planes_[raw(pool.plane())]; plane.lacks_victim && pool.can_gain())
      start(plane);
  }

  /// Whether the plane will get room without further writes.
  [[nodiscard]] bool at_work(PlaneId plane) const;
  /// The blocks that have got copies of the plane's current or last victims.
  [[nodiscard]] std::vector<std::uint32_t> targets(PlaneId plane) const;

  /// The free pages with which it leaves a plane alone under steady writes.
  struct Level {
    std::int64_t least;
    std::int64_t most;
    bool paced;  ///< It then begins a victim just below the least, and the open blocks count.
  };
  /// With victims that free `gain` pages.
  [[nodiscard]] Level steady_level(double gain) const;
  /// The plane has been given a computed state, in which they do.
  void start_from_computed(PlaneId plane, double gain);
  /// Zero if static wear levelling is off.
  [[nodiscard]] std::uint32_t wear_gap() const { return wear_gap_; }

  /// Whether it may rest in the middle of a victim, which a snapshot must then hold.
  [[nodiscard]] bool can_rest() const { return can_rest_; }
  void persist(Archive& archive);

 private:
  /// A block that is being freed for the partner.
  struct Debt {
    bool open = false;
    Task* waiter = nullptr;
  };
  struct Plane {
    Plane(GarbageCollector& collector, PlanePool& its_pool);

    PlanePool& pool;
    std::unique_ptr<GcPace> pace;
    std::unique_ptr<Evacuation> evacuation;
    std::unique_ptr<Evacuation> previous;  ///< Null where victims cannot overlap.
    Task* successor = nullptr;             ///< It waits for that one to end.
    bool running = false;
    bool lacks_victim = false;  ///< It wants one, and none would gain a page.
    bool upkeep_due = false;    ///< A victim has made room, so one that makes none may follow.
    double usual_gain = 0;
    Debt debt;
  };

  [[nodiscard]] FreeSpace free_space(const Plane& plane, bool collecting) const;
  [[nodiscard]] bool short_of_space(const Plane& plane, const FreeSpace& space) const;
  [[nodiscard]] bool fold_is_due(const PlanePool& pool) const;
  [[nodiscard]] bool idle_work_is_due(const PlanePool& pool) const;
  void note_lack_of_victim(Plane& plane) const;
  void start(Plane& plane);
  void work(Task& task, Plane& plane);
  /// Begins a victim, or gets room otherwise. False if there is nothing to do.
  bool choose(Task& task, Plane& plane);
  std::uint32_t search(Task& task, PlanePool& pool);
  void make_room(Task& task, Plane& plane);
  void collect(Plane& plane, std::uint32_t victim);
  void fold(Plane& plane);
  void close_open_block(Task& task, PlanePool& pool, Stream stream);
  bool level_wear(Task& task, Plane& plane);
  void begin(Plane& plane, Evacuation::Victim victim);
  void overlap(Plane& plane);
  void finish(Task& task, Plane& plane, Evacuation& evacuation);
  Gauge* gauge_for(Cause cause);

  /// Gives the partner a block, if it has one more than it wants.
  bool lend(PlaneId plane);
  /// Begins to free a block for the partner, if it has a victim with fewer than `valid` slots. The
  /// partner's thread pays for the search.
  bool underbid(Task& task, PlaneId plane, std::uint32_t valid);
  static void end_debt(Plane& plane);

  FirmwareContext& context_;
  const Region& region_;
  SlotIo& io_;
  Evacuation::Client client_;
  VictimEraser eraser_;
  std::vector<std::unique_ptr<Plane>> planes_;
  GarbageCollector* partner_ = nullptr;
  bool serves_partner_ = true;
  Cause cause_;
  bool can_rest_;
  std::int32_t threshold_;
  std::int32_t idle_free_;
  std::uint32_t wear_gap_;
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
  std::uint64_t* blocks_folded_ = nullptr;
};

/// Whether `gc.pace` lets the host's writes wait for the collector's progress.
bool gc_is_paced(const Settings& settings);

}  // namespace ssdtlm
