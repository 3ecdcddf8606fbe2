// How a FlashSpace takes on a computed state.

#include "firmware/space/flash_space.hpp"
#include "firmware/space/saved_block_table.hpp"
#include "firmware/space/state_planner.hpp"

namespace ssdtlm {

StatePlanner FlashSpace::planner(bool steady, std::uint32_t items) const {
  return {{context_, region_, pools_, chooser_, collector_}, steady, items};
}

bool FlashSpace::can_compute(bool steady, std::uint32_t items) const {
  // Preconditioning names no handle, and so has only the first.
  return (region_.host_streams == 1 || context_.handles != nullptr) &&
         planner(steady, items).holds();
}

void FlashSpace::compute_wear(std::uint32_t items) {
  StatePlanner steady = planner(true, items);
  for (const PlanePool& pool : pools_)
    steady.wear(supply_->planes[raw(pool.plane())], pool.plane());
  if (saved_table_) saved_table_->make_all_due();
}

// The region with the dearer victims takes blocks from the other; see GarbageCollector::share_with.
void FlashSpace::balance_loans(const StatePlanner& own) {
  const StatePlanner of_data = partner_->planner(true, context_.computed->order().units);
  for (PlanePool& pool : pools_) {
    PlanePool& data = partner_->pools_[raw(pool.plane())];
    while (data.can_lend()) {
      const std::optional<double> after = of_data.victim_slots(pool.plane(), -1);
      if (!after || own.victim_slots(pool.plane(), 0) <= after) break;
      data.lend_to(pool);
    }
  }
}

std::uint64_t FlashSpace::compute(std::uint32_t items) {
  ComputedState& state = *context_.computed;
  StatePlanner plan = planner(state.order().steady, items);
  if (state.order().steady && region_.of_map && partner_ != nullptr) balance_loans(plan);
  plan.enter(pools_, supply_->commons.numbers, region_.of_map ? state.map : state.data);
  start_from_computed_state();
  chooser_.go_on_after(plan.turns());
  for (const PlanePool& pool : pools_)
    collector_.start_from_computed(pool.plane(), plan.gain(pool.plane()));
  return plan.clock();
}

void FlashSpace::start_from_computed_state() {
  ComputedState& state = *context_.computed;
  state.erase_count = supply_->commons.erase_count;
  for (PlanePool& pool : pools_) pool.start_from(region_.of_map ? state.map : state.data);
}

}  // namespace ssdtlm
