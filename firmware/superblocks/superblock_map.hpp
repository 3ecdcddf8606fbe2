#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/superblocks/stripe_layout.hpp"
#include "hw/base/environment.hpp"

namespace ssdtlm {

/// Translates the addresses of superblocks into those of the flash. In the former, the plane is the
/// number of a set of dies.
class SuperblockMap {
 public:
  /// Each plane offers `blocks` good ones.
  SuperblockMap(const Environment& environment, const SuperblockShape& shape, std::uint32_t blocks);

  [[nodiscard]] const SuperblockShape& shape() const { return shape_; }
  [[nodiscard]] const Geometry& flash() const { return flash_; }
  /// The flash as a scheme sees it.
  [[nodiscard]] const Geometry& seen() const { return seen_; }
  /// A drive has one for SLC mode if it has one-shot programs or an SLC cache.
  [[nodiscard]] const StripeLayout& layout(bool slc) const { return slc ? slc_.value() : normal_; }
  [[nodiscard]] bool has_slc_layout() const { return slc_.has_value(); }

  /// The block in a plane of the superblock's die `die`. Each superblock begins a die further on,
  /// so that all dies hold their share of the parity.
  [[nodiscard]] PageAddress member(PageAddress block, std::uint32_t die,
                                   std::uint32_t plane) const {
    const std::uint32_t place = raw(block.plane) * shape_.dies + (die + block.block) % by_dies_;
    return {PlaneId{dies_[place] + plane * flash_.dies}, block.block};
  }
  [[nodiscard]] PageAddress physical(PageAddress page, bool slc) const {
    const StripeLayout& pages = layout(slc);
    const StripeLayout::Place place = pages.place(page.page);
    PageAddress found = member(page, place.cell.die, place.cell.plane);
    found.page = place.row * pages.word_line() + place.cell.page;
    return found;
  }

 private:
  [[nodiscard]] bool planes_first() const;

  const Geometry& flash_;
  SuperblockShape shape_;
  Divisor by_dies_;
  std::vector<std::uint32_t> order_;  ///< All planes, in the order of allocation.
  std::vector<std::uint32_t> dies_;   ///< Likewise. Each set is a stretch of them.
  StripeLayout normal_;
  std::optional<StripeLayout> slc_;
  Geometry seen_;
};

}  // namespace ssdtlm
