#include "tb/observe/results/latency_distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "hw/base/random.hpp"

namespace ssdtlm::test {
namespace {

TEST(LatencyDistribution, AgreesWithASortedListAfterAMerge) {
  Random random(1, "latencies");
  LatencyDistribution merged;
  LatencyDistribution other;
  std::vector<double> us;
  for (int i = 0; i < 100'000; ++i) {
    const Time latency{
        static_cast<std::uint64_t>(std::exp(random.fraction() * (i % 3 == 0 ? 30 : 20)))};
    (i % 3 == 0 ? other : merged).add(latency);
    us.push_back(to_us(latency));
  }
  merged.merge(other);
  std::ranges::sort(us);
  const double mean = std::accumulate(us.begin(), us.end(), 0.0) / 1e5;
  double squares = 0;
  for (const double value : us) squares += (value - mean) * (value - mean);

  EXPECT_NEAR(merged.mean() / mean, 1, 1e-9);
  EXPECT_NEAR(merged.stddev() / std::sqrt(squares / 1e5), 1, 1e-9);
  EXPECT_EQ(merged.min(), us.front());
  EXPECT_EQ(merged.max(), us.back());
  for (const std::uint64_t per_million : {100'000, 500'000, 900'000, 990'000, 999'000, 999'900}) {
    EXPECT_NEAR(merged.percentile(per_million) / us[per_million / 10 - 1], 1, 0.004) << per_million;
  }
}

}  // namespace
}  // namespace ssdtlm::test
