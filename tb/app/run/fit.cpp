#include "tb/app/run/fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "firmware/page_mapped/map_store.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/host/link.hpp"
#include "tb/app/run/load.hpp"
#include "tb/drive/drive_settings.hpp"
#include "tb/stimulus/host_log/log_layout.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting geometry_fit{
    {.key = "geometry.fit",
     .initial = "none",
     .choices = one_of({"none", "trace"}),
     .description = "With `trace`, `geometry.blocks_per_plane` is the least that exports the "
                    "extents of the largest trace in each namespace, and leaves each plane 8 spare "
                    "blocks: the DFTL paper's active region."}};

const std::string blocks_key = "geometry.blocks_per_plane";

/// The same for every scheme, so that all are compared on one drive.
constexpr double least_spare_blocks = 8;

double spare_of(const Settings& settings) {
  return std::get<double>(settings.value("ftl.spare_factor"));
}

std::uint64_t blocks_for_spare(const Settings& settings) {
  const double spare = spare_of(settings);
  return spare == 0 ? 1 : static_cast<std::uint64_t>(std::ceil(least_spare_blocks / spare));
}

std::uint64_t capacity_with(Settings settings, std::uint64_t blocks) {
  settings.set(blocks_key, std::to_string(blocks));
  return shape_for_load(settings, shape_of_drive(settings)).capacity;
}

/// The least from `blocks` on with which the load has so many bytes.
std::uint64_t blocks_for(const Settings& settings, std::uint64_t needed, std::uint64_t blocks) {
  // A drive with few zones has no room for the host-side log at all.
  const std::uint64_t hopeless = LogLayout::is_asked_for(settings) ? 4 * blocks + 256 : 0;
  for (;; ++blocks) {
    try {
      if (capacity_with(settings, blocks) >= needed) return blocks;
    } catch (const InputError&) {
      if (blocks >= hopeless) throw;
    }
  }
}

}  // namespace

DriveShape shape_of_drive(const Settings& settings, const Geometry& geometry,
                          std::uint64_t capacity) {
  // A trace is placed alike, whatever unit each scheme comes to.
  const std::uint32_t largest_unit =
      settings.holds("ftl.mapping_unit", "scheme") ? geometry.page_size : geometry.slot_size;
  return {.capacity = capacity,
          .block_size = std::uint64_t{geometry.page_size} * geometry.pages_per_block,
          .page_size = geometry.page_size,
          .mapping_unit = geometry.slot_size,
          .translation_reach = std::uint64_t{geometry.page_size} / map_entry_bytes * largest_unit,
          .link = link_rate(settings),
          .shrink = shrink_factor(settings)};
}

DriveShape shape_of_drive(const DriveModel& drive) {
  DriveShape shape = shape_of_drive(drive.shown_settings(), drive.geometry(), drive.capacity());
  shape.zones = drive.namespaces().zones();
  shape.fdp = drive.namespaces().fdp();
  return shape;
}

DriveShape shape_of_drive(const Settings& settings) {
  const Geometry geometry(settings);
  DriveShape shape = shape_of_drive(
      settings, geometry, std::uint64_t{exported_units(settings, geometry)} * geometry.slot_size);
  if (settings.holds("zns.namespaces", "0") && settings.holds("fdp.handles", "0")) return shape;
  const Namespaces namespaces = namespaces_of_drive(settings);
  shape.capacity = namespaces.sectors(0) * sector_size;
  shape.zones = namespaces.zones();
  shape.fdp = namespaces.fdp();
  return shape;
}

Settings fit_drive(Settings settings) {
  if (settings.get(geometry_fit) == "none") return settings;
  if (!settings.holds("ftl.capacity", "auto"))
    throw InputError("geometry.fit: it chooses the capacity, so ftl.capacity cannot be given too");
  if (!settings.holds("host_log.capacity", "auto"))
    throw InputError(
        "geometry.fit: it chooses the capacity, so host_log.capacity cannot be given too");
  if (!settings.holds("zns.namespaces", "0") && !LogLayout::is_asked_for(settings)) {
    throw InputError(
        "geometry.fit: it fits a drive with zones only to a block trace (host_log.enabled=true); "
        "for a trace of zones give ftl.capacity");
  }
  settings.set(blocks_key, "1");
  const Geometry row(settings);  // One block of every plane.
  const std::uint64_t needed = capacity_for_traces(settings, shape_of_drive(settings, row, 0));
  if (needed == 0) throw InputError("geometry.fit: there is no trace to fit the drive to");
  const double exported_by_row =
      static_cast<double>(row.pages() * row.page_size) * (1 - spare_of(settings));
  const auto for_trace = static_cast<std::uint64_t>(static_cast<double>(needed) / exported_by_row);
  std::uint64_t blocks = std::max(for_trace, blocks_for_spare(settings));
  try {
    blocks = blocks_for(settings, needed, blocks);
  } catch (const InputError& error) {
    throw InputError(fmt::format("geometry.fit: no drive holds the trace's {} of extents: {}",
                                 readable_size(needed), error.what()));
  }
  settings.set(blocks_key, std::to_string(blocks));
  return settings;
}

void warn_of_loose_fit(const Settings& settings, DriveModel& drive) {
  if (settings.get(geometry_fit) == "none" ||
      drive.geometry().blocks_per_plane != blocks_for_spare(settings)) {
    return;
  }
  drive.hardware().statistics.warn(
      [capacity = shape_for_load(settings, shape_of_drive(drive)).capacity] {
        return fmt::format(
            "The trace takes less than the {} of the fitted drive, whose planes each need spare "
            "blocks. "
            "For a closer fit use fewer planes, smaller blocks or a larger ftl.spare_factor.",
            readable_size(capacity));
      });
}

}  // namespace ssdtlm
