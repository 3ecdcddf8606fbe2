#include "tb/stimulus/host_log/log_layout.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "hw/base/namespaces.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const FlagSetting log_enabled{
    {.key = "host_log.enabled",
     .initial = "false",
     .description = "The host turns a block load into zone writes, with a map and cleaning of its "
                    "own. The drive must have one namespace, which is zoned."}};
const SizeSetting log_block_size{
    {.key = "host_log.block_size",
     .initial = "4KiB",
     .min = "512B",
     .max = "1MiB",
     .description = "The bytes that one entry of the log's map stands for. A write of a part of "
                    "them reads the rest first."}};
const NumberSetting log_spare_factor{
    {.key = "host_log.spare_factor",
     .initial = "0.1",
     .min = "0",
     .max = "0.99",
     .description = "The share of the zones' capacity that the log hides from the load."}};
const SizeSetting log_capacity{{.key = "host_log.capacity",
                                .initial = "auto",
                                .min = "512B",
                                .word = "auto",
                                .description =
                                    "The bytes that the log offers the load, in place of "
                                    "`host_log.spare_factor`."}};
const CountSetting log_handles{
    {.key = "host_log.handles",
     .initial = "1",
     .min = "1",
     .max = "128",
     .description = "The placement handles that the log offers the load. Each has an open zone, "
                    "and cleaning has another."}};
const CountSetting log_empty_zones{
    {.key = "host_log.empty_zones",
     .initial = "2",
     .min = "1",
     .max = "1000000",
     .description = "The log cleans while no more than so many zones are empty."}};
const CountSetting log_cleaning_depth{
    {.key = "host_log.cleaning_depth",
     .initial = "32",
     .min = "1",
     .max = "65536",
     .description = "The copies, of up to 128KiB each, that cleaning has under way."}};

std::string exact(std::uint64_t bytes) { return format_quantity(bytes, Dimension::size); }

void cut_into_blocks(LogLayout& log, const Settings& settings, const ZoneLayout& drive) {
  const std::uint64_t bytes = settings.get(log_block_size);
  const std::uint64_t zone_bytes = std::uint64_t{drive.capacity_sectors} * sector_size;
  if (bytes % sector_size != 0 || zone_bytes % bytes != 0) {
    throw InputError(
        fmt::format("host_log.block_size: {} must be whole sectors, and divide a zone's {}",
                    exact(bytes), exact(zone_bytes)));
  }
  log.block_sectors = static_cast<std::uint32_t>(bytes / sector_size);
  log.zone_blocks = drive.capacity_sectors / log.block_sectors;
  if (std::uint64_t{log.zones} * log.zone_blocks >= std::numeric_limits<std::uint32_t>::max())
    throw InputError("host_log.block_size: the log has at most 2^32 - 2 blocks; make them larger");
}

/// With more, a writer could wait for an empty zone while no full one has anything stale.
std::uint64_t most_bytes(const LogLayout& log) {
  const std::uint32_t aside = log.handles + 1 + log.empty_zones;
  if (log.zones > aside) return log.block_bytes() * (log.zones - aside) * log.zone_blocks;
  throw InputError(fmt::format(
      "host_log.enabled: the log keeps {} zones open or empty, and the drive has {}; make them "
      "smaller (zns.zone_capacity, ftl.superblock_dies)",
      aside, log.zones));
}

std::uint64_t bytes_offered(const LogLayout& log, const Settings& settings) {
  const std::uint64_t most = most_bytes(log);
  const std::uint64_t given = settings.get(log_capacity);
  const auto all = static_cast<double>(log.block_bytes() * log.places());
  const std::uint64_t bytes =
      given != 0 ? given : static_cast<std::uint64_t>(all * (1 - settings.get(log_spare_factor)));
  if (bytes <= most) return bytes;
  throw InputError(fmt::format(
      "{}: it leaves the log too few of its {} zones to clean with; the most that works is "
      "host_log.capacity={}",
      given != 0 ? log_capacity.key() : log_spare_factor.key(), log.zones, exact(most)));
}

}  // namespace

bool LogLayout::is_asked_for(const Settings& settings) { return settings.get(log_enabled); }

std::optional<LogLayout> LogLayout::of(const Settings& settings, const ZoneLayout& drive,
                                       std::uint64_t page_size) {
  if (!is_asked_for(settings)) return std::nullopt;
  if (drive.namespaces != 1 || namespace_count(settings) != 1) {
    throw InputError(
        "host_log.enabled: the log needs a drive with one namespace, which is zoned; set "
        "nvme.namespaces=1 and zns.namespaces=1");
  }
  LogLayout log{.zones = drive.zones - drive.read_only,
                .zone_sectors = drive.zone_sectors,
                .handles = settings.get32(log_handles),
                .empty_zones = settings.get32(log_empty_zones),
                .cleaning_depth = settings.get32(log_cleaning_depth)};
  if (const auto most = std::min(drive.most_open, drive.most_active); log.handles >= most) {
    throw InputError(fmt::format(
        "host_log.handles: with its cleaner the log keeps {} zones open, and the drive allows {} "
        "(zns.max_open, zns.max_active)",
        log.handles + 1, most));
  }
  cut_into_blocks(log, settings, drive);
  const std::uint64_t step = std::lcm(page_size, log.block_bytes());
  log.blocks =
      static_cast<std::uint32_t>(bytes_offered(log, settings) / step * step / log.block_bytes());
  if (log.blocks == 0)
    throw InputError(fmt::format("host_log.capacity: it must be at least {}", exact(step)));
  return log;
}

}  // namespace ssdtlm
