#include "firmware/space/state_planner.hpp"

#include <algorithm>
#include <utility>

#include "firmware/superblocks/superblocks.hpp"

namespace ssdtlm {
namespace {

constexpr double capacities_written = 10;

}  // namespace

StatePlanner::StatePlanner(const Space& space, bool steady, std::uint32_t items)
    : space_(space),
      steady_(steady),
      items_(items),
      row_pages_(space.context.superblocks == nullptr
                     ? 1
                     : space.context.superblocks->map().layout(space.region.slc).row_pages()),
      random_(steady ? space.context.settings.get(seed_setting) : 0,
              space.region.prefix() + "computed state"),
      gains_(geometry_.planes) {}

Dealing StatePlanner::deal() {
  const ReservedDies& reserved = space_.chooser.reserved();
  std::vector<Dealing::Part> parts;
  for (std::uint32_t left = items_, part = 0; part < reserved.parts; ++part) {
    const std::uint32_t items =
        part + 1 == reserved.parts ? left : std::min(left, reserved.units_each);
    parts.push_back({items, space_.chooser.planes_of_part(part)});
    left -= items;
  }
  if (!steady_) return {std::move(parts), run_, Dealing::Shuffle::none, 0};
  // A page of several random units goes where its first belongs, so the others go anywhere.
  const bool at_home = space_.chooser.is_static() && page_items_ == 1;
  return {std::move(parts), 1, at_home ? Dealing::Shuffle::plane : Dealing::Shuffle::part,
          random_.next()};
}

bool StatePlanner::holds() const {
  if (items_ == 0) return false;
  // Without a buffer that gathers a program's worth, most of what the host programs is padding.
  const bool padded =
      run_ > 1 && space_.context.buffer_bytes < std::uint64_t{run_} * geometry_.slot_size;
  return std::ranges::all_of(space_.pools, [&](const PlanePool& pool) {
    const std::uint64_t items = dealing_.items_of(raw(pool.plane()));
    if (items * item_slots_ > space_.region.most_valid_slots(geometry_)) return false;
    return !steady_ ||
           (!padded && pool.victim_order() != VictimOrder::unknown && balance(pool.plane(), 0));
  });
}

// A pace's margin follows the gain of a victim, and that the margin.
std::optional<StatePlanner::Balance> StatePlanner::balance(PlaneId plane, std::int32_t more) const {
  constexpr int rounds = 4;
  const std::int64_t pages =
      std::int64_t{space_.pools[raw(plane)].free_blocks() + more} * block_pages_;
  const double items = dealing_.items_of(raw(plane));
  Balance found{.victim_share = 1};
  for (int round = 0; round < rounds; ++round) {
    found.level = space_.collector.steady_level((1 - found.victim_share) * block_pages_);
    if (static_cast<double>(pages - found.level.most) * page_items_ <= items) return std::nullopt;
    const double programmed =
        static_cast<double>(pages) - static_cast<double>(found.level.least + found.level.most) / 2;
    found.victim_share =
        unpadded_ * Decay(programmed * page_items_, items / unpadded_).victim_share();
    if (!found.level.paced) break;
  }
  return found;
}

std::optional<double> StatePlanner::victim_slots(PlaneId plane, std::int32_t more) const {
  const std::optional<Balance> found = balance(plane, more);
  if (!found) return std::nullopt;
  return found->victim_share * block_pages_ * geometry_.slots_per_page;
}

void StatePlanner::wear(FreeBlocks& free, PlaneId plane) {
  const double share = balance(plane, 0).value().victim_share;
  const double block_items = 1.0 * block_pages_ * page_items_;
  const double programs =
      capacities_written * space_.context.units / geometry_.planes / (1 - share);
  const double mean = programs / block_items / free.size();
  const VictimOrder order = space_.pools[raw(plane)].victim_order();
  free.wear([&] {
    return steady_erases(mean, block_items, share, order, space_.collector.wear_gap(), random_);
  });
  for (std::uint32_t block = 0; block < free.table().size(); ++block)
    space_.context.hal.preload({plane, block}, {.erases = free.table()[block].erases});
}

StatePlanner::Plan StatePlanner::plan_in_order(PlaneId plane) const {
  Plan plan;
  const std::uint32_t items = dealing_.items_of(raw(plane));
  for (std::uint32_t done = 0; done < items;) {
    const std::uint32_t valid = std::min(items - done, block_pages_ * page_items_);
    done += valid;
    const auto rows =
        static_cast<std::uint32_t>(divide_up(valid, std::uint64_t{row_pages_} * page_items_));
    plan.push_back({Stream::host, rows * row_pages_, valid,
                    dealing_.item_of({raw(plane), done - 1}) + std::uint64_t{1}});
  }
  return plan;
}

std::uint32_t StatePlanner::draw_open_pages() {
  return static_cast<std::uint32_t>(random_.below(block_pages_ / row_pages_)) * row_pages_;
}

StatePlanner::Plan StatePlanner::draw_blocks(PlaneId plane, const GarbageCollector::Level& level,
                                             std::uint32_t host_pages) {
  const PlanePool& pool = space_.pools[raw(plane)];
  const bool two_streams = pool.copy_stream() != Stream::host;
  const std::int64_t all = std::int64_t{pool.free_blocks()} * block_pages_;
  std::int64_t programmed = 0;
  std::uint32_t gc_pages = 0;
  if (level.paced) {
    programmed =
        static_cast<std::int64_t>(divide_up(all - level.least + 1, row_pages_)) * row_pages_;
    if (!two_streams || host_pages > programmed) host_pages = programmed % block_pages_;
    gc_pages = (programmed - host_pages) % block_pages_;
  } else {
    const std::int64_t free =
        level.least +
        static_cast<std::int64_t>(random_.below((level.most - level.least) / block_pages_ + 1)) *
            block_pages_;
    programmed = (all - free) / block_pages_ * block_pages_;
    gc_pages = two_streams ? draw_open_pages() : 0;
    // A plane that is nearly full has no room for what an open block leaves unwritten.
    for (std::uint32_t* pages : {&host_pages, &gc_pages}) {
      const std::int64_t rest = programmed - (block_pages_ - *pages) % block_pages_;
      if (rest * page_items_ > dealing_.items_of(raw(plane)) && rest >= host_pages + gc_pages) {
        programmed = rest;
      } else {
        *pages = 0;
      }
    }
  }
  Plan plan;
  if (host_pages != 0) plan.push_back({Stream::host, host_pages});
  if (gc_pages != 0) plan.push_back({pool.copy_stream_of(Stream::host), gc_pages});
  plan.resize(plan.size() + (programmed - host_pages - gc_pages) / block_pages_,
              {Stream::host, block_pages_});
  return plan;
}

StatePlanner::Plan StatePlanner::plan_steady(PlaneId plane, std::uint32_t host_pages) {
  const auto [level, victim_share] = balance(plane, 0).value();
  gains_[raw(plane)] = (1 - victim_share) * block_pages_;
  Plan plan = draw_blocks(plane, level, host_pages);
  std::vector<std::uint32_t> places;
  for (const PlannedBlock& block : plan) places.push_back(block.pages * page_items_);
  const std::vector<std::uint32_t> counts =
      steady_valid_counts(places, unpadded_, dealing_.items_of(raw(plane)),
                          space_.pools[raw(plane)].victim_order(), random_);
  double host_writes_since = 0;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    plan[index].valid = counts[index];
    plan[index].filled_at = clock() - static_cast<std::uint64_t>(host_writes_since);
    host_writes_since += (1 - victim_share) * places[index] * geometry_.planes;
  }
  std::ranges::reverse(plan);
  return plan;
}

std::uint64_t StatePlanner::turns() const { return steady_ ? 0 : divide_up(items_, run_); }

std::uint64_t StatePlanner::clock() const { return steady_ ? geometry_.slots() + 2 : items_; }

void StatePlanner::enter(std::vector<PlanePool>& pools, const SlotNumbers& numbers,
                         ComputedLayout& layout) {
  // Dynamic allocation takes the planes in turn, so the host's blocks fill in step. They stay so
  // until a load outruns the collector.
  const std::uint32_t in_step = draw_open_pages();
  std::vector<Plan> plans;
  for (const PlanePool& pool : pools) {
    const std::uint32_t host_pages = space_.chooser.is_static() ? draw_open_pages() : in_step;
    plans.push_back(steady_ ? plan_steady(pool.plane(), host_pages) : plan_in_order(pool.plane()));
  }

  std::vector<std::vector<ComputedLayout::Block>> blocks(pools.size());
  const auto add = [&](PlanePool& pool, const PlannedBlock& planned) {
    const auto [stream, pages, valid, filled_at] = planned;
    const PageAddress block{pool.plane(),
                            pool.add_computed_block(stream, pages, valid * item_slots_, filled_at)};
    std::vector<ComputedLayout::Block>& of_plane = blocks[raw(block.plane)];
    of_plane.resize(pool.blocks().size());
    of_plane[block.block] = {.pages = pages,
                             .valid = valid,
                             .number = geometry_.locate(numbers.slot_id(block, 0)).page.block,
                             .filled_at = filled_at};
    space_.context.hal.preload(block, {pool.blocks()[block.block].erases, pages,
                                       space_.context.computed->tag_of(block), space_.region.slc});
  };
  // Round by round and the open blocks last, so that they fall into stripes as if written.
  const std::size_t rounds = std::ranges::max(plans, {}, &Plan::size).size();
  for (std::size_t round = 0; round < rounds; ++round) {
    for (PlanePool& pool : pools) {
      const Plan& plan = plans[raw(pool.plane())];
      if (round < plan.size() && plan[round].pages == block_pages_) add(pool, plan[round]);
    }
  }
  for (PlanePool& pool : pools) {
    for (const PlannedBlock& planned : plans[raw(pool.plane())]) {
      if (planned.pages != block_pages_) add(pool, planned);
    }
  }
  layout.assign(dealing_, std::move(blocks), steady_, random_.next());
}

}  // namespace ssdtlm
