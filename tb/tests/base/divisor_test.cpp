#include "hw/base/util/divisor.hpp"

#include <limits>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

TEST(Divisor, AgreesWithTheProcessorAroundEveryKindOfMultiple) {
  constexpr std::uint32_t most = std::numeric_limits<std::uint32_t>::max();
  Random random(1, "divisors");
  std::vector<std::uint32_t> values{1, 2, 3, 7, 641, 65'535, 65'536, 1U << 31U, most - 1, most};
  while (values.size() < 2000)
    values.push_back(1 + static_cast<std::uint32_t>(random.below(most) >> random.below(32)));
  for (const std::uint32_t value : values) {
    const Divisor divisor(value);
    const std::uint32_t last = most / value * value;
    const auto any = static_cast<std::uint32_t>(random.next());
    for (const std::uint32_t number : {0U, value - 1, value, last - 1, last, most, any}) {
      ASSERT_EQ(number / divisor, number / value) << number << " / " << value;
      ASSERT_EQ(number % divisor, number % value) << number << " % " << value;
    }
  }
}

}  // namespace
}  // namespace ssdtlm::test
