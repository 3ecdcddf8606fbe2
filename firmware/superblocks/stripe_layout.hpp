#pragma once

#include <cstdint>
#include <vector>

#include "firmware/superblocks/superblock_shape.hpp"

namespace ssdtlm {

/// Where the pages of a superblock lie. It is filled row by row, and a row is one word line of each
/// of its blocks. Pages are numbered in the order of writing; the parity pages follow all others.
///
/// A program unit is what is sent to a die at once: with one-shot programs its part of a row, and
/// otherwise a page.
class StripeLayout {
 public:
  /// A page of a row.
  struct Cell {
    std::uint32_t die = 0;        ///< Within the set.
    std::uint32_t plane = 0;      ///< Within the die.
    std::uint32_t page = 0;       ///< Within the word line.
    std::uint32_t stripe = 0;     ///< Within the row.
    std::uint32_t unit_left = 1;  ///< The pages from it to the end of its program unit.
    bool begins_unit = true;
  };
  struct Place {
    std::uint32_t row;
    std::uint32_t column;  ///< Its number in the row.
    const Cell& cell;
  };

  /// Blocks have `block_pages`, of which a program writes `word_line`. With `planes_first` a row
  /// goes through a die's planes before the next die.
  StripeLayout(const SuperblockShape& shape, std::uint32_t planes_per_die,
               std::uint32_t block_pages, std::uint32_t word_line, bool planes_first);

  /// Without the parity.
  [[nodiscard]] std::uint32_t pages() const { return pages_; }
  [[nodiscard]] std::uint32_t row_pages() const { return static_cast<std::uint32_t>(data_.size()); }
  [[nodiscard]] std::uint32_t row_stripes() const {
    return static_cast<std::uint32_t>(parity_.size());
  }
  [[nodiscard]] std::uint32_t word_line() const { return word_line_; }
  /// The pages of the largest program unit.
  [[nodiscard]] std::uint32_t unit() const { return data_.front().unit_left; }

  [[nodiscard]] Place place(std::uint32_t page) const {
    if (page >= pages_) [[unlikely]] {
      const std::uint32_t stripe = (page - pages_) % row_stripes();
      return {(page - pages_) / row_stripes(), stripe, parity_[stripe]};
    }
    const std::uint32_t column = page % by_row_pages_;
    return {page / by_row_pages_, column, data_[column]};
  }
  [[nodiscard]] std::uint32_t parity_page(std::uint32_t row, std::uint32_t stripe) const {
    return pages_ + row * row_stripes() + stripe;
  }
  /// The columns of a stripe's data.
  [[nodiscard]] const std::vector<std::uint32_t>& members(std::uint32_t stripe) const {
    return members_[stripe];
  }

 private:
  void add_word_line(const SuperblockShape& shape, std::uint32_t die, std::uint32_t plane);
  void mark_units();

  std::uint32_t word_line_;
  std::uint32_t pages_ = 0;
  Divisor by_row_pages_;
  std::vector<Cell> data_;
  std::vector<Cell> parity_;  ///< By stripe.
  std::vector<std::vector<std::uint32_t>> members_;
};

}  // namespace ssdtlm
