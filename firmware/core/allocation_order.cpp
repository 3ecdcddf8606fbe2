#include "firmware/core/allocation_order.hpp"

#include <algorithm>
#include <array>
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

}  // namespace

std::vector<std::uint32_t> planes_in_allocation_order(const Settings& settings,
                                                      const Geometry& geometry) {
  if (geometry.planes == 1) return {0};
  const std::string order = settings.get(ftl_allocation_order);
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

bool allocates_statically(const Settings& settings, const Geometry& geometry) {
  return geometry.planes > 1 && settings.get(ftl_allocation) == "static";
}

}  // namespace ssdtlm
