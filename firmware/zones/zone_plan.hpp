#pragma once

#include <cstdint>

#include "firmware/core/context.hpp"
#include "firmware/superblocks/stripe_layout.hpp"

namespace ssdtlm {

/// The namespaces that the settings make zoned.
std::uint32_t zoned_namespaces(const Settings& settings);
/// The conventional namespaces' part of an amount, such as the blocks of a plane.
std::uint64_t conventional_share(const Settings& settings, std::uint64_t amount);

/// How the zones lie in the flash. A zone is a row of superblocks, and its sectors fill their pages
/// in order, so it needs no L2P table.
struct ZonePlan {
  /// The zones have the superblocks from `first` up to `end` in each set. `context.units` are those
  /// of the conventional namespaces. Refuses settings that cannot work.
  ZonePlan(const FirmwareContext& context, std::uint32_t first, std::uint32_t end);

  /// The pages from that page of a zone to the end of its program unit.
  [[nodiscard]] std::uint32_t unit_left(std::uint32_t page) const {
    return pages.place(page % pages.pages()).cell.unit_left;
  }
  /// The first page of that unit.
  [[nodiscard]] std::uint32_t unit_start(std::uint32_t page) const {
    while (!pages.place(page % pages.pages()).cell.begins_unit) --page;
    return page;
  }
  [[nodiscard]] std::uint32_t first_unit(std::uint32_t zone) const {
    return static_cast<std::uint32_t>(layout.start_of(zone) / slot_sectors);
  }

  const StripeLayout& pages;  ///< Of a superblock.
  std::uint32_t slot_sectors;
  std::uint32_t page_sectors;
  std::uint32_t page_slots;
  std::uint32_t first_block;
  std::uint32_t end_block;
  ZoneLayout layout;
  std::uint32_t zone_superblocks = 0;
  std::uint32_t zone_pages = 0;  ///< Those that a full zone has programmed.

  bool journal_slc;  ///< Its pages are programmed one by one.
  const StripeLayout& journal_pages;
  std::uint32_t table_pages = 0;
  std::uint32_t journal_superblocks = 0;  ///< Of one checkpoint and the records that follow it.

 private:
  void size_zones(const FirmwareContext& context);
  void count_zones(const FirmwareContext& context);
  /// Plans for so many in each namespace. Returns the superblocks that this takes.
  std::uint64_t plan_for(const FirmwareContext& context, std::uint32_t zones);
};

/// What the spare area of a zone's slot has in its sequence number. Its address is its mapping
/// unit.
struct ZoneMark {
  static ZoneMark of(const Spare& spare) {
    return {static_cast<std::uint32_t>(spare.sequence >> 32U),
            static_cast<std::uint32_t>(spare.sequence) >> 1U, (spare.sequence & 1U) != 0};
  }
  [[nodiscard]] std::uint64_t sequence() const {
    return std::uint64_t{generation} << 32U | erases << 1U | (padded ? 1U : 0U);
  }

  std::uint32_t generation = 0;  ///< The zone's resets; in the journal, its checkpoints.
  std::uint32_t erases = 0;      ///< Of the superblock.
  bool padded = false;           ///< Its program unit reaches past the data, so the zone is full.
};

}  // namespace ssdtlm
