#include "hw/protocol/data.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

std::vector<std::byte> bytes_in(const Data& data, std::size_t sectors) {
  std::vector<std::byte> bytes(sectors * 512);
  data.read_bytes(0, bytes);
  return bytes;
}

TEST(Data, KeepsTheSpareAreasWordsApartFromTheSectors) {
  const std::vector<std::uint32_t> words{7, 0, 9};
  const Data page = Data::stamped(100).with_oob(words);
  EXPECT_TRUE(std::ranges::equal(page.oob(), words));
  EXPECT_EQ(bytes_in(page, 8), bytes_in(Data::stamped(100), 8));
  EXPECT_EQ(page.slice(2, 3).run_start(), 102);
  EXPECT_TRUE(page.slice(0, 8).oob().empty());
  EXPECT_EQ(page.with_oob({}).run_start(), 100);
  EXPECT_FALSE(page.has_lost_sectors());
  for (const std::uint32_t lost : {1, 8}) {
    const Data damaged = page.overlaid(8, 0, lost, Data::lost());
    EXPECT_TRUE(damaged.has_lost_sectors());
    EXPECT_TRUE(std::ranges::equal(damaged.oob(), words));
  }
}

TEST(Data, OverlaysAndSlicesLikeAnArrayOfBytes) {
  constexpr std::uint32_t total = 12;
  Random random(1, "data");
  Data data;
  std::vector<std::byte> model(total * std::size_t{512});
  for (int round = 0; round < 2000; ++round) {
    const auto first = static_cast<std::uint32_t>(random.below(total));
    const auto count = static_cast<std::uint32_t>(1 + random.below(total - first));
    const std::span<std::byte> part(&model[first * std::size_t{512}], count * std::size_t{512});
    ASSERT_TRUE(std::ranges::equal(bytes_in(data.slice(first, count), count), part));

    Data piece;
    std::ranges::fill(part, std::byte{0});
    if (round % 3 == 1) {
      const std::uint64_t stamp = 1 + random.below(1ULL << 60U);
      piece = Data::stamped(stamp);
      for (std::size_t at = 0; at < part.size(); at += 8) {
        const std::uint64_t word = stamp + at / 512;
        std::memcpy(&part[at], &word, 8);
      }
    } else if (round % 3 == 2) {
      for (std::byte& byte : part) byte = static_cast<std::byte>(random.next());
      piece = Data::from_bytes(part);
    }
    data = data.overlaid(total, first, count, piece);
    ASSERT_EQ(bytes_in(data, total), model);
  }
}

TEST(Data, PartsOfOneWriteJoinIntoOneStamp) {
  const Data half = Data().overlaid(8, 0, 4, Data::stamped(100));
  EXPECT_EQ(half.run_start(), 0);
  EXPECT_EQ(half.overlaid(8, 4, 4, Data::stamped(104)).run_start(), 100);
  EXPECT_TRUE(half.overlaid(8, 0, 4, Data()).is_zeros());
}

}  // namespace
}  // namespace ssdtlm::test
