#include "hw/base/geometry.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t most_dies = 16384;
constexpr std::uint32_t usual_mapping_unit = 4096;
/// What the words of `ftl.mapping_unit` read as. Neither is a possible size.
constexpr std::uint32_t whole_page = 0;
constexpr std::uint32_t usual_if_possible = 1;

const CountSetting channels_setting{
    {.key = "geometry.channels",
     .initial = "8",
     .min = "1",
     .max = "1024",
     .description = "Flash channels, each with its own bus and flash controller."}};
const CountSetting chips_setting{
    {.key = "geometry.chips_per_channel",
     .initial = "2",
     .min = "1",
     .max = "1024",
     .description = "Chips on each channel. A drive has at most 16384 dies in all."}};
const CountSetting dies_setting{{.key = "geometry.dies_per_chip",
                                 .initial = "2",
                                 .min = "1",
                                 .max = "1024",
                                 .description = "Dies in each chip. They work independently."}};
const CountSetting planes_setting{{.key = "geometry.planes_per_die",
                                   .initial = "4",
                                   .min = "1",
                                   .max = "64",
                                   .description = "Planes in each die."}};
const CountSetting blocks_setting{{.key = "geometry.blocks_per_plane",
                                   .initial = "683",
                                   .plain = "512",
                                   .min = "1",
                                   .max = "16777216",
                                   .description = "Erase blocks in each plane."}};
const CountSetting pages_setting{{.key = "geometry.pages_per_block",
                                  .initial = "384",
                                  .plain = "512",
                                  .min = "1",
                                  .max = "65536",
                                  .description = "Pages in each block."}};
const SizeSetting page_size_setting{{.key = "geometry.page_size",
                                     .initial = "16KiB",
                                     .min = "512B",
                                     .max = "1MiB",
                                     .description = "Data bytes in a page, a multiple of 512."}};
const SizeSetting mapping_unit_setting{
    {.key = "ftl.mapping_unit",
     .initial = "scheme",
     .plain = "auto",
     .min = "512B",
     .max = "1MiB",
     .word = "auto",
     .word_value = whole_page,
     .other_words = {{"scheme", usual_if_possible}},
     .description = "Bytes that one map entry covers. It divides the page into slots, each valid "
                    "or stale on its own. `auto` is a page, and a quarter of one under `mrsm`. "
                    "`scheme` is 4KiB wherever the scheme and the drive can have it, and otherwise "
                    "as `auto`."}};
const CountSetting shrink_setting{
    {.key = "geometry.shrink",
     .initial = "1",
     .min = "1",
     .max = "65536",
     .description =
         "Simulates a drive and a load that are so many times smaller, and give the same "
         "rates: it divides the pages of a block, the erase time, the map's RAM, the spans "
         "and the durations."}};

}  // namespace

std::uint32_t shrink_factor(const Settings& settings) { return settings.get32(shrink_setting); }

std::string DiePosition::name() const { return fmt::format("die {}.{}.{}", channel, chip, die); }

std::string DiePosition::signal(std::string_view name) const {
  return fmt::format("channel{}.chip{}.die{}.{}", channel, chip, die, name);
}

std::string Geometry::figure(DiePosition at, std::string_view name) const {
  return fmt::format("dies.{}.{}", listing_index(at), name);
}

Geometry::Geometry(const Settings& settings)
    : channels(settings.get32(channels_setting)),
      chips_per_channel(settings.get32(chips_setting)),
      dies_per_chip(settings.get32(dies_setting)),
      planes_per_die(settings.get32(planes_setting)),
      blocks_per_plane(settings.get32(blocks_setting)),
      pages_per_block(settings.get32(pages_setting)),
      page_size(settings.get32(page_size_setting)),
      slot_size(settings.get32(mapping_unit_setting)) {
  dies = channels * dies_per_channel();
  if (dies > most_dies) {
    throw InputError(
        fmt::format("geometry: {} dies are more than the limit of {}", dies, most_dies));
  }
  planes = dies * planes_per_die;
  const auto can_be_numbered = [this](std::uint32_t unit) {
    return Wide{pages()} * (page_size / unit) < raw(no_slot);
  };
  if (slot_size == usual_if_possible) {
    const bool possible =
        page_size % usual_mapping_unit == 0 && can_be_numbered(usual_mapping_unit);
    slot_size = possible ? usual_mapping_unit : whole_page;
  }
  if (slot_size == whole_page) slot_size = page_size;
  if (page_size % sector_size != 0) {
    throw InputError(fmt::format("geometry.page_size: {}B is no multiple of 512B", page_size));
  }
  if (slot_size % sector_size != 0 || page_size % slot_size != 0) {
    throw InputError(fmt::format(
        "ftl.mapping_unit: {}B must be a multiple of 512B that divides geometry.page_size, {}B",
        slot_size, page_size));
  }
  slots_per_page = page_size / slot_size;
  if (!can_be_numbered(slot_size)) {
    throw InputError(fmt::format(
        "geometry: the drive has more than the limit of {} mapping units; use fewer blocks or a "
        "larger ftl.mapping_unit",
        raw(no_slot) - 1));
  }
  set_divisors();
}

Geometry Geometry::regrouped(std::uint32_t sets, std::uint32_t blocks, std::uint32_t pages) const {
  Geometry other = *this;
  other.channels = other.dies = other.planes = sets;
  other.chips_per_channel = other.dies_per_chip = other.planes_per_die = 1;
  other.blocks_per_plane = blocks;
  other.pages_per_block = pages;
  other.set_divisors();
  return other;
}

void Geometry::set_divisors() {
  by_channels_ = Divisor(channels);
  by_dies_ = Divisor(dies);
  by_planes_ = Divisor(planes);
  by_block_pages_ = Divisor(pages_per_block);
  by_page_slots_ = Divisor(slots_per_page);
}

std::string Geometry::block_name(PageAddress at) const {
  return fmt::format("{}, plane {}, block {}",
                     die_position(channel_of(at.plane), die_on_channel(at.plane)).name(),
                     plane_in_die(at.plane), at.block);
}

std::string Geometry::page_name(PageAddress at) const {
  return fmt::format("{}, page {}", block_name(at), at.page);
}

}  // namespace ssdtlm
