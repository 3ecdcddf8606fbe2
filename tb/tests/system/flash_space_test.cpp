// Allocation, victim policies, copy-back, wear, bad blocks, trim and preconditioning.

#include <algorithm>
#include <cmath>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::string churn =
    "tiny ideal geometry.pages_per_block=16 precondition.mode=steady workload.pattern=randwrite "
    "workload.requests=10000 ";

double usage(const Result& result, const std::string& when) {
  double pages = 0;
  for (const auto& count : result.json["space"][when]) pages += count.get<double>();
  return pages;
}

TEST(Allocation, StaticFollowsTheAddressInAnyOrder) {
  // Dies are listed by channel (2), chip (3) and die (2), and have 2 planes. Page 7 has the digits
  // 1, 0, 1, 0 in the order cwdp; 1, 1, 1, 0 in pdwc; 1, 0, 1, 0 in wcdp; and 1, 1, 1, 0 in dpcw.
  const std::string drive =
      "tiny geometry.channels=2 geometry.chips_per_channel=3 geometry.dies_per_chip=2 "
      "geometry.planes_per_die=2 precondition.mode=none trace.address_policy=error "
      "ftl.allocation=static ftl.allocation_order=";
  for (const auto& [order, die] : {std::pair{"cwdp", 7}, {"pdwc", 3}, {"wcdp", 3}, {"dpcw", 7}}) {
    const Result result = simulate(drive + order, {{0, 'w', 7 * 4096}, {1, 'w', (7 + 24) * 4096}});
    EXPECT_EQ(result.json["dies"][static_cast<std::size_t>(die)]["programs"], 2) << order;
  }
}

TEST(Allocation, DynamicSpreadsAStrideThatStaticPutsOnOneDie) {
  std::vector<Io> trace;
  for (std::uint64_t i = 0; i < 40; ++i) trace.push_back({0, 'w', i * 4 * 4096});
  const std::string drive =
      "tiny ideal geometry.channels=4 precondition.mode=none trace.address_policy=error ";
  EXPECT_DOUBLE_EQ(simulate(drive + "ftl.allocation=static", trace)["simulated_time_us"],
                   4 * simulate(drive, trace)["simulated_time_us"]);
}

TEST(Allocation, KeepsPlanesInStepUnderGarbageCollection) {
  const Result result =
      simulate(churn +
               "geometry.planes_per_die=2 gc.threshold=0.06 flash.scheduler=out-of-order "
               "flash.multi_plane=true workload.pattern=write");
  EXPECT_GT(result["gc.victims"], 500);
  EXPECT_GT(2 * result["flash.multi_plane_operations"], 0.8 * result["flash.programs.host"]);
}

/// With large blocks, a share `younger` of them is younger than t, and d-choices takes the oldest
/// of d: younger' = 1 - younger^d. Data decays at the rate for which the blocks hold all of it.
double d_choices_amplification(double utilization, int d) {
  constexpr double step = 1e-3;
  double low = 0;
  double high = 10;
  while (high - low > 1e-6) {
    const double decay = (low + high) / 2;
    double valid = 0;
    double younger = 0;
    for (int tick = 0; tick < 20'000; ++tick) {
      const double blocks = (1 - std::pow(younger, d)) * step;
      valid += blocks * std::exp(-decay * (tick + 0.5) * step);
      younger += blocks;
    }
    (valid > utilization ? low : high) = decay;
  }
  return 1 / (low * utilization);
}

TEST(VictimPolicies, RandomAndDChoicesFollowTheMeanField) {
  const std::string load = churn +
                           "geometry.blocks_per_plane=512 geometry.pages_per_block=64 "
                           "ftl.spare_factor=0.3 workload.requests=30000 check.data=false ";
  const double utilization = 0.7 * 512 / 509;
  EXPECT_NEAR(d_choices_amplification(utilization, 1), 1 / (1 - utilization), 0.01);
  for (const auto& [policy, d] : {std::pair{"random", 1}, {"d-choices gc.choices=3", 3}}) {
    EXPECT_NEAR(simulate(load + "gc.policy=" + policy)["write_amplification"] /
                    d_choices_amplification(utilization, d),
                1, 0.05)
        << policy;
  }
}

TEST(VictimPolicies, CostBenefitPrefersAnOldBlockToAnEmptierYoungOne) {
  // Twelve blocks of eight pages, of which the fill takes eight. When the eleventh is opened,
  // blocks 0, 4 and 5 hold 6 pages each, and score 74, 42 and 34 times 2/6. Block 8 holds 4, and
  // scores 10 * 4/4. All others score less.
  std::vector<Io> trace;
  for (const std::uint64_t page : {0, 1, 56, 57, 48, 40, 32, 24, 0, 1, 56, 57, 16, 8, 49, 41, 33})
    trace.push_back({static_cast<double>(trace.size()) * 1e4, 'w', page * 4096});
  const std::string drive =
      "tiny ideal geometry.blocks_per_plane=12 geometry.pages_per_block=8 ftl.spare_factor=0.33 "
      "precondition.mode=full trace.address_policy=error gc.policy=";
  const auto moved = [&](const std::string& policy) {
    return simulate(drive + policy, trace)["gc.slots_moved"];
  };
  // Each goes on until it has gained a block.
  EXPECT_EQ(moved("greedy"), 4 + 6 + 6);
  EXPECT_EQ(moved("cost-benefit"), 6 + 6 + 6 + 4);
}

TEST(Thresholds, CollectionStopsAtTheUpperOne) {
  // The fill leaves 16 free blocks, and each victim of an overwrite in order is empty.
  const std::string load = churn +
                           "precondition.mode=full workload.pattern=write "
                           "workload.queue_depth=1 workload.requests=129 gc.threshold=0.125 ";
  EXPECT_EQ(simulate(load)["gc.victims"], 8 - (16 - 9));
  // A late read keeps the run going.
  const std::string with_late_read =
      load +
      "phases.0.workload.requests=129 phases.1.workload.pattern=read phases.1.workload.requests=2 "
      "phases.1.workload.arrivals=poisson phases.1.workload.iops=0.01 ";
  EXPECT_EQ(simulate(with_late_read + "gc.stop_threshold=0.1875")["gc.victims"], 12 - (16 - 9));
}

TEST(IdleCollection, MakesRoomForTheNextBurst) {
  std::vector<Io> bursts;
  for (std::uint64_t i = 0; i < 400; ++i)
    bursts.push_back({std::floor(static_cast<double>(i) / 100) * 5e6, 'w', i * 37 % 700 * 4096});
  bursts.insert(bursts.begin(), {0, 'r', 0});
  for (std::size_t i = 1; i < bursts.size(); ++i) bursts[i].us += 5e6;
  const std::string drive =
      "tiny ideal geometry.pages_per_block=16 precondition.mode=steady trace.address_policy=error ";
  const Result busy = simulate(drive, bursts);
  const Result idle = simulate(drive + "gc.idle_threshold=0.16", bursts);
  EXPECT_GT(busy["gc.write_stalls"], 0);
  EXPECT_EQ(idle["gc.write_stalls"], 0);
  EXPECT_EQ(idle["gc.idle_victims"], idle["gc.victims"]);
  EXPECT_EQ(idle["controller.idle_periods"], 4);
  EXPECT_EQ(idle["space.at_start.free_pages"], busy["space.at_start.free_pages"]);
  EXPECT_EQ(simulate(drive + "gc.idle_threshold=0.16 controller.idle_time=10s",
                     bursts)["latency_us.all.mean"],
            busy["latency_us.all.mean"]);
}

TEST(CopyBack, KeepsWholePagesOffTheBusUpToItsLimit) {
  // FIFO moves the pages that the host leaves alone round and round: three times in four by
  // copy-back.
  const std::string load = churn +
                           "gc.policy=fifo workload.span=4KiB workload.queue_depth=1 "
                           "gc.copy_back=true nand.copy_back_limit=3 ";
  const Result result = simulate(load);
  EXPECT_NEAR(result["gc.copy_backs"] / result["gc.slots_moved"], 0.75, 0.02);
  EXPECT_EQ(result["gc.copy_backs"], result["flash.copy_backs"]);
  const Result packed = simulate(load +
                                 "ftl.mapping_unit=1KiB workload.span=2MiB "
                                 "workload.pattern=randrw workload.request_size=1KiB");
  EXPECT_GT(packed["gc.copy_backs"], 0);
  EXPECT_LT(4 * packed["gc.copy_backs"], packed["gc.slots_moved"]);
}

TEST(Wear, AnOverwriteInOrderWearsAllBlocksAlike) {
  const Result result = simulate(churn +
                                 "precondition.mode=full workload.pattern=write "
                                 "workload.requests=20480 nand.endurance=1000");
  EXPECT_LE(result["wear.erase_counts.max"] - result["wear.erase_counts.min"], 1);
  EXPECT_DOUBLE_EQ(result["wear.erase_counts.mean"] * 64, result["flash.erases.total"]);
  // Each block takes its 64 KiB a thousand times.
  EXPECT_NEAR(result["wear.lifetime.bytes_if_even"] / (64 * 65536 * 1000.0), 1, 0.02);
  EXPECT_NEAR(result["wear.lifetime.days"] * 86400 * result["throughput.mb_per_s"] * 1e6 /
                  result["wear.lifetime.bytes"],
              1, 0.01);
}

TEST(Wear, StaticLevellingBringsColdBlocksIn) {
  const std::string load =
      churn + "precondition.mode=full workload.span=256KiB workload.requests=40000 ";
  const Result plain = simulate(load);
  const Result levelled = simulate(load + "wear.static_gap=8 wear.dynamic=true");
  EXPECT_EQ(plain["wear.erase_counts.p50"], 0);
  EXPECT_LE(levelled["wear.erase_counts.max"] - levelled["wear.erase_counts.min"], 8 + 2);
  EXPECT_EQ(levelled["flash.erases.wear"], levelled["wear.blocks_levelled"]);
  // The load moves from 20 of the 64 blocks to all, less what levelling costs.
  EXPECT_GT(levelled["wear.lifetime.bytes"], 2 * plain["wear.lifetime.bytes"]);
}

TEST(Wear, DynamicLevellingNarrowsTheSpread) {
  const std::string load =
      churn + "gc.threshold=0.12 workload.distribution=hot-cold workload.requests=30000 ";
  EXPECT_LT(simulate(load + "wear.dynamic=true")["wear.erase_counts.stddev"],
            simulate(load)["wear.erase_counts.stddev"]);
}

TEST(BadBlocks, CostNoDataAtTheLeastSpareFactor) {
  for (const std::string variant : {"nand.program_failure_rate=0.002 nand.erase_failure_rate=0.01",
                                    "nand.program_failure_rate=1 ftl.allocation=static",
                                    "nand.erase_failure_rate=1 wear.static_gap=2",
                                    "nand.program_failure_rate=0.01 gc.copy_back=true "
                                    "ftl.mapping_unit=2KiB buffer.size=32KiB"}) {
    const std::string drive =
        "tiny geometry.channels=2 geometry.blocks_per_plane=40 geometry.pages_per_block=8 "
        "nand.factory_bad_blocks=0.1 nand.grown_bad_blocks=0.2 precondition.mode=full "
        "workload.pattern=randrw workload.requests=3000 " +
        variant + " ftl.spare_factor=";
    const Result refused = attempt(drive + "0.1");
    ASSERT_TRUE(refused.says("the least that works")) << refused.err;
    const Result result = simulate(drive + refused.err.substr(refused.err.rfind(' ') + 1));
    EXPECT_EQ(result["space.at_end.bad_pages"], 2 * (4 + 8) * 8) << variant;
    EXPECT_EQ(usage(result, "at_end"), 2 * 40 * 8) << variant;
    EXPECT_EQ(result["space.at_end.valid_pages"] * 4096, result["drive.capacity_bytes"]) << variant;
    EXPECT_EQ(result["bad_blocks.retired"] * 8,
              result["space.at_end.bad_pages"] - result["space.at_start.bad_pages"]);
    EXPECT_EQ(result["flash.programs.bad_block"] > 0, result["bad_blocks.programs_repeated"] > 0);
  }
}

TEST(Trim, ZeroesItsHalfAndLowersAmplification) {
  constexpr std::uint64_t half = 6 << 20;
  const auto run = [](bool trim) {
    std::vector<Io> trace{{0, trim ? 't' : 'r', 0, half}, {0, 'r', 0, half}, {0, 'r', half, half}};
    for (std::uint64_t i = 1; i < 10'000; ++i)
      trace.push_back({0, 'w', half + (i * i * 2'654'435'761 >> 16U) % 1536 * 4096});
    return simulate("tiny ideal precondition.mode=full trace.address_policy=error", trace);
  };
  const Result trimmed = run(true);
  EXPECT_EQ(trimmed["requests.unmapped_reads"], 1);
  EXPECT_EQ(trimmed["flash.reads.host"], 1536);
  EXPECT_EQ(trimmed["check.sectors_checked"], 2 * half / 512);
  EXPECT_EQ(trimmed["space.at_end.valid_pages"], 1536);
  EXPECT_LT(trimmed["write_amplification"], 0.8 * run(false)["write_amplification"]);
}

TEST(Trim, OfPartOfAUnitProgramsOnlyIfTheUnitHoldsData) {
  const std::vector<Io> trace{{0, 't', 512, 1024}, {1000, 'r', 0}};
  const Result blank = simulate("tiny precondition.mode=none", trace);
  EXPECT_EQ(blank["flash.programs.total"] + blank["flash.reads.total"], 0);
  EXPECT_EQ(blank["requests.unmapped_reads"], 1);
  const Result full = simulate("tiny precondition.mode=full", trace);
  EXPECT_EQ(full["flash.programs.total"], 1);
  EXPECT_EQ(full["flash.reads.total"], 2);
}

TEST(Preconditioning, AnyFillEndsAndItsPagesAddUp) {
  for (const double fill : {0.0, 0.5, 0.99, 1.0}) {
    const std::string drive =
        fmt::format("{} workload.requests=1 precondition.fill={}", churn, fill);
    const Result result = simulate(drive);
    EXPECT_EQ(result["space.at_start.valid_pages"], std::round(fill * 768));
    EXPECT_EQ(result["space.at_start.stale_pages"] > 0, fill > 0);
    EXPECT_EQ(usage(result, "at_start"), 1024);
    EXPECT_EQ(simulate(drive).comparable(), result.comparable());
  }
}

TEST(Preconditioning, AgesToAChosenUsedAndValidShare) {
  const std::string drive = "tiny precondition.mode=aged trace.address_policy=error ";
  const Result result = simulate(drive, {{0, 'r', 11 << 20}});
  EXPECT_EQ(result["space.at_start.valid_pages"], std::round(0.398 * 4096));
  EXPECT_NEAR(result["space.at_start.free_pages"], 0.1 * 4096, 2);
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
  EXPECT_TRUE(attempt(drive + "precondition.valid=0.8").says("precondition.valid"));
}

}  // namespace
}  // namespace ssdtlm::test
