#include "firmware/superblocks/stripe_layout.hpp"

namespace ssdtlm {

StripeLayout::StripeLayout(const SuperblockShape& shape, std::uint32_t planes_per_die,
                           std::uint32_t block_pages, std::uint32_t word_line, bool planes_first)
    : word_line_(word_line) {
  const std::uint32_t blocks = shape.dies * planes_per_die;
  if (shape.stripe != 0) parity_.resize(std::size_t{blocks} / shape.stripe * word_line);
  members_.resize(parity_.size());
  for (std::uint32_t block = 0; block < blocks; ++block) {
    if (planes_first || word_line > 1) {
      add_word_line(shape, block / planes_per_die, block % planes_per_die);
    } else {
      add_word_line(shape, block % shape.dies, block / shape.dies);
    }
  }
  if (word_line > 1) mark_units();
  pages_ = block_pages / word_line * row_pages();
  by_row_pages_ = Divisor(row_pages());
}

// A stripe takes one plane of consecutive dies, and goes on to the next plane only if it is longer
// than the set. Its last page is the parity.
void StripeLayout::add_word_line(const SuperblockShape& shape, std::uint32_t die,
                                 std::uint32_t plane) {
  const std::uint32_t along_stripes = plane * shape.dies + die;
  for (std::uint32_t page = 0; page < word_line_; ++page) {
    Cell cell{.die = die, .plane = plane, .page = page};
    if (shape.stripe != 0) {
      cell.stripe = along_stripes / shape.stripe * word_line_ + page;
      if ((along_stripes + 1) % shape.stripe == 0) {
        parity_[cell.stripe] = cell;
        continue;
      }
      members_[cell.stripe].push_back(row_pages());
    }
    data_.push_back(cell);
  }
}

void StripeLayout::mark_units() {
  for (std::size_t column = data_.size() - 1; column != 0; --column) {
    if (data_[column - 1].die != data_[column].die) continue;
    data_[column].begins_unit = false;
    data_[column - 1].unit_left = data_[column].unit_left + 1;
  }
}

}  // namespace ssdtlm
