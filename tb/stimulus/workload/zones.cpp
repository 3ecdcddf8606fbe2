#include "tb/stimulus/workload/zones.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr double rounding_slack = 1e-6;

double zone_percentage(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  const SettingSpec percentages{.min = "0", .max = "100", .kind = SettingKind::number};
  return text.empty() ? 0 : std::get<double>(percentages.parse(text));
}

}  // namespace

Zones::Zones(std::string_view text, const ReadSize& bytes) : in_bytes_(bytes != nullptr) {
  double shares = 0;
  double sizes = 0;
  for (const std::string_view zone : split(text, ':')) {
    const std::size_t slash = std::min(zone.find('/'), zone.size());
    const std::string_view size = trim(zone.substr(std::min(slash + 1, zone.size())));
    shares += zone_percentage(trim(zone.substr(0, slash)));
    zones_.push_back({shares, 0, bytes ? static_cast<double>(bytes(size)) : zone_percentage(size)});
    sizes += zones_.back().size;
  }
  if (std::abs(shares - 100) > rounding_slack)
    throw InputError(fmt::format("the zones' shares add up to {}%, and not to 100%", shares));
  if (!in_bytes_ && sizes > 100 + rounding_slack)
    throw InputError(fmt::format("the zones' sizes add up to {}% of the span", sizes));
  const auto open = static_cast<double>(std::ranges::count(zones_, 0.0, &Zone::size));
  double end = 0;
  for (Zone& zone : zones_) {
    if (zone.size == 0 && !in_bytes_) zone.size = std::max(0.0, 100 - sizes) / open;
    zone.begin = end;
    end += zone.size;
  }
  zones_.back().share_so_far = 100;
}

std::uint64_t Zones::bytes() const {
  return in_bytes_ ? static_cast<std::uint64_t>(zones_.back().begin + zones_.back().size) : 0;
}

std::uint64_t Zones::draw(Random& random, std::uint64_t places, std::uint64_t step) const {
  const Zone& zone =
      *std::ranges::upper_bound(zones_, 100 * random.fraction(), {}, &Zone::share_so_far);
  const auto in_places = [&](double size) {
    return static_cast<std::uint64_t>(in_bytes_ ? size / static_cast<double>(step)
                                                : size * static_cast<double>(places) / 100);
  };
  return std::min(in_places(zone.begin) + random.below(in_places(zone.size)), places - 1);
}

}  // namespace ssdtlm
