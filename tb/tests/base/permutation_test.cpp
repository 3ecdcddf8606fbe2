#include "hw/base/util/permutation.hpp"

#include <vector>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

TEST(Permutation, TakesEveryPlaceOnceAndRunsBackwards) {
  Random random(1, "permutations");
  for (const std::uint32_t size : {1U, 2U, 3U, 64U, 65U, 1000U, 70'001U}) {
    const Permutation shuffle(size, random.next());
    std::vector<bool> taken(size);
    for (std::uint32_t number = 0; number < size; ++number) {
      const std::uint32_t place = shuffle(number);
      ASSERT_FALSE(taken.at(place));
      taken[place] = true;
      ASSERT_EQ(shuffle.inverse(place), number);
    }
  }
  const Permutation largest(~0U, random.next());
  EXPECT_EQ(largest.inverse(largest(~0U - 1)), ~0U - 1);
}

// A read of consecutive units must meet the same die as often as chance has it.
TEST(Permutation, PutsNeighboursAnywhere) {
  constexpr std::uint32_t size = 960'000;
  constexpr std::uint32_t bins = 32;
  const Permutation shuffle(size, Random(2, "permutations").next());
  for (const std::uint32_t width : {1U, size / bins}) {
    std::vector<double> pairs(std::size_t{bins} * bins);
    for (std::uint32_t number = 0; number < size / 10; number += 2)
      ++pairs[shuffle(number) / width % bins * bins + shuffle(number + 1) / width % bins];
    const double expected = size / 20.0 / bins / bins;
    double chi_square = 0;
    for (const double count : pairs)
      chi_square += (count - expected) * (count - expected) / expected;
    EXPECT_NEAR(chi_square, 1023, 4 * 45.2) << width;  // Its mean and standard deviation.
  }
}

}  // namespace
}  // namespace ssdtlm::test
