#pragma once

#include <cstdint>
#include <string>

#include "hw/base/settings/settings.hpp"
#include "hw/base/util/divisor.hpp"
#include "hw/base/util/index.hpp"

namespace ssdtlm {

struct PageAddress {
  PlaneId plane{};
  std::uint32_t block = 0;
  std::uint32_t page = 0;

  bool operator==(const PageAddress&) const = default;
};

struct SlotAddress {
  PageAddress page;
  std::uint32_t slot = 0;
};

/// Where a die sits.
struct DiePosition {
  std::uint32_t channel = 0;
  std::uint32_t chip = 0;
  std::uint32_t die = 0;  ///< Within its chip.

  /// "die 2.0.1": channel, chip and die.
  [[nodiscard]] std::string name() const;
  /// The path of one of its signals in the waveform.
  [[nodiscard]] std::string signal(std::string_view name) const;
};

/// The shape of the flash, and the numbering of its parts.
///
/// Slots are numbered along the stripe: through a page, across all planes, then down the block.
/// Writes that are striped in order therefore get consecutive numbers.
struct Geometry {
  explicit Geometry(const Settings& settings);

  /// Another flash with the same pages: `sets` planes, each alone on a channel.
  [[nodiscard]] Geometry regrouped(std::uint32_t sets, std::uint32_t blocks,
                                   std::uint32_t pages) const;

  std::uint32_t channels;
  std::uint32_t chips_per_channel;
  std::uint32_t dies_per_chip;
  std::uint32_t planes_per_die;
  std::uint32_t blocks_per_plane;
  std::uint32_t pages_per_block;
  std::uint32_t page_size;
  std::uint32_t slot_size;  ///< The mapping unit.

  std::uint32_t dies = 0;
  std::uint32_t planes = 0;
  std::uint32_t slots_per_page = 0;

  [[nodiscard]] std::uint32_t dies_per_channel() const { return chips_per_channel * dies_per_chip; }
  [[nodiscard]] std::uint32_t slots_per_block() const { return slots_per_page * pages_per_block; }
  [[nodiscard]] std::uint32_t sectors_per_slot() const { return slot_size / sector_size; }
  [[nodiscard]] std::uint32_t sectors_per_page() const { return page_size / sector_size; }
  [[nodiscard]] std::uint64_t pages() const {
    return std::uint64_t{planes} * blocks_per_plane * pages_per_block;
  }
  [[nodiscard]] std::uint64_t slots() const { return pages() * slots_per_page; }

  [[nodiscard]] std::uint32_t channel_of(PlaneId plane) const { return raw(plane) % by_channels_; }
  /// The number of its die in the drive, which is also that of the die's first plane.
  [[nodiscard]] std::uint32_t die_of(PlaneId plane) const { return raw(plane) % by_dies_; }
  [[nodiscard]] std::uint32_t die_on_channel(PlaneId plane) const {
    return die_of(plane) / by_channels_;
  }
  [[nodiscard]] std::uint32_t plane_in_die(PlaneId plane) const { return raw(plane) / by_dies_; }
  [[nodiscard]] DiePosition die_position(std::uint32_t channel, std::uint32_t on_channel) const {
    return {channel, on_channel % chips_per_channel, on_channel / chips_per_channel};
  }

  /// The place of a die in the results: by channel, then chip, then die.
  [[nodiscard]] std::uint32_t listing_index(DiePosition at) const {
    return (at.channel * chips_per_channel + at.chip) * dies_per_chip + at.die;
  }

  /// The name of one of a die's figures in the results.
  [[nodiscard]] std::string figure(DiePosition at, std::string_view name) const;

  [[nodiscard]] SlotId slot_id(PageAddress at, std::uint32_t slot) const {
    return SlotId{
        ((at.block * pages_per_block + at.page) * planes + raw(at.plane)) * slots_per_page + slot};
  }
  [[nodiscard]] SlotAddress locate(SlotId slot) const {
    const std::uint32_t page = raw(slot) / by_page_slots_;
    const std::uint32_t row = page / by_planes_;
    return {{PlaneId{page % by_planes_}, row / by_block_pages_, row % by_block_pages_},
            raw(slot) % by_page_slots_};
  }

  /// "die 2.0.1, plane 0, block 17"
  [[nodiscard]] std::string block_name(PageAddress at) const;
  [[nodiscard]] std::string page_name(PageAddress at) const;

 private:
  void set_divisors();

  Divisor by_channels_;
  Divisor by_dies_;
  Divisor by_planes_;
  Divisor by_block_pages_;
  Divisor by_page_slots_;
};

/// `geometry.shrink`. The settings that a drive is built from are already divided by it.
std::uint32_t shrink_factor(const Settings& settings);

}  // namespace ssdtlm
