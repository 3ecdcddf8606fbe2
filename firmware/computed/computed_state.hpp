#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "firmware/computed/computed_layout.hpp"
#include "firmware/core/spare_fields.hpp"
#include "firmware/core/state_order.hpp"
#include "hw/protocol/preload.hpp"

namespace ssdtlm {

/// The state in which a page-mapped drive starts without having been written: where its data and
/// its translation pages lie, and so what each slot holds. The map, the valid bits and the dies
/// keep only what has changed since. It is the simulator's, and costs the drive no RAM.
class ComputedState final : public PreloadedContents {
 public:
  static constexpr std::uint32_t entries_per_sector = sector_size / sizeof(SlotId);

  ComputedState(const Geometry& geometry, const StateOrder& order)
      : data(geometry, 1),
        map(geometry, geometry.slots_per_page),
        geometry_(geometry),
        order_(order) {}

  [[nodiscard]] const StateOrder& order() const { return order_; }

  [[nodiscard]] std::uint32_t tag_of(PageAddress block) const {
    return block.block * geometry_.planes + raw(block.plane);
  }
  [[nodiscard]] Slot slot(const Preload& block, std::uint32_t page,
                          std::uint32_t slot) const override;

  /// A sector of a translation page that has never changed holds a stamp in place of its entries.
  /// For such a sector: the key of the first.
  static std::optional<std::uint32_t> first_key_in(const Data& sector);
  /// The entries of that sector. They last until the next call.
  [[nodiscard]] std::span<const SlotId> entries_from(std::uint32_t first_key) const;

  void persist(Archive& archive);

  ComputedLayout data;
  ComputedLayout map;
  std::optional<SpareField> erase_count;

 private:
  Geometry geometry_;
  Divisor by_planes_{geometry_.planes};
  StateOrder order_;
  // The sectors of entries that were last asked for, since a page cache asks for thousands at once.
  mutable std::vector<std::uint32_t> kept_sectors_;  ///< Each plus one.
  mutable std::vector<SlotId> kept_entries_;
};

}  // namespace ssdtlm
