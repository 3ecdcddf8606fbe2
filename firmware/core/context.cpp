#include "firmware/core/context.hpp"

#include <cmath>

#include <fmt/format.h>

#include "hw/base/settings/clock.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const NumberSetting spare_factor{
    {.key = "ftl.spare_factor",
     .initial = "0.07",
     .min = "0",
     .max = "0.99",
     .description = "(raw - exported) / raw capacity. The drive exports whole pages."}};
const SizeSetting ftl_capacity{
    {.key = "ftl.capacity",
     .initial = "auto",
     .min = "512B",
     .word = "auto",
     .description = "The bytes that the drive exports, rounded down to mapping units. If it is "
                    "given, it decides the spare factor."}};

/// A spare factor counts to nine decimals, so that its binary rounding cannot lose a page.
constexpr std::uint64_t spare_scale = 1'000'000'000;

std::uint64_t exported_pages(const Geometry& geometry, std::uint64_t scaled_spare) {
  return geometry.pages() * (spare_scale - scaled_spare) / spare_scale;
}

}  // namespace

CountSetting cycle_setting(const std::string& step, const std::string& initial,
                           const std::string& description) {
  return CountSetting{{.key = "cycles." + step,
                       .initial = initial,
                       .max = "1000000000",
                       .description = description}};
}

std::uint32_t exported_units(const Settings& settings, const Geometry& geometry) {
  if (const std::uint64_t bytes = settings.get(ftl_capacity); bytes != 0) {
    const std::uint64_t raw_bytes = geometry.pages() * geometry.page_size;
    if (bytes < geometry.page_size || bytes > raw_bytes) {
      throw InputError(fmt::format(
          "ftl.capacity: {}B is not between a page and the {}B of the flash", bytes, raw_bytes));
    }
    return static_cast<std::uint32_t>(bytes / geometry.slot_size);
  }
  const auto spare =
      static_cast<std::uint64_t>(std::llround(settings.get(spare_factor) * spare_scale));
  const std::uint64_t pages = exported_pages(geometry, spare);
  if (pages == 0) throw InputError("ftl.spare_factor: it leaves the host no page of this drive");
  return static_cast<std::uint32_t>(pages * geometry.slots_per_page);
}

FirmwareContext::FirmwareContext(const Environment& environment, Hal& drive_hal)
    : FirmwareContext(environment, environment.geometry, drive_hal) {}

FirmwareContext::FirmwareContext(const Environment& environment, const Geometry& seen, Hal& layer)
    : Environment{environment.settings, seen, environment.statistics, environment.signals,
                  environment.random},
      hal(layer),
      flash(environment.geometry),
      units(exported_units(settings, flash)) {
  statistics.derived("map.ram_bytes",
                     "RAM that a real controller would spend on the scheme's tables.",
                     [this](Time) { return claimed_ram_; });
}

Cost FirmwareContext::cost(const CountSetting& step) const {
  return {settings.get(frequency_setting).unlimited() ? 0 : settings.get(step),
          &statistics.counter(step.key(), "Cycles spent on this step of the firmware.")};
}

void FirmwareContext::require_spare(std::uint64_t most_units) const {
  if (units <= most_units) return;
  // With zoned namespaces, the scheme has only a share of what the drive exports.
  const std::uint64_t most_pages =
      most_units / geometry.slots_per_page * exported_units(settings, flash) / units;
  if (most_pages != 0 && settings.get(ftl_capacity) != 0) {
    throw InputError(
        fmt::format("ftl.capacity: it leaves this scheme too few blocks to reclaim space with; "
                    "the most that works on this drive is {}B",
                    most_pages * geometry.page_size * shrink_factor(settings)));
  }
  constexpr std::uint64_t step = spare_scale / 1'000'000;
  for (std::uint64_t spare = 0; most_pages != 0 && spare <= spare_scale / 100 * 99; spare += step) {
    if (exported_pages(flash, spare) > most_pages) continue;
    throw InputError(
        fmt::format("ftl.spare_factor: {} leaves this scheme too few blocks to reclaim space with; "
                    "the least that works on this drive is {}",
                    settings.get(spare_factor), static_cast<double>(spare) / spare_scale));
  }
  throw InputError(
      fmt::format("geometry.blocks_per_plane: {} blocks leave this scheme too few to reclaim space "
                  "with, at any ftl.spare_factor",
                  flash.blocks_per_plane));
}

}  // namespace ssdtlm
