#include "firmware/computed/computed_state.hpp"

#include <algorithm>
#include <bit>

namespace ssdtlm {
namespace {

/// Below every stamp of the host's.
constexpr std::uint64_t first_map_stamp = std::uint64_t{1} << 33U;
/// Below that of every valid slot of a scattered layout.
constexpr std::uint64_t outdated_sequence = 1;
constexpr std::uint64_t most_kept_sectors = 1U << 16U;

}  // namespace

Slot ComputedState::slot(const Preload& block, std::uint32_t page, std::uint32_t slot) const {
  const SlotAddress at{{PlaneId{block.tag % by_planes_}, block.tag / by_planes_, page}, slot};
  const bool of_map = data.find(at.page) == nullptr;
  const ComputedLayout& layout = of_map ? map : data;
  const ComputedLayout::Block* holder = layout.find(at.page);
  const std::optional<std::uint32_t> current =
      holder == nullptr ? std::nullopt : layout.item_at(at);
  if (!current && (holder == nullptr || !layout.scattered()))
    return {.spare = {.kind = SlotKind::padding}};

  // An outdated slot names any item, as the last version of each is newer.
  const std::uint32_t part = of_map ? slot : 0;
  const std::uint32_t item =
      current ? *current
              : static_cast<std::uint32_t>(
                    derived_key(0, raw(geometry_.slot_id(at.page, slot - part))) % layout.items());
  Spare spare{.address = item * layout.item_slots() + part,
              .kind = of_map ? SlotKind::metadata : SlotKind::data,
              .sequence = layout.scattered() ? holder->filled_at : item + std::uint64_t{1}};
  if (!current) spare.sequence = outdated_sequence;
  if (erase_count) erase_count->set(spare, block.erases);

  const std::uint64_t sector = std::uint64_t{spare.address} * geometry_.sectors_per_slot();
  if (of_map) return {current ? Data::stamped(first_map_stamp + sector) : Data::forgotten(), spare};
  const std::uint64_t first_stamp = current ? order_.current_stamp : order_.outdated_stamp;
  if (first_stamp == 0) return {Data(), spare};
  return {Data::stamped(first_stamp + (sector & (order_.stamp_period - 1))), spare};
}

std::optional<std::uint32_t> ComputedState::first_key_in(const Data& sector) {
  const std::uint64_t number = sector.run_start() - first_map_stamp;
  if (number >= raw(no_slot) / entries_per_sector) return std::nullopt;
  return static_cast<std::uint32_t>(number) * entries_per_sector;
}

std::span<const SlotId> ComputedState::entries_from(std::uint32_t first_key) const {
  if (kept_sectors_.empty()) {
    kept_sectors_.resize(
        std::min<std::uint64_t>(most_kept_sectors, data.items() / entries_per_sector + 1));
    kept_entries_.resize(kept_sectors_.size() * entries_per_sector);
  }
  const std::uint32_t sector = first_key / entries_per_sector;
  const std::size_t line = sector % kept_sectors_.size();
  const auto entries =
      std::span(kept_entries_).subspan(line * entries_per_sector, entries_per_sector);
  if (std::exchange(kept_sectors_[line], sector + 1) != sector + 1)
    std::ranges::generate(entries, [&] { return data.slot_of(first_key++); });
  return entries;
}

void ComputedState::persist(Archive& archive) {
  archive.section("computed");
  archive(order_.units, order_.steady, order_.current_stamp, order_.outdated_stamp,
          order_.stamp_period, data, map);
  archive.require(
      std::has_single_bit(order_.stamp_period) && data.items() != 0 &&
          (order_.current_stamp | order_.outdated_stamp | order_.stamp_period) >> 62U == 0,
      "a stamp is out of range");
}

}  // namespace ssdtlm
