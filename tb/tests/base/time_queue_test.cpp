#include "hw/base/kernel/time_queue.hpp"

#include <set>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

TEST(TimeQueue, AgreesWithASortedSetWhileItGrowsAndShrinks) {
  Random random(1, "times");
  TimeQueue<std::uint64_t> queue;
  std::multiset<std::uint64_t> sorted;
  for (int step = 0; step < 100'000; ++step) {
    if (sorted.empty() || random.chance(step / 200 % 2 == 0 ? 0.7 : 0.25)) {
      queue.push(*sorted.insert(random.below(1000) >> random.below(8)));
    } else {
      ASSERT_EQ(queue.top(), *sorted.begin());
      queue.pop();
      sorted.erase(sorted.begin());
    }
    ASSERT_EQ(queue.empty(), sorted.empty());
  }
}

}  // namespace
}  // namespace ssdtlm::test
