#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hw/base/random.hpp"

namespace ssdtlm {

/// The order in which a policy collects blocks, if the steady state is known for it.
enum class VictimOrder : std::uint8_t { unknown, fewest_valid, oldest };

/// The steady state of a plane under uniform random writes. An item stays valid through x further
/// programs with the chance exp(-rate x), and the rate is that at which all add up to the items.
class Decay {
 public:
  /// `places` are programmed, and `items` of them are valid.
  Decay(double places, double items);

  [[nodiscard]] double rate() const { return rate_; }
  /// The valid share of the oldest places, and so of a victim.
  [[nodiscard]] double victim_share() const;

 private:
  double places_;
  double rate_;
};

/// The valid items in blocks with so many places, the youngest first, of which the share `unpadded`
/// got an item. They add up to `items`.
std::vector<std::uint32_t> steady_valid_counts(std::span<const std::uint32_t> places,
                                               double unpadded, std::uint32_t items,
                                               VictimOrder order, Random& random);

/// The erases of a block of `places` that has had `mean` on average, with victims of that share.
std::uint32_t steady_erases(double mean, double places, double victim_share, VictimOrder order,
                            std::uint32_t widest_gap, Random& random);

}  // namespace ssdtlm
