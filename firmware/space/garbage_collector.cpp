#include "firmware/space/garbage_collector.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "firmware/core/costs.hpp"

namespace ssdtlm {
namespace {

std::vector<std::string> pace_choices() {
  std::vector<std::string> names = Registry<GcPaceFactory>::names();
  names.insert(names.begin(), "auto");
  return names;
}

const ChoiceSetting gc_pace{
    {.key = "gc.pace",
     .initial = "auto",
     .plain = "threshold",
     .choices = pace_choices,
     .description =
         "When garbage collection runs, and how fast; see `ssdtlm list paces`. `auto` is "
         "`paced` on superblocks without `gc.stop_threshold`, and otherwise "
         "`threshold`."}};
const auto gc_threshold = free_share_setting(
    "gc.threshold",
    "The share of its blocks that garbage collection keeps free in each plane, and at least two.");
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
  return blocks_of_share(context, share,
                         region.of_map ? region.blocks : context.geometry.blocks_per_plane);
}

/// The few blocks of the map have no room for a margin, so they are collected at a threshold.
std::unique_ptr<GcPace> make_pace(FirmwareContext& context, const Region& region) {
  if (region.of_map) return make_threshold_pace(context, region.blocks);
  const std::string name = context.settings.get(gc_pace);
  return Registry<GcPaceFactory>::find(name == "auto" ? "threshold" : name).make(context);
}

}  // namespace

bool gc_is_paced(const Settings& settings) {
  return settings.get(gc_pace) != "threshold" && settings.get(gc_pace) != "auto";
}

GarbageCollector::Plane::Plane(GarbageCollector& collector, PlanePool& its_pool)
    : pool(its_pool), pace(make_pace(collector.context_, collector.region_)) {
  const auto make_evacuation = [&] {
    auto made = std::make_unique<Evacuation>(collector.context_, collector.io_, pool, *pace,
                                             collector.client_);
    made->hurry_while([this, &collector] {
      return debt.open || pool.has_failed_block() || pool.has_rewrite() ||
             collector.idle_work_is_due(pool) ||
             (collector.region_.cache.folds_when_full && pool.cache_full());
    });
    return made;
  };
  evacuation = make_evacuation();
  if (collector.context_.superblocks == nullptr || collector.region_.of_map ||
      !gc_is_paced(collector.context_.settings))
    return;
  previous = make_evacuation();
  const auto overlap = [this, &collector] { collector.overlap(*this); };
  evacuation->pair_with(*previous, overlap);
  previous->pair_with(*evacuation, overlap);
}

GarbageCollector::GarbageCollector(FirmwareContext& context, const Region& region, SlotIo& io,
                                   SlotOwner& owner, std::function<void(PlaneId)> on_progress)
    : context_(context),
      region_(region),
      io_(io),
      client_{owner, nullptr, std::move(on_progress)},
      eraser_(context, io,
              [this](PlanePool& pool) {
                client_.on_progress(pool.plane());
                check(pool);
              }),
      cause_(region.of_map ? Cause::map : Cause::gc),
      can_rest_(!region.of_map && (gc_is_paced(context.settings) || region.cache.any())),
      threshold_(std::max(PoolCommons::reserved_blocks + 1,
                          blocks_of_plane(context, region, gc_threshold))),
      idle_free_(blocks_of_plane(context, region, gc_idle_threshold)),
      wear_gap_(context.settings.get32(wear_static_gap)),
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
                                                  "Blocks that static wear levelling emptied.")) {
  if (region.cache.any()) {
    blocks_folded_ = &context.statistics.counter(
        "slc.blocks_folded", "Superblocks of the cache whose data was copied into others.");
  }
  context.at_start.emplace_back([this] {
    for (const auto& plane : planes_) plane->evacuation->rewind();
  });
  if (idle_free_ == 0 && !region.cache.any()) return;
  context.idle.subscribe([this] {
    for (const auto& plane : planes_) {
      if (idle_work_is_due(plane->pool)) start(*plane);
    }
  });
}

void GarbageCollector::add_plane(PlanePool& pool) {
  planes_.push_back(std::make_unique<Plane>(*this, pool));
  // Borrowing for the cache must not make work for the collector.
  pool.borrow_only_above(threshold_ + static_cast<std::int32_t>(region_.host_streams) + 2);
}

bool GarbageCollector::at_work(PlaneId plane) const {
  const Plane& state = *planes_[raw(plane)];
  return state.running || state.pool.erasing() || (state.previous && state.previous->active());
}

std::vector<std::uint32_t> GarbageCollector::targets(PlaneId plane) const {
  const Plane& state = *planes_[raw(plane)];
  std::vector<std::uint32_t> blocks = state.evacuation->targets();
  if (state.previous) std::ranges::copy(state.previous->targets(), std::back_inserter(blocks));
  return blocks;
}

FreeSpace GarbageCollector::free_space(const Plane& plane, bool collecting) const {
  return {.blocks = plane.pool.freed_blocks(),
          .pages = plane.pool.free_pages(),
          .block_pages = region_.block_pages,
          .host_streams = region_.open_blocks(),
          .threshold = threshold_,
          .usual_gain = plane.usual_gain,
          .collecting = collecting};
}

bool GarbageCollector::short_of_space(const Plane& plane, const FreeSpace& space) const {
  return plane.pace->wants_victim(space) ||
         (space.blocks <= PoolCommons::reserved_blocks && plane.pool.starved()) ||
         (space.collecting && context_.idle && space.blocks < idle_free_);
}

GarbageCollector::Level GarbageCollector::steady_level(double gain) const {
  const std::unique_ptr<GcPace> pace = make_pace(context_, region_);
  FreeSpace space{.block_pages = region_.block_pages,
                  .host_streams = region_.open_blocks(),
                  .threshold = threshold_,
                  .usual_gain = gain};
  const auto enough = [&](bool collecting) {
    space.collecting = collecting;
    std::int64_t low = std::int64_t{PoolCommons::reserved_blocks + 1} * region_.block_pages;
    std::int64_t high = std::int64_t{context_.geometry.blocks_per_plane} * region_.block_pages;
    while (low < high) {
      space.pages = (low + high) / 2;
      space.blocks = static_cast<std::int32_t>(space.pages / region_.block_pages);
      if (pace->wants_victim(space)) {
        low = space.pages + 1;
      } else {
        high = space.pages;
      }
    }
    return low;
  };
  const std::int64_t least = enough(false);
  return {least, std::max(least, enough(true)),
          pace->allowance({space, gain}) != GcPace::unlimited};
}

void GarbageCollector::start_from_computed(PlaneId plane, double gain) {
  planes_[raw(plane)]->usual_gain = gain;
  note_lack_of_victim(*planes_[raw(plane)]);
}

void GarbageCollector::note_lack_of_victim(Plane& plane) const {
  plane.lacks_victim =
      !plane.evacuation->active() && short_of_space(plane, free_space(plane, false));
}

bool GarbageCollector::fold_is_due(const PlanePool& pool) const {
  return pool.can_fold() && (context_.idle || (region_.cache.folds_when_full && pool.cache_full()));
}

bool GarbageCollector::idle_work_is_due(const PlanePool& pool) const {
  return context_.idle && (pool.has_cached_data() || pool.is_folding() ||
                           (pool.freed_blocks() < idle_free_ && pool.can_gain()));
}

void GarbageCollector::check(PlanePool& pool) {
  Plane& plane = *planes_[raw(pool.plane())];
  if (plane.running) return plane.evacuation->add_thread();
  if (plane.evacuation->active()) {
    if (plane.evacuation->wants_to_go_on()) start(plane);
    return;
  }
  const bool wants = short_of_space(plane, free_space(plane, false));
  plane.lacks_victim = wants && !pool.can_gain() && !pool.can_repay();
  if ((wants && !plane.lacks_victim) || pool.has_failed_block() || pool.has_rewrite() ||
      fold_is_due(pool)) {
    start(plane);
  }
}

void GarbageCollector::start(Plane& plane) {
  if (std::exchange(plane.running, true)) return;
  plane.lacks_victim = false;
  context_.hal.start({TrafficClass::gc, "garbage collection in plane", raw(plane.pool.plane())},
                     [this, &plane](Task& task) { work(task, plane); });
}

void GarbageCollector::work(Task& task, Plane& plane) {
  Evacuation& evacuation = *plane.evacuation;
  while (evacuation.active() || choose(task, plane)) {
    if (!evacuation.active()) continue;
    const std::uint32_t before = evacuation.slots_moved();
    const bool empty = evacuation.run(task);
    if (evacuation.victim().cause == cause_) slots_moved_ += evacuation.slots_moved() - before;
    if (!empty) break;
    finish(task, plane, evacuation);
    if (&evacuation != plane.evacuation.get()) return;  // Another thread has the next victim.
  }
  end_debt(plane);
  plane.running = false;
  note_lack_of_victim(plane);
  client_.on_progress(plane.pool.plane());
}

bool GarbageCollector::choose(Task& task, Plane& plane) {
  PlanePool& pool = plane.pool;
  const bool upkeep = std::exchange(plane.upkeep_due, false);
  if (upkeep && wear_gap_ != 0 && level_wear(task, plane)) return true;
  if (pool.has_failed_block()) {
    begin(plane, {.block = pool.take_failed_block(), .cause = Cause::bad_block});
    return true;
  }
  // A fixed block of the cache can be folded only beside the reserve.
  const bool needs_room = short_of_space(plane, free_space(plane, true)) ||
                          (context_.idle && pool.has_cached_data() && !pool.can_fold());
  const bool makes_room = needs_room && (pool.can_gain() || pool.can_repay());
  const bool may_rewrite = upkeep || !makes_room;
  if (const auto stream = may_rewrite ? pool.take_open_rewrite() : std::nullopt) {
    close_open_block(task, pool, *stream);
  } else if (const auto block = may_rewrite ? pool.take_rewrite() : std::nullopt) {
    begin(plane, {.block = *block, .cause = Cause::refresh});
  } else if (makes_room) {
    make_room(task, plane);
  } else if (plane.debt.open && !lend(pool.plane()) && pool.can_gain()) {
    collect(plane, search(task, pool));
  } else if (fold_is_due(pool)) {
    fold(plane);
  } else {
    return false;
  }
  return true;
}

void GarbageCollector::make_room(Task& task, Plane& plane) {
  PlanePool& pool = plane.pool;
  if (pool.can_repay()) return fold(plane);
  if (partner_ != nullptr && partner_->lend(pool.plane())) return;
  const std::uint32_t victim = search(task, pool);
  if (partner_ != nullptr && partner_->underbid(task, pool.plane(), pool.blocks()[victim].valid) &&
      cause_ != Cause::map) {
    Debt& debt = partner_->planes_[raw(pool.plane())]->debt;
    debt.waiter = &task;
    task.wait_until(Stage::space_wait, "the collection of a translation block",
                    [&] { return !debt.open; });
    return;
  }
  collect(plane, victim);
  plane.upkeep_due = true;
}

bool GarbageCollector::lend(PlaneId plane) {
  Plane& own = *planes_[raw(plane)];
  if (!own.pool.can_lend()) return false;
  FreeSpace after = free_space(own, true);
  --after.blocks;
  after.pages -= after.block_pages;
  if (short_of_space(own, after)) return false;
  own.pool.lend_to(partner_->planes_[raw(plane)]->pool);
  end_debt(own);
  partner_->client_.on_progress(plane);
  return true;
}

bool GarbageCollector::underbid(Task& task, PlaneId plane, std::uint32_t valid) {
  Plane& own = *planes_[raw(plane)];
  PlanePool& pool = own.pool;
  if (!serves_partner_ || valid == 0 || pool.offered() == 0 || !pool.can_gain()) return false;
  if (pool.blocks()[search(task, pool)].valid >= valid) return false;
  own.debt.open = true;
  start(own);
  return true;
}

void GarbageCollector::end_debt(Plane& plane) {
  if (Task* waiter = std::exchange(plane.debt, {}).waiter) waiter->wake();
}

std::uint32_t GarbageCollector::search(Task& task, PlanePool& pool) {
  std::uint64_t examined = 0;
  const std::uint32_t victim = pool.choose_victim(examined);
  task.spend(victim_search_, examined);
  examined_ += examined;
  return victim;
}

void GarbageCollector::collect(Plane& plane, std::uint32_t victim) {
  plane.pool.take_victim(victim);
  if (context_.idle) ++idle_victims_;
  const double gain = region_.block_pages -
                      1.0 * plane.pool.blocks()[victim].valid / context_.geometry.slots_per_page;
  constexpr double weight = 0.25;
  plane.usual_gain += (gain - plane.usual_gain) * (plane.usual_gain == 0 ? 1 : weight);
  begin(plane, {.block = victim, .cause = cause_, .waits_for_host = true});
}

void GarbageCollector::fold(Plane& plane) {
  PlanePool& pool = plane.pool;
  const bool for_host = region_.cache.folds_when_full && pool.cache_full() && !context_.idle &&
                        !short_of_space(plane, free_space(plane, true));
  const std::uint32_t block = pool.take_cached_block();
  begin(plane, {.block = block,
                .cause = Cause::fold,
                .waits_for_host = !for_host,
                .fixed_allowance = for_host ? pool.pages_of(block) : 0});
}

/// Only a full block can be a victim. Between victims no copy counts on the room that this takes.
void GarbageCollector::close_open_block(Task& task, PlanePool& pool, Stream stream) {
  const std::uint32_t at_once = context_.flash.planes / context_.geometry.planes;
  for (bool open = true; open;) {
    FlashBatch batch(context_.hal, task);
    std::span<Slot> none;
    while (pool.next_page(stream) != 0 && (batch.size() < at_once || pool.unit_is_open(stream)))
      io_.add_program(batch, Cause::refresh, pool.allocate(stream), none);
    batch.run();
    for (std::size_t index = 0; index < batch.size(); ++index) io_.enter(batch[index], 0);
    open = pool.stream_filling(batch[0].address.block).has_value();
  }
  client_.on_progress(pool.plane());
}

/// At most one block for each victim, so that levelling cannot starve the host.
bool GarbageCollector::level_wear(Task& task, Plane& plane) {
  // The firmware pays for a scan of the plane, which the simulator has an index for.
  task.spend(victim_search_, plane.pool.blocks().size());
  const std::optional<std::uint32_t> victim = plane.pool.lagging_block(wear_gap_);
  if (!victim) return false;
  plane.pool.take_victim(*victim);
  begin(plane, {.block = *victim, .cause = Cause::wear});
  return true;
}

Gauge* GarbageCollector::gauge_for(Cause cause) {
  if (cause == cause_ || cause == Cause::fold) return &collecting_;
  return cause == Cause::wear ? &levelling_ : nullptr;
}

void GarbageCollector::begin(Plane& plane, Evacuation::Victim victim) {
  victim.at_start = free_space(plane, true);
  // What the host is still owed for the victim before is as good as written.
  if (plane.previous && plane.previous->active())
    victim.at_start.pages += std::llround(plane.pool.pages_written());
  victim.pages_freed = plane.pool.blocks()[victim.block].of_cache ? 0 : region_.block_pages;
  if (Gauge* gauge = gauge_for(victim.cause)) gauge->up();
  plane.evacuation->begin(victim);
}

// Only between two ordinary victims, and only if the map follows the copies as they are made.
void GarbageCollector::overlap(Plane& plane) {
  PlanePool& pool = plane.pool;
  if (plane.previous->active() || plane.evacuation->victim().cause != cause_ ||
      !pool.holds_writes_back() || client_.owner.relocates_in_bulk() || !pool.can_gain() ||
      pool.has_cached_data() || pool.has_rewrite() ||
      (wear_gap_ != 0 && pool.lagging_block(wear_gap_))) {
    return;
  }
  FreeSpace then = free_space(plane, true);
  then.pages += region_.block_pages - std::llround(plane.evacuation->owed());
  if (!plane.pace->wants_victim(then)) return;
  plane.evacuation->hand_over();
  plane.evacuation.swap(plane.previous);
  std::uint64_t examined = 0;
  collect(plane, pool.choose_victim(examined));
  examined_ += examined;
  context_.hal.start({TrafficClass::gc, "garbage collection in plane", raw(pool.plane())},
                     [this, &plane, examined](Task& task) {
                       task.spend(victim_search_,
                                  examined + (wear_gap_ != 0 ? plane.pool.blocks().size() : 0));
                       work(task, plane);
                     });
}

void GarbageCollector::finish(Task& task, Plane& plane, Evacuation& evacuation) {
  if (plane.previous && &evacuation != plane.previous.get()) {
    plane.successor = &task;
    task.wait_until({Stage::lock_wait, TrafficClass::gc}, "the victim before its own",
                    [&] { return !plane.previous->active(); });
    plane.successor = nullptr;
  }
  const Evacuation::Victim victim = evacuation.victim();
  const bool at_once = region_.of_map || plane.debt.open || victim.fixed_allowance != 0;
  eraser_.erase(task, plane.pool, victim.block, victim.cause, at_once);
  evacuation.end();
  if (plane.successor != nullptr) plane.successor->wake();
  client_.on_progress(plane.pool.plane());
  if (Gauge* gauge = gauge_for(victim.cause)) gauge->down();
  if (victim.cause == Cause::wear) ++blocks_levelled_;
  if (victim.cause == Cause::fold) ++*blocks_folded_;
  if (victim.cause != cause_) return;
  ++victims_;
  ++(evacuation.slots_moved() == 0 ? switch_merges_ : partial_merges_);
}

void GarbageCollector::persist(Archive& archive) {
  for (const auto& plane : planes_) plane->evacuation->persist_mover(archive);
  if (can_rest_) {
    archive.section("pace");
    for (const auto& plane : planes_) {
      archive(*plane->pace, plane->usual_gain, plane->upkeep_due);
      plane->pool.persist_pace(archive);
      plane->evacuation->persist_victim(archive);
      Gauge* gauge = gauge_for(plane->evacuation->victim().cause);
      if (archive.restoring() && plane->evacuation->active() && gauge != nullptr) gauge->up();
    }
  }
  for (const auto& plane : planes_) note_lack_of_victim(*plane);
}

}  // namespace ssdtlm
