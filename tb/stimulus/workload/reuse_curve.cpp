#include "tb/stimulus/workload/reuse_curve.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/size_mix.hpp"

namespace ssdtlm {
namespace {

SizeSetting grain_setting(const std::string& name, const std::string& initial,
                          const std::string& description) {
  return SizeSetting{{.key = "workload." + name,
                      .initial = initial,
                      .min = "512B",
                      .max = "1GiB",
                      .description = description}};
}

const TextSetting workload_reuse{
    {.key = "workload.reuse",
     .description = "Temporal locality of a random pattern, as the percentage of the data that LRU "
                    "caches of some sizes would hit: `1MiB:20,1GiB:85`. See "
                    "[trace models](trace-models.md)."}};
const TextSetting workload_write_reuse{
    {.key = "workload.write_reuse",
     .description = "The same, for caches that see only writes: how soon data is overwritten."}};
const auto workload_reuse_unit = grain_setting(
    "reuse_unit", "4KiB",
    "The aligned pieces that the caches of `workload.reuse` and `workload.write_reuse` hold.");
const TextSetting workload_region_reuse{
    {.key = "workload.region_reuse",
     .description = "Spatial locality: as `workload.reuse`, for caches of whole regions."}};
const auto workload_region_size =
    grain_setting("region_size", "1MiB",
                  "The regions of `workload.region_reuse`; think of what a translation page maps.");
const TextSetting workload_area_reuse{
    {.key = "workload.area_reuse",
     .description = "The same for larger regions: how near to each other the regions in use lie."}};
const auto workload_area_size =
    grain_setting("area_size", "16MiB", "The regions of `workload.area_reuse`.");
const TextSetting workload_write_region_reuse{
    {.key = "workload.write_region_reuse",
     .description = "Spatial locality of writes: as `workload.write_reuse`, for caches of whole "
                    "regions."}};
const auto workload_write_region_size =
    grain_setting("write_region_size", "128KiB",
                  "The regions of `workload.write_region_reuse`; think of an erase block.");
const TextSetting workload_write_sweeps{
    {.key = "workload.write_sweeps",
     .description = "How far writes go through cold data in address order: the percentage of such "
                    "data that lies within the first so many bytes of its sweep."}};
const NumberSetting workload_reuse_scale{{.key = "workload.reuse_scale",
                                          .initial = "1",
                                          .min = "1e-6",
                                          .max = "1e6",
                                          .description =
                                              "Multiplies the sizes in the curves of reuse and "
                                              "sweeps, but for the smallest, for the same load "
                                              "on more or less data."}};

constexpr std::size_t most_curve_points = 256;

/// Sizes in bytes, and percentages.
std::vector<std::pair<std::uint64_t, double>> parse_curve(std::string_view text) {
  const SettingSpec percent{.min = "0", .max = "100", .kind = SettingKind::number};
  std::vector<std::pair<std::uint64_t, double>> points;
  for (const std::string_view part : split(text, ',')) {
    const std::size_t colon = part.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(quote(part) + " is not a size with a percentage, such as 1MiB:20");
    }
    std::string_view number = trim(part.substr(colon + 1));
    if (number.ends_with('%')) number.remove_suffix(1);
    const std::uint64_t size = parse_quantity(trim(part.substr(0, colon)), Dimension::size);
    const double hits = std::get<double>(percent.parse(number));
    if (size <= (points.empty() ? 0 : points.back().first)) {
      throw InputError(quote(part) + " is out of order: the sizes must rise, from above zero");
    }
    if (!points.empty() && hits < points.back().second) {
      throw InputError(quote(part) + " is below the percentage before it, which it includes");
    }
    if (points.size() == most_curve_points) {
      throw InputError(fmt::format("it has more than {} sizes", most_curve_points));
    }
    points.emplace_back(size, hits);
  }
  return points;
}

}  // namespace

const std::array<ReuseKind, 5>& reuse_kinds() {
  static const std::array<ReuseKind, 5> kinds{
      {{workload_reuse, workload_reuse_unit, false, false, 64},
       {workload_write_reuse, workload_reuse_unit, true, false, 64},
       {workload_region_reuse, workload_region_size, false, true, 8},
       {workload_area_reuse, workload_area_size, false, true, 4},
       {workload_write_region_reuse, workload_write_region_size, true, true, 8}}};
  return kinds;
}

const ReuseKind& sweep_kind() {
  static const ReuseKind kind{workload_write_sweeps, workload_reuse_unit, true, false, 256};
  return kind;
}

Grains::Grains(const Settings& settings, const ReuseKind& kind, SectorSpan span)
    : sectors(whole_sectors(settings, kind.grain)), first(span.begin / sectors) {
  const std::uint64_t all = divide_up(span.end, sectors) - first;
  if (all > most_grains) {
    throw InputError(fmt::format("{}: the span holds more than {} of {}; make it larger",
                                 kind.grain.key(), most_grains,
                                 readable_size(sectors * sector_size)));
  }
  count = static_cast<std::uint32_t>(all);
}

ReuseCurve::ReuseCurve(const Settings& settings, const ReuseKind& kind, std::uint64_t grains) {
  const auto grain = static_cast<double>(settings.get(kind.grain));
  const auto unscaled = static_cast<double>(kind.unscaled_depth);
  const double scale = settings.get(workload_reuse_scale);
  try {
    for (const auto& [size, hits] : parse_curve(settings.get(kind.curve))) {
      double exact = static_cast<double>(size) / grain;
      if (exact > unscaled) exact = std::max(unscaled, exact * scale);
      const auto depth =
          static_cast<std::uint64_t>(std::clamp<double>(std::round(exact), 1, most_grains));
      if (!points_.empty() && points_.back().depth == depth) points_.pop_back();
      points_.push_back({depth, hits / 100});
    }
  } catch (const InputError& error) {
    throw InputError(kind.curve.key() + ": " + error.what());
  }
  // Such a cache misses only first touches, and those run out.
  const std::size_t kept = band_of(grains);
  const Point last = kept == 0 ? Point{0, 0} : points_[kept - 1];
  if (kept < points_.size()) {
    hits_left_out_ = points_.back().hit_ratio - last.hit_ratio -
                     share_within(kept, grains) * (points_[kept].hit_ratio - last.hit_ratio);
  }
  points_.resize(kept);
}

std::size_t ReuseCurve::band_of(std::uint64_t depth) const {
  return std::ranges::lower_bound(points_, depth, {}, &Point::depth) - points_.begin();
}

double ReuseCurve::share_within(std::size_t band, std::uint64_t deepest) const {
  if (deepest < least_depth(band)) return 0;
  if (deepest >= points_[band].depth) return 1;
  const auto least = static_cast<double>(least_depth(band));
  return std::log(static_cast<double>(deepest + 1) / least) /
         std::log(static_cast<double>(points_[band].depth + 1) / least);
}

std::uint64_t ReuseCurve::draw_depth(std::size_t band, std::uint64_t deepest,
                                     Random& random) const {
  deepest = std::min(deepest, points_[band].depth);
  const auto least = static_cast<double>(least_depth(band));
  const double depth =
      least * std::pow(static_cast<double>(deepest + 1) / least, random.fraction());
  return std::min(deepest, static_cast<std::uint64_t>(depth));
}

}  // namespace ssdtlm
