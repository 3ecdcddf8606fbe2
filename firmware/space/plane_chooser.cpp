#include "firmware/space/plane_chooser.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <string_view>

namespace ssdtlm {
namespace {

/// Channel, way (chip), die and plane: the digits of a PlaneId, the least significant first.
constexpr std::string_view stripe_levels = "cwdp";

std::vector<std::string> stripe_orders() {
  std::string order(stripe_levels);
  std::ranges::sort(order);
  std::vector<std::string> orders{order};
  while (std::ranges::next_permutation(order).found) orders.push_back(order);
  return orders;
}

const ChoiceSetting ftl_allocation{
    {.key = "ftl.allocation",
     .initial = "dynamic",
     .choices = one_of({"dynamic", "static"}),
     .description = "`dynamic`: pages go to the dies in turn, as they come. `static`: a page's "
                    "logical address decides its plane."}};
const ChoiceSetting ftl_allocation_order{
    {.key = "ftl.allocation_order",
     .initial = "cwdp",
     .choices = stripe_orders,
     .description = "The order in which consecutive pages spread over channels (c), chips or ways "
                    "(w), dies (d) and planes (p). The first changes fastest."}};

std::vector<std::uint32_t> make_stripe(const Geometry& geometry, const std::string& order) {
  const std::array counts{geometry.channels, geometry.chips_per_channel, geometry.dies_per_chip,
                          geometry.planes_per_die};
  const std::array weights{1U, geometry.channels, geometry.channels * geometry.chips_per_channel,
                           geometry.dies};
  std::vector<std::uint32_t> stripe(geometry.planes);
  for (std::uint32_t place = 0; place < geometry.planes; ++place) {
    std::uint32_t rest = place;
    for (const char letter : order) {
      const std::size_t level = stripe_levels.find(letter);
      stripe[place] += rest % counts[level] * weights[level];
      rest /= counts[level];
    }
  }
  return stripe;
}

}  // namespace

PlaneChooser::PlaneChooser(FirmwareContext& context, std::vector<PlanePool>& pools,
                           std::uint32_t host_streams)
    : geometry_(context.geometry),
      pools_(pools),
      static_(geometry_.planes > 1 && context.settings.get(ftl_allocation) == "static"),
      stripe_(make_stripe(geometry_, geometry_.planes > 1
                                         ? context.settings.get(ftl_allocation_order)
                                         : std::string(stripe_levels))),
      turns_(raw(host_stream(host_streams)), {0, std::vector<std::uint32_t>(geometry_.dies)}) {}

template <class Accepts>
PlanePool* PlaneChooser::next_in_turn(Stream stream, Accepts accepts_die) {
  Turn& turn = turns_[raw(stream)];
  for (std::uint32_t tried = 0; tried < geometry_.planes; ++tried) {
    const std::uint32_t die = geometry_.die_of(PlaneId{stripe_[turn.cursor]});
    PlanePool* pool = accepts_die(die) ? in_step(die, turn.rows[die], stream) : nullptr;
    if (pool != nullptr) return pool;
    if (++turn.cursor == geometry_.planes) turn.cursor = 0;
  }
  return nullptr;
}

PlanePool* PlaneChooser::next_with_room(Stream stream, Spread spread) {
  if (spread.evenly_in_place_of) {
    std::vector<std::uint64_t> valid(geometry_.dies);
    for (const PlanePool& pool : pools_)
      valid[geometry_.die_of(pool.plane())] += pool.valid_slots();
    valid[geometry_.die_of(*spread.evenly_in_place_of)] -= geometry_.slots_per_page;
    const std::uint64_t share = std::reduce(valid.begin(), valid.end()) / geometry_.dies;
    const auto within_share = [&](std::uint32_t die) { return valid[die] <= share; };
    if (PlanePool* pool = next_in_turn(stream, within_share)) return pool;
  }
  return next_in_turn(stream, [](std::uint32_t /*die*/) { return true; });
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

PageAddress PlaneChooser::allocate(PlanePool& pool, Stream stream) {
  Turn& turn = turns_[raw(stream)];
  const PageAddress address = pool.allocate(stream);
  turn.rows[geometry_.die_of(address.plane)] = address.page;
  if (++turn.cursor == geometry_.planes) turn.cursor = 0;
  return address;
}

void PlaneChooser::persist(Archive& archive) {
  for (Turn& turn : turns_) {
    archive(turn.cursor);
    archive.require(turn.cursor < geometry_.planes, "it is the turn of no plane");
    for (std::uint32_t& row : turn.rows) archive(row);
  }
}

}  // namespace ssdtlm
