#include "firmware/space/garbage_collector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/core/costs.hpp"

namespace ssdtlm {
namespace {

NumberSetting free_share_setting(const std::string& key, const std::string& description) {
  return NumberSetting{
      {.key = key, .initial = "0", .min = "0", .max = "0.9", .description = description}};
}

const auto gc_threshold = free_share_setting(
    "gc.threshold",
    "Collection starts in a plane when less than this share of its blocks is free, and always when "
    "fewer than two are.");
const auto gc_stop_threshold = free_share_setting(
    "gc.stop_threshold",
    "Once started, collection goes on until this share is free, and at least gc.threshold.");
const auto gc_idle_threshold = free_share_setting(
    "gc.idle_threshold",
    "While the drive is idle, each plane is collected until this share of its blocks is free. 0 is "
    "no idle-time collection.");
const CountSetting wear_static_gap{
    {.key = "wear.static_gap",
     .initial = "off",
     .min = "1",
     .max = "1000000",
     .word = "off",
     .description = "Static wear levelling: the data of a block is moved once the block lags the "
                    "most worn one of its plane by more than this many erases."}};

std::int32_t blocks_of_plane(const FirmwareContext& context, const Region& region,
                             const NumberSetting& share) {
  const std::uint32_t blocks = region.of_map ? region.blocks : context.geometry.blocks_per_plane;
  return static_cast<std::int32_t>(std::ceil(context.settings.get(share) * blocks));
}

}  // namespace

GarbageCollector::GarbageCollector(FirmwareContext& context, const Region& region,
                                   std::vector<PlanePool>& pools, SlotIo& io, SlotOwner& owner,
                                   std::function<void(PlaneId)> on_progress)
    : context_(context),
      pools_(pools),
      io_(io),
      owner_(owner),
      on_progress_(std::move(on_progress)),
      mover_(context, io),
      cause_(region.of_map ? Cause::map : Cause::gc),
      start_free_(std::max(PoolCommons::reserved_blocks + 1,
                           blocks_of_plane(context, region, gc_threshold))),
      stop_free_(std::max(start_free_, blocks_of_plane(context, region, gc_stop_threshold))),
      idle_free_(blocks_of_plane(context, region, gc_idle_threshold)),
      wear_gap_(context.settings.get32(wear_static_gap)),
      at_work_(context.geometry.planes),
      debts_(context.geometry.planes),
      victim_search_(victim_search_cost(context)),
      collecting_(context.signals, "firmware." + region.prefix() + "gc.planes_collecting"),
      levelling_(context.signals, "firmware." + region.prefix() + "gc.planes_levelling"),
      victims_(context.statistics.counter(region.prefix() + "gc.victims",
                                          "Blocks that garbage collection reclaimed.")),
      idle_victims_(context.statistics.counter(region.prefix() + "gc.idle_victims",
                                               "Those that it chose while the drive was idle.")),
      slots_moved_(context.statistics.counter(region.prefix() + "gc.slots_moved",
                                              "Valid slots that it copied out of its victims.")),
      switch_merges_(
          context.statistics.counter("merges.switch.count", "Victims with no valid slot.")),
      partial_merges_(
          context.statistics.counter("merges.partial.count", "Victims with some to copy.")),
      examined_(context.statistics.counter(
          "gc.blocks_examined",
          "Blocks, or lists of them, that the searches for victims looked at.")),
      blocks_levelled_(context.statistics.counter("wear.blocks_levelled",
                                                  "Blocks that static wear levelling emptied.")),
      blocks_retired_(context.statistics.counter(
          "bad_blocks.retired", "Blocks that were emptied and given up after a failure.")) {
  if (idle_free_ == 0) return;
  context.idle.subscribe([this] {
    for (PlanePool& pool : pools_) {
      if (short_of(pool, idle_free_)) start(pool);
    }
  });
}

void GarbageCollector::start(PlanePool& pool) {
  if (at_work(pool.plane())) return;
  at_work_[raw(pool.plane())] = true;
  context_.hal.start({TrafficClass::gc, "garbage collection in plane", raw(pool.plane())},
                     [this, &pool](Task& task) { work(task, pool); });
}

// What is collected beyond the start threshold is for writes to come. After the last it would only
// add to the run's write amplification.
std::int32_t GarbageCollector::wanted_free_blocks() const {
  if (context_.idle.load_ended()) return start_free_;
  return context_.idle ? std::max(stop_free_, idle_free_) : stop_free_;
}

void GarbageCollector::work(Task& task, PlanePool& pool) {
  const PlaneId plane = pool.plane();
  while (true) {
    if (pool.has_failed_block()) {
      reclaim(task, pool, pool.take_failed_block(), Cause::bad_block);
    } else if (short_of(pool, wanted_free_blocks())) {
      make_room(task, pool);
    } else if (debts_[raw(plane)].open && !lend(plane) && pool.can_gain()) {
      collect(task, pool, search(task, pool));
    } else {
      break;
    }
  }
  end_debt(plane);
  at_work_[raw(plane)] = false;
  on_progress_(plane);
}

void GarbageCollector::make_room(Task& task, PlanePool& pool) {
  const PlaneId plane = pool.plane();
  if (partner_ != nullptr && partner_->lend(plane)) return;
  const std::uint32_t victim = search(task, pool);
  if (partner_ != nullptr && partner_->underbid(task, plane, pool.blocks()[victim].valid) &&
      cause_ != Cause::map) {
    Debt& debt = partner_->debts_[raw(plane)];
    debt.waiter = &task;
    task.wait_until(Stage::space_wait, "the collection of a translation block",
                    [&] { return !debt.open; });
    return;
  }
  collect(task, pool, victim);
  if (wear_gap_ != 0) level_wear(task, pool);
}

bool GarbageCollector::lend(PlaneId plane) {
  PlanePool& pool = pools_[raw(plane)];
  if (pool.offered() == 0 || pool.free_blocks() <= wanted_free_blocks()) return false;
  pool.lend_to(partner_->pools_[raw(plane)]);
  end_debt(plane);
  partner_->on_progress_(plane);
  return true;
}

bool GarbageCollector::underbid(Task& task, PlaneId plane, std::uint32_t valid) {
  PlanePool& pool = pools_[raw(plane)];
  if (!serves_partner_ || valid == 0 || pool.offered() == 0 || !pool.can_gain()) return false;
  if (pool.blocks()[search(task, pool)].valid >= valid) return false;
  debts_[raw(plane)].open = true;
  start(pool);
  return true;
}

void GarbageCollector::end_debt(PlaneId plane) {
  if (Task* waiter = std::exchange(debts_[raw(plane)], {}).waiter) waiter->wake();
}

std::uint32_t GarbageCollector::search(Task& task, PlanePool& pool) {
  std::uint64_t examined = 0;
  const std::uint32_t victim = pool.choose_victim(examined);
  task.spend(victim_search_, examined);
  examined_ += examined;
  return victim;
}

void GarbageCollector::collect(Task& task, PlanePool& pool, std::uint32_t victim) {
  pool.take_victim(victim);
  if (context_.idle) ++idle_victims_;
  collecting_.up();
  const std::size_t moved = reclaim(task, pool, victim, cause_);
  collecting_.down();
  ++victims_;
  slots_moved_ += moved;
  ++(moved == 0 ? switch_merges_ : partial_merges_);
}

/// At most one block for each victim, so that levelling cannot starve the host.
void GarbageCollector::level_wear(Task& task, PlanePool& pool) {
  // The firmware pays for a scan of the plane, which the simulator has an index for.
  task.spend(victim_search_, pool.blocks().size());
  const std::optional<std::uint32_t> victim = pool.lagging_block(wear_gap_);
  if (!victim) return;
  pool.take_victim(*victim);
  levelling_.up();
  reclaim(task, pool, *victim, Cause::wear);
  levelling_.down();
  ++blocks_levelled_;
}

std::size_t GarbageCollector::reclaim(Task& task, PlanePool& pool, std::uint32_t victim,
                                      Cause cause) {
  const std::span<Move> moves =
      mover_.copy_out(task, pool, victim, cause, owner_.slots_kept_together());
  const auto of_owner = [](const Move& move) { return move.spare.kind != SlotKind::record; };
  std::size_t owned = moves.size();
  if (records_ != nullptr && !std::ranges::all_of(moves, of_owner)) {
    owned -= std::ranges::stable_partition(moves, of_owner).size();
    records_->relocate(task, moves.subspan(owned));
  }
  owner_.relocate(task, moves.first(owned));
  pool.wait_for_readers(task, victim);
  if (!pool.blocks()[victim].bad && io_.erase(task, cause, {pool.plane(), victim})) {
    pool.erased(victim);
  } else {
    pool.retire(victim);
    ++blocks_retired_;
  }
  on_progress_(pool.plane());
  return moves.size();
}

}  // namespace ssdtlm
