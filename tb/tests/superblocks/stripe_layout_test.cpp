// Where the pages of a superblock lie, for every small shape.

#include "firmware/superblocks/stripe_layout.hpp"

#include <map>
#include <set>

#include <gtest/gtest.h>

namespace ssdtlm::test {
namespace {

constexpr std::uint32_t pages_of_a_block = 6;

void check_blocks_are_filled_in_order(const StripeLayout& layout, std::uint32_t blocks) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> next_page;
  const auto visit = [&](std::uint32_t page) {
    const StripeLayout::Place place = layout.place(page);
    std::uint32_t& expected = next_page[{place.cell.die, place.cell.plane}];
    EXPECT_EQ(place.row * layout.word_line() + place.cell.page, expected++);
  };
  for (std::uint32_t row = 0; row < pages_of_a_block / layout.word_line(); ++row) {
    for (std::uint32_t column = 0; column < layout.row_pages(); ++column)
      visit(row * layout.row_pages() + column);
    for (std::uint32_t stripe = 0; stripe < layout.row_stripes(); ++stripe)
      visit(layout.parity_page(row, stripe));
  }
  EXPECT_EQ(next_page.size(), blocks);
  for (const auto& [block, pages] : next_page) EXPECT_EQ(pages, pages_of_a_block);
}

void check_stripes_are_spread(const StripeLayout& layout, const SuperblockShape& shape) {
  for (std::uint32_t stripe = 0; stripe < layout.row_stripes(); ++stripe) {
    std::vector<std::uint32_t> pages = layout.members(stripe);
    pages.push_back(layout.parity_page(0, stripe));
    std::set<std::uint32_t> dies;
    std::set<std::pair<std::uint32_t, std::uint32_t>> planes;
    for (const std::uint32_t page : pages) {
      const StripeLayout::Cell& cell = layout.place(page).cell;
      dies.insert(cell.die);
      planes.emplace(cell.die, cell.plane);
    }
    EXPECT_EQ(planes.size(), shape.stripe);
    EXPECT_EQ(dies.size(), std::min(shape.stripe, shape.dies));
  }
}

TEST(StripeLayout, UsesEveryPageOnceAndSpreadsEachStripe) {
  constexpr std::uint32_t planes = 4;
  for (const std::uint32_t dies : {1U, 2U, 6U}) {
    for (const std::uint32_t stripe : {0U, 2U, dies, 2 * dies, 4 * dies}) {
      for (const std::uint32_t word_line : {1U, 3U}) {
        if (stripe == 1) continue;
        SCOPED_TRACE(testing::Message() << dies << " " << stripe << " " << word_line);
        const SuperblockShape shape{.dies = dies, .sets = 1, .stripe = stripe};
        const StripeLayout layout(shape, planes, pages_of_a_block, word_line, false);
        check_blocks_are_filled_in_order(layout, dies * planes);
        check_stripes_are_spread(layout, shape);
      }
    }
  }
}

TEST(StripeLayout, AProgramUnitIsTheWordLinesOfOneDie) {
  const StripeLayout layout({.dies = 2, .sets = 1}, 4, pages_of_a_block, 3, false);
  for (std::uint32_t page = 0; page < layout.pages(); ++page) {
    EXPECT_EQ(layout.place(page).cell.unit_left, 12 - page % 12);
    EXPECT_EQ(layout.place(page).cell.die, page / 12 % 2);
  }
}

}  // namespace
}  // namespace ssdtlm::test
