#include "firmware/page_mapped/demand_map/translation_image.hpp"

#include <algorithm>

#include "firmware/computed/computed_state.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint32_t entries_per_sector = ComputedState::entries_per_sector;

using SectorEntries = boost::container::small_vector<SlotId, 16 * entries_per_sector>;

void complement(std::span<SlotId> slots) {
  for (SlotId& slot : slots) slot = SlotId{~raw(slot)};
}

}  // namespace

TranslationImage::TranslationImage(const Geometry& geometry, const ComputedState* computed)
    : per_part_(geometry.slot_size / map_entry_bytes), computed_(computed) {
  parts_.resize(geometry.slots_per_page);
}

std::optional<std::uint32_t> TranslationImage::computed_sector(std::uint32_t index) const {
  if (computed_ == nullptr) return std::nullopt;
  return ComputedState::first_key_in(
      parts_[index / per_part_].slice(index % per_part_ / entries_per_sector, 1));
}

void TranslationImage::read(std::uint32_t first, std::span<SlotId> slots) const {
  parts_[first / per_part_].read_bytes(std::size_t{first % per_part_} * map_entry_bytes,
                                       std::as_writable_bytes(slots));
  complement(slots);
  for (std::uint32_t done = 0; done < slots.size(); done += entries_per_sector) {
    if (const auto key = computed_sector(first + done))
      std::ranges::copy(computed_->entries_from(*key), &slots[done]);
  }
}

void TranslationImage::write(std::uint32_t first, std::span<const SlotId> slots) {
  SectorEntries copy(slots.begin(), slots.end());
  const std::span<SlotId> stored(copy.data(), copy.size());
  complement(stored);
  Data& part = parts_[first / per_part_];
  part = part.overlaid(per_part_ / entries_per_sector, first % per_part_ / entries_per_sector,
                       static_cast<std::uint32_t>(slots.size()) / entries_per_sector,
                       Data::from_bytes(std::as_bytes(stored)));
}

SlotId TranslationImage::get(std::uint32_t index) const {
  if (const auto key = computed_sector(index))
    return computed_->data.slot_of(*key + index % entries_per_sector);
  SlotId stored{};
  parts_[index / per_part_].read_bytes(std::size_t{index % per_part_} * map_entry_bytes,
                                       std::as_writable_bytes(std::span(&stored, 1)));
  return SlotId{~raw(stored)};
}

void TranslationImage::get_all(std::span<SlotId> slots) const {
  for (std::uint32_t first = 0; first < slots.size(); first += per_part_)
    read(first, slots.subspan(first, per_part_));
}

void TranslationImage::set_all(std::span<const SlotId> slots) {
  for (std::uint32_t first = 0; first < slots.size(); first += per_part_)
    write(first, slots.subspan(first, per_part_));
}

void TranslationImage::apply(std::span<Mapping> updates) {
  std::ranges::sort(updates, {}, &Mapping::key);
  const auto per_page = per_part_ * static_cast<std::uint32_t>(parts_.size());
  const auto index = [&](std::size_t update) { return raw(updates[update].key) % per_page; };
  const auto sector_start = [&](std::size_t update) {
    return index(update) / entries_per_sector * entries_per_sector;
  };
  SectorEntries run;
  // Each run of adjacent changed sectors is rewritten at once.
  for (std::size_t begin = 0, end = 0; begin < updates.size(); begin = end) {
    const std::uint32_t first = sector_start(begin);
    std::uint32_t limit = first;
    while (end < updates.size() && sector_start(end) <= limit &&
           index(end) / per_part_ == first / per_part_) {
      limit = sector_start(end++) + entries_per_sector;
    }
    run.resize(limit - first);
    read(first, {run.data(), run.size()});
    for (std::size_t update = begin; update < end; ++update)
      run[index(update) - first] = updates[update].slot;
    write(first, {run.data(), run.size()});
  }
}

}  // namespace ssdtlm
