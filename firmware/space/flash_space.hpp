#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "firmware/hal/turnstile.hpp"
#include "firmware/space/append_barrier.hpp"
#include "firmware/space/block_supply.hpp"
#include "firmware/space/garbage_collector.hpp"
#include "firmware/space/plane_chooser.hpp"
#include "firmware/space/unit_padder.hpp"

namespace ssdtlm {

class RecordStore;
class RecoveryScan;
class StatePlanner;

/// The records that the owner of a space keeps for recovery; see RecordStore.
struct RecordPlan {
  std::uint32_t first_address;  ///< Above all that its data has in the spare areas.
  std::uint32_t count;
  bool block_table = true;  ///< The space adds the records of its own.
};

/// The flash as a page-mapped scheme sees it: append slots anywhere, read them, declare them stale.
/// It stripes the writes, holds them back while space is short, collects the garbage, and hides bad
/// blocks.
class FlashSpace {
 public:
  /// Refuses a spare factor with which garbage collection could get stuck. It leaves `map_blocks`
  /// of each plane to a second space. With `records` it prepares for recovery.
  FlashSpace(FirmwareContext& context, SlotOwner& owner, std::uint32_t host_streams = 1,
             std::uint32_t map_blocks = 0, std::optional<RecordPlan> records = {});
  /// That second space, for translation pages.
  FlashSpace(FirmwareContext& context, SlotOwner& owner, FlashSpace& data);
  ~FlashSpace();

  /// Lets `follow_stripes` take effect.
  void allow(Numbering numbering) { numbering_ = numbering; }
  /// From now on consecutive writes get consecutive numbers, also under garbage collection: slots
  /// are numbered by stripe, and a write waits for the plane whose turn it is. Only while being
  /// built.
  void follow_stripes();
  [[nodiscard]] bool follows_stripes() const { return striped_; }
  /// The scheme's choice for `gc.copy_to`, in both spaces. Only while being built.
  void prefer_copying_to_current_block();
  /// The map's space may take blocks for up to so many slots from that of the data; see
  /// GarbageCollector::share_with. Only while being built.
  void borrow_from(FlashSpace& data, std::uint64_t slots);

  /// The most slots of its owner that may be valid at once. It is at least the exported units.
  [[nodiscard]] std::uint64_t most_valid_slots() const;

  void read(Task& task, Cause cause, std::span<SlotRead> reads) { io_.read(task, cause, reads); }

  /// Programs the slots, and calls `placed(spare, slot)` for each once it is in flash: in their
  /// order, unless a program fails. That call must enter the slot in the map without blocking.
  template <class Placed>
  void append(Task& task, Cause cause, std::span<Slot> slots, Placed placed,
              Stream stream = Stream::host, Spread spread = {}) {
    const AppendBarrier::UnderWay under_way(appends_);
    for (; !slots.empty(); cause = Cause::bad_block) {
      io_.prepare_programs(task, slots.size());
      std::size_t failed = 0;
      // What has been programmed is committed before waiting for more room, since the stale slots
      // that it leaves behind may be the only garbage there is.
      for (std::span<Slot> rest = slots; !rest.empty();) {
        FlashBatch batch(context_.hal, task);
        fill(task, batch, cause, stream, spread, rest);
        batch.run();
        io_.commit(batch, placed, [&](Slot& contents) { slots[failed++] = std::move(contents); });
        for (std::size_t index = 0; index < batch.size(); ++index) {
          collector_.check(pools_[raw(batch[index].address.plane)]);
        }
        owner_.commit(task);
      }
      slots = slots.first(failed);
    }
  }

  /// Has the collector rewrite that block, under the cause `refresh`.
  void rewrite(PageAddress block);

  void invalidate(SlotId slot);
  /// A hint that speeds up the simulator: that valid slot is about to be invalidated.
  void prefetch(SlotId slot) const;
  [[nodiscard]] bool valid(SlotId slot) const;

  /// Keeps the slot's block from being erased, until `unpin`.
  void pin(SlotId slot) { io_.begin_read(io_.numbers().locate(slot).page); }
  void unpin(SlotId slot);

  // For a computed state, in which it holds so many units, or translation pages.

  [[nodiscard]] bool can_compute(bool steady, std::uint32_t items) const;
  /// The space for data does this first, and `compute` last.
  void compute_wear(std::uint32_t items);
  /// Returns a number above which the sequence numbers of its writes must go on.
  std::uint64_t compute(std::uint32_t items);

  // For a space that prepares for recovery from a power cut.

  [[nodiscard]] RecordStore& records() const { return *records_; }
  [[nodiscard]] SpareField erase_count_field() const {
    return supply_->commons.erase_count.value();
  }
  /// Blocks until the appends that have begun have ended. One thread at a time.
  void wait_for_appends(Task& task) { appends_.wait(task); }
  /// Returns when the erase counts and bad blocks are safe from a cut.
  void save_block_table(Task& task);

  /// After a cut, once the data has been scanned: see SavedBlockTable::recover.
  void recover_block_table(Task& task, RecoveryScan& scan);
  /// Takes over its blocks and their newest slots. The space for data comes first.
  void adopt(Task& task, RecoveryScan& scan);
  /// Erases blocks without a valid slot where the cut has left the collector no block to copy to.
  void restore_reserve(Task& task);
  /// Lets the collector look at every plane.
  void resume();
  /// For each plane, the blocks that the data may have beside those that the scan found for the
  /// map.
  [[nodiscard]] std::vector<std::uint32_t> quotas(const RecoveryScan& scan) const;
  [[nodiscard]] const SlotNumbers& numbers() const { return io_.numbers(); }
  /// By plane and block: whether it is full, and the map has been told of every valid slot in it.
  [[nodiscard]] std::vector<bool> closed_blocks() const;
  [[nodiscard]] const BlockTable& blocks(PlaneId plane) const {
    return pools_[raw(plane)].blocks();
  }

  /// The space for data comes first.
  void persist(Archive& archive);

 private:
  /// Zero host streams stand for the map's region.
  FlashSpace(FirmwareContext& context, SlotOwner& owner, std::shared_ptr<BlockSupply> supply,
             std::uint32_t host_streams);
  void make_pools();
  void restore_loans();
  [[nodiscard]] StatePlanner planner(bool steady, std::uint32_t items) const;
  void balance_loans(const StatePlanner& own);
  void start_from_computed_state();
  void keep_records(RecordPlan plan);
  void serve(PlacementHandles& handles);
  /// The stream's next write to that plane begins a block.
  void close_open_block(Task& task, PlanePool& pool, Stream stream);
  void wake_writers(PlaneId plane);

  /// Waits for room, then adds programs for as many of the slots as there is room for.
  void fill(Task& task, FlashBatch& batch, Cause cause, Stream stream, Spread spread,
            std::span<Slot>& slots);
  /// The plane for the page that begins with that slot; null if it has to wait.
  PlanePool* find_room(Stream stream, Spread spread, const Slot& first);
  /// So many of the first slots can share a page.
  [[nodiscard]] std::size_t of_one_part(std::span<const Slot> slots) const;
  /// Pages of one stream that wait for each other must not stand behind those of another.
  Turnstile& line_of(Lane lane) {
    return writers_[writers_.size() == 1 ? 0 : chooser_.number(lane)];
  }
  [[nodiscard]] bool worth_waiting_for(const PlanePool& home, Stream stream) const {
    return !home.has_room(stream) && collector_.at_work(home.plane());
  }

  FirmwareContext& context_;
  SlotOwner& owner_;
  std::shared_ptr<BlockSupply> supply_;  ///< Both spaces of a drive draw on it.
  Region region_;
  std::vector<PlanePool> pools_;
  SlotIo io_;
  GarbageCollector collector_;
  PlaneChooser chooser_;
  std::unique_ptr<RecordStore> records_;
  std::unique_ptr<SavedBlockTable> saved_table_;
  AppendBarrier appends_;
  UnitPadder padder_;
  std::vector<Turnstile> writers_;
  std::size_t first_to_wake_ = 0;            ///< Of those.
  std::vector<Turnstile> writers_of_plane_;  ///< Under static allocation they hold up no others.
  Numbering numbering_ = Numbering::physical;
  FlashSpace* partner_ = nullptr;  ///< The other space, if they share their spare.
  bool striped_ = false;
  bool keeps_turn_ = false;
  SpaceUsage at_start_;
  std::uint64_t& stalls_;
  std::uint64_t& redirected_;
};

}  // namespace ssdtlm
