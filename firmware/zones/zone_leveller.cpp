#include "firmware/zones/zone_leveller.hpp"

#include <algorithm>
#include <optional>

#include "firmware/core/costs.hpp"

namespace ssdtlm {

ZoneLeveller::ZoneLeveller(FirmwareContext& context, const ZonePlan& plan, std::vector<Zone>& zones,
                           ZoneBlocks& blocks)
    : hal_(context.hal),
      plan_(plan),
      zones_(zones),
      blocks_(blocks),
      gap_(std::get<std::uint64_t>(context.settings.value("wear.static_gap"))),
      search_(victim_search_cost(context)),
      levelled_(context.statistics.counter("wear.blocks_levelled",
                                           "Blocks that static wear levelling emptied.")) {
  context.settings.note_read("wear.static_gap");
}

void ZoneLeveller::check(PageAddress taken) {
  if (gap_ == 0 || at_work_ || blocks_[taken].erases <= gap_) return;
  at_work_ = true;
  hal_.start({TrafficClass::gc, "levelling wear in set", raw(taken.plane)},
             [this, taken](Task& task) {
               level(task, taken);
               task.settle();
               at_work_ = false;
             });
}

void ZoneLeveller::level(Task& task, PageAddress taken) {
  task.spend(search_, plan_.end_block - plan_.first_block);
  std::optional<PageAddress> lagging;
  std::uint64_t least = blocks_[taken].erases - gap_;
  for (PageAddress each{taken.plane, plan_.first_block}; each.block < plan_.end_block;
       ++each.block) {
    const ZoneBlocks::Block& block = blocks_[each];
    if (block.zone == ZoneBlocks::no_zone || block.erases >= least ||
        zones_[block.zone].programmed != plan_.zone_pages)
      continue;
    lagging = each;
    least = block.erases;
  }
  if (!lagging) return;

  const PageAddress from = *lagging;
  moving_ = blocks_[from].zone;
  wanted_ = true;
  std::vector<PageAddress>& of_zone = zones_[moving_].superblocks;
  const auto index = static_cast<std::uint32_t>(std::ranges::find(of_zone, from) - of_zone.begin());
  const PageAddress to = blocks_.take(task, Cause::wear, from.plane);
  if (!wanted_) return blocks_.release(to);
  blocks_.copy(task, Cause::wear, from, to,
               std::min(plan_.pages.pages(), plan_.zone_pages - index * plan_.pages.pages()));
  if (!wanted_) return blocks_.release(to);
  of_zone[index] = to;
  blocks_[to].zone = moving_;
  blocks_.release(from);
  ++levelled_;
}

}  // namespace ssdtlm
