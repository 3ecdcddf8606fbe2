#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "firmware/superblocks/superblock_map.hpp"
#include "hw/protocol/preload.hpp"

namespace ssdtlm {

/// What the blocks of preloaded superblocks hold, parity included. A block's tag counts through the
/// planes and then the dies of its superblock. The dies keep it, so it outlives a power cut.
class PreloadedStripes final : public PreloadedContents {
 public:
  PreloadedStripes(const SuperblockMap& map, std::shared_ptr<const PreloadedContents> superblocks);

  [[nodiscard]] Slot slot(const Preload& block, std::uint32_t page,
                          std::uint32_t slot) const override;

 private:
  struct Rows {
    Rows(const StripeLayout& stripes, std::uint32_t planes_per_die);

    StripeLayout layout;
    Divisor by_word_line;
    /// For each page of a word line of each block: its column, or beyond those its parity's stripe.
    std::vector<std::uint32_t> columns;
  };

  std::shared_ptr<const PreloadedContents> superblocks_;
  Divisor by_members_;
  std::uint32_t sectors_per_slot_;
  std::vector<Rows> rows_;  ///< The second is for SLC mode.
};

}  // namespace ssdtlm
