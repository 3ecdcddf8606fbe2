// The pace of garbage collection, and of the erases.

#include <algorithm>
#include <numeric>
#include <set>

#include "firmware/space/pace/gc_pace.hpp"
#include "tb/tests/superblocks/superblock_support.hpp"

namespace ssdtlm::test {
namespace {

/// Two dies with superblocks of 3072 units, each of which takes about half a second to collect.
const std::string steady_writes =
    "defaults=modern geometry.channels=2 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
    "geometry.planes_per_die=2 geometry.blocks_per_plane=64 geometry.pages_per_block=768 "
    "geometry.page_size=4KiB ftl.spare_factor=0.2 precondition.mode=steady "
    "workload.pattern=randwrite workload.requests=24000 --requests-csv ";

/// The fewest requests that any 100 ms after the first second have, over their mean.
double least_rate(const Result& run) {
  const std::vector<double> times = completion_times(run);
  std::vector<double> counts(static_cast<std::size_t>(times.back() * 10) + 1);
  for (const double time : times) ++counts[static_cast<std::size_t>(time * 10)];
  const std::span<double> whole(counts.begin() + 10, counts.end() - 1);
  return std::ranges::min(whole) * static_cast<double>(whole.size()) /
         std::reduce(whole.begin(), whole.end());
}

TEST(PacedGc, KeepsTheRateEvenWhereAThresholdStopsAllWrites) {
  const Result paced = simulate(steady_writes);
  ASSERT_GE(paced["gc.victims"], 20);
  EXPECT_GT(least_rate(paced), 0.75);
  EXPECT_LT(paced["latency_us.write.max"], 50'000);
  const Result bursts = simulate(steady_writes + "gc.pace=threshold");
  EXPECT_EQ(least_rate(bursts), 0);
  EXPECT_GT(bursts["latency_us.write.max"], 200'000);
}

TEST(PacedGc, MovesNoMoreThanTheHostsWritesNeed) {
  const double steady = simulate(steady_writes)["write_amplification"];
  // These are a fraction of what one victim frees.
  const Result few = simulate(steady_writes + "workload.requests=300 workload.queue_depth=1");
  EXPECT_NEAR(few["write_amplification"] / steady, 1, 0.15);
}

TEST(PacedGc, NeverLeavesTheHostWithoutABlockWhereVictimsFreeLittle) {
  const Result run = simulate(
      "defaults=modern geometry.channels=2 geometry.blocks_per_plane=64 "
      "geometry.pages_per_block=96 "
      "precondition.mode=steady workload.pattern=randwrite workload.requests=40000");
  EXPECT_GT(run["write_amplification"], 10);
  EXPECT_GT(run["gc.victims"], 20);
  EXPECT_LT(run["latency_us.write.max"], 50'000);
}

TEST(PacedGc, ErasesAFewDiesAtATime) {
  const std::string words = four_dies +
                            "nand.t_erase=50ms gc.threshold=0.2 precondition.mode=full "
                            "workload.pattern=write workload.arrivals=fixed workload.iops=20 "
                            "workload.requests=1500 gc.erase_dies=";
  const auto dies_erasing_together = [&](const char* dies) {
    const Sandbox sandbox;
    simulate(sandbox, words + dies + " --perfetto=spans.json");
    std::map<long, std::set<int>> by_start;
    const auto recording = nlohmann::json::parse(sandbox.read("spans.json"));
    for (const auto& span : recording["traceEvents"]) {
      if (span.value("dur", 0.0) > 49'000 && span.value("name", "").starts_with("erasing ("))
        by_start[std::lround(span["ts"].get<double>() / 10'000)].insert(span["tid"].get<int>());
    }
    std::size_t most = 0;
    for (const auto& [start, tracks] : by_start) most = std::max(most, tracks.size());
    return most;
  };
  EXPECT_EQ(dies_erasing_together("1"), 1);
  EXPECT_EQ(dies_erasing_together("4"), 3);  // The first die always goes ahead.
}

/// It never asks for a victim, and would let the host write nothing.
struct Obstructive final : GcPace {
  bool wants_victim(const FreeSpace& /*space*/) override { return false; }
  double allowance(const Collection& /*collection*/) override { return 0; }
};

TEST(OwnPace, CannotMakeTheDriveStick) {
  Registry<GcPaceFactory>::add({"obstructive", "", GcPaceFactory::construct<Obstructive>});
  const Result run = simulate(four_dies +
                              "gc.pace=obstructive precondition.mode=steady "
                              "workload.pattern=randrw workload.requests=3000");
  EXPECT_GT(run["gc.victims"], 10);
}

}  // namespace
}  // namespace ssdtlm::test
