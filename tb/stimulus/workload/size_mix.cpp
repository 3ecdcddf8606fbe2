#include "tb/stimulus/workload/size_mix.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {
namespace {

std::uint32_t request_sectors(std::string_view text, std::uint32_t least) {
  const std::uint64_t bytes = parse_quantity(trim(text), Dimension::size);
  if (bytes % sector_size != 0) throw InputError(fmt::format("{}B is no multiple of 512B", bytes));
  if (bytes / sector_size < least || bytes / sector_size > max_request_sectors) {
    throw InputError(fmt::format("{} is not from {}B to 1GiB", quote(text), least * sector_size));
  }
  return static_cast<std::uint32_t>(bytes / sector_size);
}

}  // namespace

std::uint64_t whole_sectors(const Settings& settings, const SizeSetting& setting) {
  const std::uint64_t bytes = settings.get(setting);
  if (bytes % sector_size != 0) {
    throw InputError(fmt::format("{}: {}B is no multiple of 512B", setting.key(), bytes));
  }
  return bytes / sector_size;
}

SizeMix::SizeMix(const std::string& key, std::string_view text, std::uint32_t least) : key_(key) {
  try {
    for (const std::string_view part : split(text, ',')) add(part, least);
    if (ranges_.empty()) throw InputError("no size has a weight above zero");
  } catch (const InputError& error) {
    throw InputError(key + ": " + error.what());
  }
}

void SizeMix::add(std::string_view part, std::uint32_t least) {
  double weight = 1;
  if (const std::size_t colon = part.find(':'); colon != std::string_view::npos) {
    const SettingSpec weights{.min = "0", .max = "1e12", .kind = SettingKind::number};
    weight = std::get<double>(weights.parse(part.substr(colon + 1)));
    part = part.substr(0, colon);
  }
  const std::size_t dash = part.find('-');
  const std::uint32_t from = request_sectors(part.substr(0, dash), least);
  const std::uint32_t to =
      dash == std::string_view::npos ? from : request_sectors(part.substr(dash + 1), least);
  if (to < from) throw InputError(quote(part) + " ends below its start");
  if (weight == 0) return;
  ranges_.push_back({from, to, weight + (ranges_.empty() ? 0 : ranges_.back().weight_so_far)});
  smallest_ = std::min(smallest_, from);
  largest_ = std::max(largest_, ranges_.back().last());
}

double SizeMix::mean() const {
  double sum = 0;
  double weight = 0;
  for (const Range& range : ranges_) {
    sum += (range.weight_so_far - weight) * (range.from + range.last()) / 2;
    weight = range.weight_so_far;
  }
  return sum / weight;
}

std::uint32_t SizeMix::draw_mixed(Random& random) const {
  const double point = random.fraction() * ranges_.back().weight_so_far;
  const Range& range = *std::ranges::lower_bound(ranges_, point, {}, &Range::weight_so_far);
  const std::uint32_t choices = (range.to - range.from) / range.step() + 1;
  return range.from + range.step() * static_cast<std::uint32_t>(random.below(choices));
}

}  // namespace ssdtlm
