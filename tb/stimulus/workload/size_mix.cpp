#include "tb/stimulus/workload/size_mix.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {
namespace {

std::uint32_t request_sectors(std::string_view text) {
  const std::uint64_t bytes = parse_quantity(trim(text), Dimension::size);
  if (bytes % sector_size != 0) throw InputError(fmt::format("{}B is no multiple of 512B", bytes));
  if (bytes == 0 || bytes / sector_size > max_request_sectors) {
    throw InputError(quote(text) + " is not from 512B to 1GiB");
  }
  return static_cast<std::uint32_t>(bytes / sector_size);
}

}  // namespace

SizeMix::SizeMix(const std::string& key, std::string_view text) : key_(key) {
  try {
    for (const std::string_view part : split(text, ',')) add(part);
    if (ranges_.empty()) throw InputError("no size has a weight above zero");
  } catch (const InputError& error) {
    throw InputError(key + ": " + error.what());
  }
}

void SizeMix::add(std::string_view part) {
  double weight = 1;
  if (const std::size_t colon = part.find(':'); colon != std::string_view::npos) {
    const SettingSpec weights{.min = "0", .max = "1e12", .kind = SettingKind::number};
    weight = std::get<double>(weights.parse(part.substr(colon + 1)));
    part = part.substr(0, colon);
  }
  const std::size_t dash = part.find('-');
  const std::uint32_t from = request_sectors(part.substr(0, dash));
  const std::uint32_t to =
      dash == std::string_view::npos ? from : request_sectors(part.substr(dash + 1));
  if (to < from) throw InputError(quote(part) + " ends below its start");
  if (weight == 0) return;
  ranges_.push_back({from, to, weight + (ranges_.empty() ? 0 : ranges_.back().weight_so_far)});
  smallest_ = std::min(smallest_, from);
  largest_ = std::max(largest_, to / from * from);
}

double SizeMix::mean() const {
  double sum = 0;
  double weight = 0;
  for (const Range& range : ranges_) {
    const std::uint32_t last = range.to / range.from * range.from;
    sum += (range.weight_so_far - weight) * (range.from + last) / 2;
    weight = range.weight_so_far;
  }
  return sum / weight;
}

std::uint32_t SizeMix::draw_mixed(Random& random) const {
  const double point = random.fraction() * ranges_.back().weight_so_far;
  const Range& range = *std::ranges::lower_bound(ranges_, point, {}, &Range::weight_so_far);
  return range.from * static_cast<std::uint32_t>(1 + random.below(range.to / range.from));
}

}  // namespace ssdtlm
