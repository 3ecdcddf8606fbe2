#include "firmware/zones/computed_zones.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ssdtlm {

ComputedZones::ComputedZones(const ZonePlan& plan, std::uint32_t sets, const StateOrder& order,
                             std::shared_ptr<const PreloadedContents> conventional)
    : layout_(plan.layout),
      slot_sectors_(plan.slot_sectors),
      page_slots_(plan.page_slots),
      block_pages_(plan.pages.pages()),
      row_pages_(plan.pages.row_pages()),
      zone_pages_(plan.zone_pages),
      sets_(sets),
      first_tag_(plan.first_block * sets),
      stamp_(order.current_stamp),
      stamp_period_(order.stamp_period),
      first_sectors_(std::size_t{plan.end_block - plan.first_block} * sets),
      conventional_(std::move(conventional)) {}

Preload ComputedZones::add(PageAddress block, std::uint32_t zone, std::uint32_t index) {
  const std::uint32_t tag = block.block * sets_ + raw(block.plane);
  first_sectors_[tag - first_tag_] =
      layout_.start_of(zone) + std::uint64_t{index} * block_pages_ * page_slots_ * slot_sectors_;
  const std::uint32_t pages = std::min(block_pages_, zone_pages_ - index * block_pages_);
  return {.pages = static_cast<std::uint32_t>(divide_up(pages, row_pages_)) * row_pages_,
          .tag = tag};
}

Slot ComputedZones::slot(const Preload& block, std::uint32_t page, std::uint32_t slot) const {
  if (block.tag < first_tag_) return conventional_->slot(block, page, slot);
  const std::uint64_t first = first_sectors_[block.tag - first_tag_];
  const std::uint64_t sector = first + (std::uint64_t{page} * page_slots_ + slot) * slot_sectors_;
  const bool padding =
      sector - layout_.start_of(layout_.zone_of(first)) >= layout_.capacity_sectors;
  return {padding || stamp_ == 0 ? Data() : Data::stamped(stamp_ + (sector & (stamp_period_ - 1))),
          {.address = static_cast<std::uint32_t>(sector / slot_sectors_),
           .kind = padding ? SlotKind::padding : SlotKind::data}};
}

void ComputedZones::persist(Archive& archive) {
  archive(stamp_, stamp_period_);
  archive.require(std::has_single_bit(stamp_period_) && (stamp_ | stamp_period_) >> 62U == 0,
                  "a stamp is out of range");
  for (std::uint64_t& sector : first_sectors_) archive(sector);
}

}  // namespace ssdtlm
