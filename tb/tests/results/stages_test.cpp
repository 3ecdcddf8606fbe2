// Where the results put a request's time, and whom they blame for it.

#include "hw/base/latency/stages.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// A page crosses the bus in 20.48 us.
const std::string plain_drive =
    "tiny ideal nand.t_read=50us nand.t_program=200us nand.t_erase=2ms bus.rate=200MT/s ";

TEST(Stages, AReadBehindAProgramWaitsForTheDieAndBlamesTheWrite) {
  const Result result = simulate(plain_drive, {{0, 'w', 0}, {10, 'r', 8192}});
  const Row& read = result.rows[1];
  EXPECT_EQ(read.at("stage_die_wait_ns"), 220'480 - 10'000);
  EXPECT_EQ(read.at("die_wait_for_host_write_ns"), 220'480 - 10'000);
  EXPECT_EQ(read.at("stage_array_ns"), 50'000);
  EXPECT_EQ(read.at("stage_transfer_ns"), 20'480);
}

TEST(Stages, AWaitIsDividedAmongThoseWhoHeldTheDie) {
  const Result result =
      simulate(plain_drive + "flash.scheduler=fifo", {{0, 'r', 0}, {1, 'w', 4096}, {2, 'r', 8192}});
  EXPECT_EQ(result.rows[2].at("die_wait_for_host_read_ns"), 70'480 - 2000);
  EXPECT_EQ(result.rows[2].at("die_wait_for_host_write_ns"), 220'480);
}

TEST(Stages, AColdMapCostsOneReadOfATranslationPage) {
  const Result result = simulate(plain_drive + "ftl.scheme=dftl", {{0, 'r', 0}, {1000, 'r', 0}});
  EXPECT_EQ(result.rows[0].at("stage_map_miss_ns"), 70'480);
  EXPECT_EQ(result.rows[0].at("stage_array_ns"), 50'000);
  EXPECT_EQ(result.rows[1].at("stage_map_miss_ns"), 0);
}

TEST(Stages, AReadOfWhatIsBeingWrittenWaitsForTheLock) {
  const Result result = simulate(plain_drive, {{0, 'w', 0}, {20, 'r', 0}});
  EXPECT_EQ(result.rows[1].at("lock_wait_for_host_write_ns"), 220'480 - 20'000);
}

TEST(Stages, TheSlowestPercentHasItsOwnMeans) {
  std::vector<Io> trace;
  for (int i = 0; i < 200; ++i) trace.push_back({1000.0 * i, i % 100 == 7 ? 'w' : 'r', 0});
  const Result result = simulate(plain_drive, trace);
  EXPECT_NEAR(result["stages_us.all.array"], (198 * 50 + 2 * 200) / 200.0, 1e-9);
  EXPECT_NEAR(result["stages_us.slowest_1pct.array"], 200, 1e-9);
  EXPECT_NEAR(result["stages_us.slowest_1pct.transfer"], 20.48, 1e-9);
}

TEST(Stages, GarbageCollectionIsBlamedOnlyOnceItRuns) {
  const std::string load = "workload.pattern=randrw workload.requests=500 workload.span=1MiB ";
  EXPECT_EQ(simulate(plain_drive + load)["waited_for_us.all.die_wait.gc"], 0);
  const Result aged = simulate(plain_drive + load + "precondition.mode=steady");
  EXPECT_GT(aged["waited_for_us.all.die_wait.gc"], 0);
  EXPECT_GT(aged["stages_us.all.space_wait"], 0);
}

TEST(Stages, TheCheckOfARowCatchesPlantedFaults) {
  const Row sound = simulate(plain_drive, {{0, 'w', 0}, {10, 'r', 8192}}).rows[1];
  const auto flaw_with = [&](const std::string& column, double change) {
    Row row = sound;
    row.at(column) += change;
    return flaw_in_stages(row);
  };
  EXPECT_EQ(flaw_with("stage_array_ns", 0), "");
  EXPECT_EQ(flaw_with("stage_array_ns", 0.001), "the parts miss latency_ns");
  EXPECT_EQ(flaw_with("die_wait_for_gc_ns", 0.001), "the parts miss stage_die_wait_ns");
  EXPECT_EQ(flaw_with("stage_ecc_ns", -1), "stage_ecc_ns is out of range");
}

TEST(DieTime, WaitingForTheBusIsNoPartOfADiesUtilization) {
  const Result result =
      simulate(plain_drive + "geometry.dies_per_chip=2", {{0, 'r', 0}, {0, 'r', 4096}});
  constexpr double run_us = 90.96;
  EXPECT_NEAR(result["dies.1.array_share"], 50 / run_us, 1e-9);
  EXPECT_NEAR(result["dies.1.transfer_share"], 20.48 / run_us, 1e-9);
  EXPECT_NEAR(result["dies.1.bus_wait_share"], 20.48 / run_us, 1e-9);
  EXPECT_NEAR(result["dies.1.utilization"], 70.48 / run_us, 1e-9);
  EXPECT_EQ(result["dies.0.bus_wait_share"], 0);
}

TEST(DieTime, NorIsWaitingForAPoll) {
  const Result result = simulate(plain_drive + "flash.status_polling=80us", {{0, 'r', 0}});
  EXPECT_EQ(result.rows[0].at("stage_status_poll_ns"), 30'000);
  EXPECT_NEAR(result["dies.0.poll_wait_share"], 30 / 100.48, 1e-9);
}

TEST(WorstWaits, AreRankedAndNameTheirWindows) {
  // With n reads at once on n dies, the bus is waited for 20.48 us times 0 + 1 + ... + (n - 1).
  std::vector<Io> trace{{0, 'r', 0}};
  for (const auto& [ms, reads] : {std::pair{2, 2U}, {5, 4U}, {6, 2U}, {9, 3U}, {11, 2U}}) {
    for (std::uint64_t die = 0; die < reads; ++die) trace.push_back({1000.0 * ms, 'r', 4096 * die});
  }
  const auto waits =
      simulate(plain_drive + "geometry.dies_per_chip=4", trace).json["channels"][0]["worst_waits"];
  ASSERT_EQ(waits.size(), 3);
  EXPECT_EQ(waits[0]["window"], "5ms..6ms");
  EXPECT_NEAR(waits[0]["wait_us"], 6 * 20.48, 1e-9);
  EXPECT_EQ(waits[1]["window"], "9ms..10ms");
  EXPECT_NEAR(waits[1]["wait_us"], 3 * 20.48, 1e-9);
  EXPECT_EQ(waits[2]["window"], "2ms..3ms");
}

std::string bottleneck_of(const std::string& words, const std::vector<Io>& trace = {}) {
  return simulate(words + " workload.pattern=randread workload.requests=3000", trace)
      .json["bottleneck"]["kind"];
}

TEST(Bottleneck, EightDiesOnOneChannelNameTheBus) {
  const Result result = simulate(plain_drive +
                                 "geometry.dies_per_chip=8 workload.pattern=randread "
                                 "workload.queue_depth=64 workload.requests=3000");
  EXPECT_EQ(result.json["bottleneck"]["kind"], "bus");
  EXPECT_THAT(result.out, testing::ContainsRegex("Bottleneck +the bus of channel 0"));
  // The bus serves a page each 20.48 us, and a die works 70.48 us on each eighth of them.
  EXPECT_NEAR(result["dies.3.utilization"], 70.48 / (8 * 20.48), 0.03);
}

TEST(Bottleneck, AConvoyIsTheFaultOfTheBusThoughItIsHalfIdle) {
  // Four dies sense together for 80 us, and then wait for each other's transfers.
  const Result result = simulate(
      "tiny geometry.dies_per_chip=4 nand.t_read=80us bus.rate=200MT/s bus.commands_first=false "
      "workload.pattern=read workload.requests=2000");
  EXPECT_NEAR(result["channels.0.utilization"], 0.55, 0.05);
  EXPECT_EQ(result.json["bottleneck"]["kind"], "bus_contention");
}

TEST(Bottleneck, FollowsWhatIsScarce) {
  const std::string wide = "tiny geometry.channels=8 workload.queue_depth=64 ";
  EXPECT_EQ(bottleneck_of(plain_drive + "workload.queue_depth=64"), "dies");
  EXPECT_EQ(bottleneck_of(wide + "controller.cores=1 controller.frequency=20MHz"), "cores");
  EXPECT_EQ(bottleneck_of(wide + "workload.queue_depth=2"), "queue_depth");
  EXPECT_EQ(bottleneck_of(wide + "controller.command_slots=2"), "command_slots");
  EXPECT_EQ(bottleneck_of(wide + "host.queue_depth=2"), "host_queue_depth");
  EXPECT_EQ(bottleneck_of("tiny flash.status_polling=200us"), "status_polling");
  EXPECT_EQ(simulate(wide + "ftl.scheme=bast precondition.mode=full workload.pattern=randwrite "
                            "workload.requests=500")
                .json["bottleneck"]["kind"],
            "space_wait");
  EXPECT_THAT(simulate("sata workload.requests=3000").out, testing::HasSubstr("the link, "));
  EXPECT_EQ(simulate(plain_drive, {{0, 'r', 0}, {1000, 'r', 0}}).json["bottleneck"]["kind"],
            "arrival_rate");
}

TEST(Histogram, CountsTheRowsBetweenEdgesThatGrowEvenly) {
  const Result result = simulate(
      "tiny precondition.mode=steady workload.pattern=randrw workload.requests=2000 "
      "--requests-csv");
  const std::vector<double> edges = result.json["latency_histogram"]["edges_us"];
  std::vector<int> counts(edges.size() - 1);
  for (const Row& row : result.rows)
    ++counts.at(std::ranges::upper_bound(edges, row.at("latency_ns") / 1000) - edges.begin() - 1);
  EXPECT_EQ(result.json["latency_histogram"]["all"], counts);
  for (std::size_t i = 1; i < edges.size(); ++i)
    EXPECT_NEAR(edges[i] / edges[i - 1], std::exp2(0.125), 0.007);
}

TEST(Series, FollowsTheRunInBoundedSpace) {
  // A write each millisecond, then one each four. A block holds 64 of them.
  std::vector<Io> trace;
  for (std::uint64_t i = 0; i < 1024; ++i)
    trace.push_back({1000.0 * static_cast<double>(i < 512 ? i : 4 * i - 1536), 'w', 4096 * i});
  const auto series = simulate(plain_drive + "precondition.mode=none", trace).json["series"];
  ASSERT_LE(series["time_us"].size(), 256);
  const double one_request = 1e6 / series["interval_us"].get<double>();
  EXPECT_NEAR(series["iops"][5], 1000, one_request);
  EXPECT_NEAR(series["iops"][100], 250, one_request);
  EXPECT_NEAR(series["mean_latency_us"][100], 220.48, 1e-9);
  EXPECT_EQ(series["free_blocks"].front(), 63);
  EXPECT_EQ(series["free_blocks"].back(), 64 - 1024 / 64);
}

}  // namespace
}  // namespace ssdtlm::test
