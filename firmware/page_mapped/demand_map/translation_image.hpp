#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "firmware/hal/scratch.hpp"
#include "firmware/page_mapped/demand_map/map_shape.hpp"

namespace ssdtlm {

/// The bytes of a translation page: for each entry the complement of its slot number, in four
/// bytes. Zeros are therefore a page on which nothing is mapped.
class TranslationImage {
 public:
  /// All zeros. One that gets its parts from flash needs the drive's computed state, if there is
  /// one.
  explicit TranslationImage(const Geometry& geometry, const ComputedState* computed = nullptr);

  [[nodiscard]] SlotId get(std::uint32_t index) const;
  void get_all(std::span<SlotId> slots) const;

  void set_all(std::span<const SlotId> slots);
  /// Sorts the updates, which are of distinct keys of this page. Sectors that they leave alone stay
  /// shared with older versions of the page.
  void apply(std::span<Mapping> updates);

  /// What each slot of its physical page holds.
  std::span<Data> parts() { return parts_.all(); }

 private:
  /// If the sector of that entry is still as computed: its first key.
  [[nodiscard]] std::optional<std::uint32_t> computed_sector(std::uint32_t index) const;
  /// Both are for whole sectors of one part.
  void read(std::uint32_t first, std::span<SlotId> slots) const;
  void write(std::uint32_t first, std::span<const SlotId> slots);

  std::uint32_t per_part_;
  const ComputedState* computed_;
  Scratch<Data> parts_;
};

}  // namespace ssdtlm
