#include "firmware/superblocks/preloaded_stripes.hpp"

#include <utility>

#include "hw/protocol/parity.hpp"

namespace ssdtlm {

PreloadedStripes::Rows::Rows(const StripeLayout& stripes, std::uint32_t planes_per_die)
    : layout(stripes),
      by_word_line(layout.word_line()),
      columns(layout.row_pages() + layout.row_stripes()) {
  for (std::uint32_t column = 0; column < columns.size(); ++column) {
    const std::uint32_t page =
        column < layout.row_pages() ? column : layout.parity_page(0, column - layout.row_pages());
    const StripeLayout::Cell& cell = layout.place(page).cell;
    columns[(cell.die * planes_per_die + cell.plane) * layout.word_line() + cell.page] = column;
  }
}

PreloadedStripes::PreloadedStripes(const SuperblockMap& map,
                                   std::shared_ptr<const PreloadedContents> superblocks)
    : superblocks_(std::move(superblocks)),
      by_members_(map.shape().dies * map.flash().planes_per_die),
      sectors_per_slot_(map.flash().sectors_per_slot()) {
  rows_.emplace_back(map.layout(false), map.flash().planes_per_die);
  if (map.has_slc_layout()) rows_.emplace_back(map.layout(true), map.flash().planes_per_die);
}

Slot PreloadedStripes::slot(const Preload& block, std::uint32_t page, std::uint32_t slot) const {
  const auto& [layout, by_word_line, columns] = rows_.at(block.slc ? 1 : 0);
  Preload superblock = block;
  superblock.tag = block.tag / by_members_;
  const std::uint32_t row_start = page / by_word_line * layout.row_pages();
  const std::uint32_t column =
      columns[block.tag % by_members_ * layout.word_line() + page % by_word_line];
  if (column < layout.row_pages()) return superblocks_->slot(superblock, row_start + column, slot);
  Parity sum(sectors_per_slot_);
  for (const std::uint32_t member : layout.members(column - layout.row_pages()))
    sum.add(superblocks_->slot(superblock, row_start + member, slot));
  return sum.parity_slot();
}

}  // namespace ssdtlm
