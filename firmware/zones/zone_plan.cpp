#include "firmware/zones/zone_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include <fmt/format.h>

#include "firmware/superblocks/superblocks.hpp"
#include "hw/base/namespaces.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const CountSetting zns_namespaces{
    {.key = "zns.namespaces",
     .initial = "0",
     .max = "1024",
     .description = "So many of the last of `nvme.namespaces` are zoned, and have their share of "
                    "the flash to themselves."}};
const SizeSetting zns_zone_capacity{
    {.key = "zns.zone_capacity",
     .initial = "auto",
     .min = "512B",
     .max = "1TiB",
     .word = "auto",
     .description = "The bytes that a zone holds, in whole superblocks of its own, which are "
                    "`ftl.superblock_dies` wide. `auto` is `zns.zone_size` if that is given, or "
                    "else one superblock."}};
const SizeSetting zns_zone_size{
    {.key = "zns.zone_size",
     .initial = "auto",
     .min = "512B",
     .max = "1TiB",
     .word = "auto",
     .description = "The addresses from the start of one zone to the next. `auto` is the least "
                    "power of two that holds its capacity."}};
const CountSetting zns_max_open{
    {.key = "zns.max_open",
     .initial = "auto",
     .min = "1",
     .max = "65536",
     .word = "auto",
     .description = "The zones of a namespace that can be open at once. Each has a buffer for a "
                    "program unit. `auto` is 14, or `zns.max_active` if that is less."}};
const CountSetting zns_max_active{
    {.key = "zns.max_active",
     .initial = "auto",
     .min = "1",
     .max = "65536",
     .word = "auto",
     .description = "Those that can be open or closed. `auto` is `zns.max_open`."}};
const CountSetting zns_read_only_zones{
    {.key = "zns.read_only_zones",
     .initial = "0",
     .max = "1000000",
     .description = "So many zones at the end of each zoned namespace are read-only, as worn-out "
                    "ones would be, and hold zeros."}};

constexpr std::uint32_t usual_open_zones = 14;
constexpr std::uint32_t most_zones = 1U << 20U;

std::string exact_size(std::uint64_t bytes) { return format_quantity(bytes, Dimension::size); }

}  // namespace

std::uint32_t zoned_namespaces(const Settings& settings) {
  const std::uint32_t zoned = settings.get32(zns_namespaces);
  if (zoned == 0) return 0;
  if (settings.holds("host.interface", "sata"))
    throw InputError("zns.namespaces: zoned namespaces are NVMe's, and host.interface is sata");
  if (zoned > namespace_count(settings)) {
    throw InputError(fmt::format("zns.namespaces: the drive has {} in all; raise nvme.namespaces",
                                 namespace_count(settings)));
  }
  if (zoned == namespace_count(settings) && !settings.holds("fdp.handles", "0")) {
    throw InputError(
        "fdp.handles: they are for conventional namespaces, and all are zoned; raise "
        "nvme.namespaces, or give the host-side log its own (host_log.handles)");
  }
  if (!settings.holds("ftl.reserved_namespaces", "0"))
    throw InputError("ftl.reserved_namespaces: zones lie on all dies, so none can be reserved");
  if (shrink_factor(settings) != 1)
    throw InputError("geometry.shrink: a drive with zones needs none, and cannot be shrunk");
  return zoned;
}

std::uint64_t conventional_share(const Settings& settings, std::uint64_t amount) {
  const std::uint32_t zoned = zoned_namespaces(settings);
  if (zoned == 0) return amount;
  return amount * (namespace_count(settings) - zoned) / namespace_count(settings);
}

ZonePlan::ZonePlan(const FirmwareContext& context, std::uint32_t first, std::uint32_t end)
    : pages(context.superblocks->map().layout(false)),
      slot_sectors(context.flash.sectors_per_slot()),
      page_sectors(context.flash.sectors_per_page()),
      page_slots(context.flash.slots_per_page),
      first_block(first),
      end_block(end),
      layout{.namespaces = zoned_namespaces(context.settings),
             .first_sector = std::uint64_t{context.units} * slot_sectors},
      journal_slc(context.word_line > 1),
      journal_pages(context.superblocks->map().layout(journal_slc)) {
  if (journal_pages.pages() < 2)
    throw InputError("geometry.pages_per_block: zones need superblocks of two word lines or more");
  size_zones(context);
  count_zones(context);
}

void ZonePlan::size_zones(const FirmwareContext& context) {
  const Settings& settings = context.settings;
  const Geometry& flash = context.flash;
  for (const SizeSetting* size : {&zns_zone_capacity, &zns_zone_size}) {
    if (settings.get(*size) % flash.slot_size == 0) continue;
    throw InputError(fmt::format("{}: {} is no multiple of the mapping unit, {}", size->key(),
                                 exact_size(settings.get(*size)), exact_size(flash.slot_size)));
  }
  std::uint64_t size = settings.get(zns_zone_size);
  std::uint64_t capacity = settings.get(zns_zone_capacity);
  if (capacity == 0) capacity = size != 0 ? size : std::uint64_t{pages.pages()} * flash.page_size;
  if (size == 0) size = std::bit_ceil(capacity / flash.slot_size) * flash.slot_size;
  if (size < capacity) {
    throw InputError(fmt::format("zns.zone_size: {} is less than zns.zone_capacity, {}",
                                 exact_size(size), exact_size(capacity)));
  }
  if (size / sector_size > std::numeric_limits<std::uint32_t>::max())
    throw InputError("ftl.superblock_dies: a zone cannot have more than 1TiB; give it fewer dies");
  layout.zone_sectors = static_cast<std::uint32_t>(size / sector_size);
  layout.capacity_sectors = static_cast<std::uint32_t>(capacity / sector_size);

  const auto last = static_cast<std::uint32_t>(divide_up(capacity, flash.page_size) - 1);
  // A stripe gets its parity only when its row is whole.
  zone_pages = pages.row_stripes() == 0 ? last + unit_left(last)
                                        : (last / pages.row_pages() + 1) * pages.row_pages();
  zone_superblocks = last / pages.pages() + 1;
}

std::uint64_t ZonePlan::plan_for(const FirmwareContext& context, std::uint32_t zones) {
  const std::uint32_t open = context.settings.get32(zns_max_open);
  const std::uint32_t active = context.settings.get32(zns_max_active);
  if (active != 0 && active < open)
    throw InputError(fmt::format("zns.max_active: {} is less than zns.max_open, {}", active, open));
  layout.zones = zones;
  layout.most_open = std::min(open != 0 ? open : usual_open_zones, zones);
  layout.most_active = active != 0 ? std::min(active, zones) : layout.most_open;
  layout.most_open = std::min(layout.most_open, layout.most_active);

  table_pages = static_cast<std::uint32_t>(
      divide_up(layout.count() * sizeof(std::uint32_t), context.flash.page_size));
  const std::uint64_t checkpoint =
      table_pages + std::uint64_t{layout.namespaces} * layout.most_active * pages.unit();
  journal_superblocks =
      static_cast<std::uint32_t>(divide_up(2 * checkpoint, journal_pages.pages() - 1));
  // The next checkpoint is written before the last is given up, and one more superblock takes the
  // copy of wear levelling or recovery.
  return std::uint64_t{layout.count()} * zone_superblocks + 2ULL * journal_superblocks + 1;
}

void ZonePlan::count_zones(const FirmwareContext& context) {
  const Settings& settings = context.settings;
  const std::uint64_t superblocks =
      std::uint64_t{end_block - first_block} * context.geometry.planes;
  const auto asked = static_cast<std::uint32_t>(
      std::uint64_t{exported_units(settings, context.flash)} * slot_sectors /
      namespace_count(settings) / layout.capacity_sectors);
  const auto counts = std::views::iota(0U, std::min(asked, most_zones / layout.namespaces + 1));
  const auto fits = [&](std::uint32_t less_one) {
    return plan_for(context, less_one + 1) <= superblocks;
  };
  const auto zones =
      static_cast<std::uint32_t>(std::ranges::partition_point(counts, fits) - counts.begin());
  const std::uint64_t capacity = std::uint64_t{layout.capacity_sectors} * sector_size;
  if (zones == 0) {
    throw InputError(fmt::format(
        "zns.zone_capacity: the drive has no room for a zone of {} in each zoned namespace beside "
        "their journal; it has {} superblocks of {} for them",
        exact_size(capacity), superblocks,
        exact_size(std::uint64_t{pages.pages()} * context.flash.page_size)));
  }
  plan_for(context, zones);
  if (layout.count() > most_zones)
    throw InputError(fmt::format("zns.zone_capacity: it makes more than {} zones", most_zones));
  if (zones < asked && !settings.holds("ftl.capacity", "auto")) {
    throw InputError(fmt::format(
        "ftl.capacity: the flash has no room for so many zones; the most that works is {}",
        exact_size(capacity * zones * namespace_count(settings))));
  }
  if ((layout.first_sector + layout.sectors()) / slot_sectors >= raw(no_slot))
    throw InputError("zns.zone_size: the zones would span more than 2^32 mapping units");
  layout.read_only = settings.get32(zns_read_only_zones);
  if (layout.read_only >= zones)
    throw InputError(fmt::format("zns.read_only_zones: a namespace has only {} zones", zones));
}

}  // namespace ssdtlm
