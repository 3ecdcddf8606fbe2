#include "firmware/space/plane_chooser.hpp"

#include <numeric>

#include "firmware/core/allocation_order.hpp"

namespace ssdtlm {

PlaneChooser::PlaneChooser(FirmwareContext& context, std::vector<PlanePool>& pools,
                           const Region& region)
    : geometry_(context.geometry),
      pools_(pools),
      static_(allocates_statically(context.settings, geometry_)),
      reserved_(region.of_map ? ReservedDies() : context.reserved_dies),
      streams_(raw(host_stream(region.host_streams))),
      stripe_(planes_in_allocation_order(context.settings, geometry_)),
      turns_(std::size_t{streams_} *
                 (reserved_.parts +
                  (region.of_map || context.fdp.groups == 1 ? 0 : context.fdp.groups)),
             {0, std::vector<std::uint32_t>(geometry_.dies)}) {}

template <class Accepts>
PlanePool* PlaneChooser::next_in_turn(Lane lane, Accepts accepts_die) {
  Turn& turn = turns_[number(lane)];
  for (std::uint32_t tried = 0; tried < geometry_.planes; ++tried) {
    const std::uint32_t die = geometry_.die_of(PlaneId{stripe_[turn.cursor]});
    PlanePool* pool = accepts_die(die) ? in_step(die, turn.rows[die], lane.stream) : nullptr;
    if (pool != nullptr) return pool;
    if (++turn.cursor == geometry_.planes) turn.cursor = 0;
  }
  return nullptr;
}

PlanePool* PlaneChooser::next_of_part(Lane lane) {
  return next_in_turn(lane, [&](std::uint32_t set) { return owns(lane, set); });
}

PlanePool* PlaneChooser::next_with_room(Lane lane, Spread spread) {
  if (spread.evenly_in_place_of) {
    std::vector<std::uint64_t> valid(geometry_.dies);
    for (const PlanePool& pool : pools_)
      valid[geometry_.die_of(pool.plane())] += pool.valid_slots();
    valid[geometry_.die_of(*spread.evenly_in_place_of)] -= geometry_.slots_per_page;
    const std::uint64_t share = std::reduce(valid.begin(), valid.end()) / geometry_.dies;
    const auto within_share = [&](std::uint32_t die) { return valid[die] <= share; };
    if (PlanePool* pool = next_in_turn(lane, within_share)) return pool;
  }
  return next_in_turn(lane, [](std::uint32_t /*die*/) { return true; });
}

/// The plane with room whose next page number comes soonest from `row` on. One that has fallen out
/// of step waits until the others come round to it, since a multi-plane program needs one number.
PlanePool* PlaneChooser::in_step(std::uint32_t die, std::uint32_t row, Stream stream) {
  PlanePool* best = nullptr;
  std::uint32_t least_lead = geometry_.pages_per_block;
  for (std::uint32_t plane = die; plane < geometry_.planes && least_lead != 0;
       plane += geometry_.dies) {
    PlanePool& pool = pools_[plane];
    const std::uint32_t page = pool.next_page(stream);
    const std::uint32_t lead = page - row + (page < row ? geometry_.pages_per_block : 0);
    if (lead >= least_lead || !pool.has_room(stream)) continue;
    best = &pool;
    least_lead = lead;
  }
  return best;
}

PageAddress PlaneChooser::allocate(PlanePool& pool, Lane lane) {
  Turn& turn = turns_[number(lane)];
  const PageAddress address = pool.allocate_for_host(lane.stream);
  turn.rows[geometry_.die_of(address.plane)] = address.page;
  if (!pool.unit_is_open(lane.stream) && ++turn.cursor == geometry_.planes) turn.cursor = 0;
  return address;
}

std::vector<std::uint32_t> PlaneChooser::planes_of_part(std::uint32_t part) const {
  std::vector<std::uint32_t> planes = stripe_;
  std::erase_if(planes, [&](std::uint32_t plane) { return reserved_.part_of_set(plane) != part; });
  return planes;
}

void PlaneChooser::go_on_after(std::uint64_t turns) {
  for (std::uint32_t part = 0; part < reserved_.parts; ++part) {
    Turn& turn = turns_[number({Stream::host, part})];
    turn.cursor = static_cast<std::uint32_t>(turns % geometry_.planes);
    // Of a die's planes, the last has had the fewest turns.
    for (const PlanePool& pool : pools_)
      turn.rows[geometry_.die_of(pool.plane())] = pool.next_page(Stream::host);
  }
}

void PlaneChooser::persist(Archive& archive) {
  for (Turn& turn : turns_) {
    archive(turn.cursor);
    archive.require(turn.cursor < geometry_.planes, "it is the turn of no plane");
    for (std::uint32_t& row : turn.rows) archive(row);
  }
}

}  // namespace ssdtlm
