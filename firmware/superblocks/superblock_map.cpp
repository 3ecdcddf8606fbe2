#include "firmware/superblocks/superblock_map.hpp"

#include "firmware/core/allocation_order.hpp"
#include "hw/base/nand_limits.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {

SuperblockMap::SuperblockMap(const Environment& environment, const SuperblockShape& shape,
                             std::uint32_t blocks)
    : flash_(environment.geometry),
      shape_(shape),
      by_dies_(shape.dies),
      order_(planes_in_allocation_order(environment.settings, flash_)),
      normal_(shape, flash_.planes_per_die, flash_.pages_per_block, shape.word_line,
              planes_first()),
      seen_(flash_.regrouped(shape.sets, blocks, normal_.pages())) {
  for (const std::uint32_t plane : order_) {
    if (plane < flash_.dies) dies_.push_back(plane);
  }
  if (shape.word_line == 1 && !environment.settings.holds("slc.cache", "on")) return;
  const std::uint32_t pages = slc_pages_per_block(environment.settings, flash_);
  if (pages == 0 || pages == flash_.pages_per_block) {
    throw InputError(
        "slc.cache: it needs several bits a cell (nand.bits_per_cell), and blocks of at least a "
        "word line");
  }
  slc_.emplace(shape, flash_.planes_per_die, pages, 1, planes_first());
}

bool SuperblockMap::planes_first() const { return order_.size() > 1 && order_[1] >= flash_.dies; }

}  // namespace ssdtlm
