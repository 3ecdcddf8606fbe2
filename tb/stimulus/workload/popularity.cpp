#include "tb/stimulus/workload/popularity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting workload_distribution{
    {.key = "workload.distribution",
     .initial = "uniform",
     .choices = one_of({"uniform", "zipf", "hot-cold", "zoned"}),
     .description =
         "Of random addresses. `zipf` scatters its popular ones over the span; "
         "`hot-cold` has them together at its start; `zoned` follows `workload.zones`."}};
const TextSetting workload_zones{
    {.key = "workload.zones",
     .initial = "50/5:30/15:20/80",
     .description = "For `zoned`, as in fio: each zone's percentage of the random addresses, a "
                    "slash, and its percentage of the span. The default is JESD219's."}};
const NumberSetting workload_zipf_theta{
    {.key = "workload.zipf_theta",
     .initial = "0.99",
     .min = "0",
     .max = "10",
     .description = "The k-th most popular address is chosen in proportion to 1 / k^theta."}};
const NumberSetting workload_hot_space{
    {.key = "workload.hot_space",
     .initial = "0.1",
     .min = "0",
     .max = "1",
     .description = "The share of the span that is hot in `hot-cold`; at least one address."}};
const NumberSetting workload_hot_share{
    {.key = "workload.hot_share",
     .initial = "0.9",
     .min = "0",
     .max = "1",
     .description = "The share of random addresses that lie in the hot part."}};

}  // namespace

Popularity::Popularity(const Settings& settings, std::uint64_t places) : places_(places) {
  if (places == 1) return;
  const std::string name = settings.get(workload_distribution);
  const auto count = static_cast<double>(places);
  if (name == "hot-cold") {
    kind_ = Kind::hot_cold;
    hot_share_ = settings.get(workload_hot_share);
    hot_places_ = std::clamp<std::uint64_t>(std::llround(settings.get(workload_hot_space) * count),
                                            1, places);
  } else if (name == "zoned") {
    kind_ = Kind::zoned;
    try {
      zones_ = Zones(settings.get(workload_zones));
    } catch (const InputError& error) {
      throw InputError(workload_zones.key() + ": " + error.what());
    }
  } else if (name == "zipf") {
    kind_ = Kind::zipf;
    theta_ = settings.get(workload_zipf_theta);
    least_area_ = area_to(1.5) - 1;
    most_area_ = area_to(count + 0.5);
    // Steps of the golden ratio spread most evenly; a coprime step reaches every place once.
    stride_ = static_cast<std::uint64_t>(count / std::numbers::phi);
    while (std::gcd(stride_, places) != 1) ++stride_;
  }
}

std::uint64_t Popularity::draw_hot_or_cold(Random& random) const {
  if (random.chance(hot_share_) || hot_places_ == places_) return random.below(hot_places_);
  return hot_places_ + random.below(places_ - hot_places_);
}

double Popularity::area_to(double rank) const {
  const double power = 1 - theta_;
  return power == 0 ? std::log(rank) : std::expm1(power * std::log(rank)) / power;
}

double Popularity::rank_at(double area) const {
  const double power = 1 - theta_;
  return std::exp(power == 0 ? area : std::log1p(std::max(-1.0, power * area)) / power);
}

/// Rejection-inversion: the area under x^-theta around each rank is at least that rank's weight,
/// so a point in the area is kept if it falls within the weight.
std::uint64_t Popularity::draw_zipf(Random& random) const {
  while (true) {
    const double area = least_area_ + random.fraction() * (most_area_ - least_area_);
    const double rank = std::clamp(std::round(rank_at(area)), 1.0, static_cast<double>(places_));
    if (area >= area_to(rank + 0.5) - std::pow(rank, -theta_)) {
      return static_cast<std::uint64_t>(Wide{static_cast<std::uint64_t>(rank) - 1} * stride_ %
                                        places_);
    }
  }
}

std::string Popularity::description() const {
  if (kind_ == Kind::uniform) return "";
  if (kind_ == Kind::zoned) return fmt::format("addresses in {} zones", zones_.count());
  if (kind_ == Kind::zipf) return fmt::format("Zipf addresses with theta {}", theta_);
  return fmt::format("{:.4g}% of addresses in the first {:.4g}% of the span", 100 * hot_share_,
                     100 * static_cast<double>(hot_places_) / static_cast<double>(places_));
}

}  // namespace ssdtlm
