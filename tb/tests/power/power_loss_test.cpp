// Power cuts: what is lost, what comes back, and how long that takes.

#include <utility>

#include "tb/tests/power/power_support.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

TEST(PowerLoss, OtherSchemesRefuseAndSayWhy) {
  for (const std::string& scheme : Registry<FtlFactory>::names()) {
    const Result result = attempt(
        "geometry.blocks_per_plane=256 geometry.pages_per_block=16 geometry.channels=1 "
        "geometry.page_size=4KiB ftl.spare_factor=0.3 workload.requests=10 "
        "power.cut_after=1ms ftl.scheme=" +
        scheme);
    const bool recovers = std::ranges::count(recovering_schemes, scheme) != 0;
    EXPECT_EQ(result.status, recovers ? 0 : 2) << scheme << result.err;
    EXPECT_EQ(result.says("cannot recover from a power cut: nothing rebuilds"), !recovers)
        << scheme;
  }
}

TEST(PowerLoss, AProgramCutShortIsRepeatedElsewhere) {
  const Result result = simulate(new_drive + "power.cut_at_operation=2",
                                 {{0, 'w', 0}, {5000, 'w', 0}, {1e5, 'r', 0}});
  EXPECT_EQ(result["power.torn_pages"], 1);
  EXPECT_EQ(result["flash.programs.host"], 3);
  // The first page of 64 blocks, then the torn page and the erased one that ends the block.
  EXPECT_EQ(result["power.recovery.spare_reads"], 64 + 2);
  EXPECT_EQ(result["space.at_end.stale_pages"], 64);
  EXPECT_GT(result.rows.at(1).at("stage_outage_ns") / 1000, result["power.recovery.max_us"]);
  EXPECT_EQ(result.rows.at(1).at("stage_host_queue_ns"), 0);
  EXPECT_EQ(result.rows.at(2).at("stage_outage_ns"), 0);
}

TEST(PowerLoss, TheEarlierOfTimeAndOperationCounts) {
  // The program lasts 500 us, and the second write comes after any recovery.
  const auto outage = [](const std::string& cut) {
    return simulate(new_drive + cut, {{0, 'w', 0}, {1e5, 'w', 0}})["power.outage_us"];
  };
  const std::string halfway = "power.cut_at_operation=1 ";
  EXPECT_EQ(outage(halfway + "power.cut_after=100us"), outage("power.cut_after=100us"));
  EXPECT_EQ(outage(halfway + "power.cut_after=400us"), outage(halfway));
}

TEST(PowerLoss, RecoveryIsACauseOfItsOwn) {
  const Result result =
      simulate(new_drive + "ftl.scheme=dftl power.cut_after=10ms power.directory_interval=1MiB",
               {{0, 'w', 0}});
  EXPECT_EQ(result["flash.reads.recovery"],
            result["power.recovery.spare_reads"] + result["power.recovery.page_reads"]);
  EXPECT_EQ(result["power.recovery.pages_written"], 1);
  EXPECT_EQ(result["flash.programs.recovery"], 1 + result["power.directory.pages_written"]);
  EXPECT_EQ(result["write_amplification_parts.recovery"], result["flash.programs.recovery"]);
  EXPECT_EQ(result["map.overhead.reads.map_in_gc"] + result["map.overhead.writes.map_in_gc"], 0);
}

TEST(PowerLoss, AnEraseCutShortIsRepeated) {
  // 62 blocks are filled in order, and opening the next one has the first, all stale, erased.
  const Result result =
      simulate(new_drive + "workload.pattern=write workload.queue_depth=1 workload.requests=4100 " +
               fmt::format("power.cut_at_operation={}", 62 * 64 + 2));
  EXPECT_EQ(result["power.torn_blocks"], 1);
  EXPECT_EQ(result["power.recovery.erases"], 1);
}

TEST(PowerLoss, RecoveryTakesItsReadsTime) {
  const Result result = simulate(
      "ideal tiny precondition.mode=full nand.t_read=50us workload.requests=1 power.cut_after=1ms");
  const double reads = 48 * 64 + 16;  // Every page of the full blocks, and one of each other.
  EXPECT_EQ(result["power.recovery.spare_reads"], reads);
  EXPECT_EQ(result["flash.reads.total"], reads + 1);
  EXPECT_NEAR(result["power.recovery.max_us"], reads * 50, reads * 50 * 0.02);
}

TEST(PowerLoss, OnlyWhatWasFlushedForcedOrSavedSurvivesInABuffer) {
  const std::vector<Io> trace{{0, 'w', 0},         {100, 'f', 0, 0}, {5000, 'u', 4096},
                              {10'000, 'w', 8192}, {1e5, 'r', 0},    {1e5, 'r', 4096},
                              {1e5, 'r', 8192}};
  const auto lost_units = [&](const std::string& hold_up) {
    const Result result = simulate(
        new_drive + "buffer.size=1MiB power.cut_after=20ms power.hold_up=" + hold_up, trace);
    return std::pair(result["requests.unmapped_reads"], result["power.buffers_saved"]);
  };
  EXPECT_EQ(lost_units("0s"), std::pair(1.0, 0.0));
  EXPECT_EQ(lost_units("100us"), std::pair(1.0, 0.0));
  EXPECT_EQ(lost_units("10ms"), std::pair(0.0, 1.0));
}

class EveryRecoveringScheme : public testing::TestWithParam<std::string> {
 protected:
  static std::string on(const std::string& drive) { return drive + " ftl.scheme=" + GetParam(); }
};

TEST_P(EveryRecoveringScheme, ATrimSurvivesOnceItIsFlushed) {
  const auto unmapped = [](const std::string& words, bool flushed) {
    std::vector<Io> trace{{0, 'w', 0}, {1e4, 'w', 0}, {2e4, 'f', 0, 0}, {3e4, 't', 0}};
    if (flushed) trace.push_back({4e4, 'f', 0, 0});
    trace.push_back({1e6, 'r', 0});
    const Result result = simulate(on(new_drive + "power.cut_after=100ms " + words), trace);
    return result["requests.unmapped_reads"];
  };
  EXPECT_EQ(unmapped("", true), 1);
  EXPECT_EQ(unmapped("power.max_cuts=3 buffer.size=64KiB ftl.mapping_unit=1KiB", true), 1);
  EXPECT_EQ(unmapped("power.hold_up=10ms", false), 1);
  EXPECT_EQ(unmapped("", false), 0) << "without a flush nothing is written for it";
}

TEST_P(EveryRecoveringScheme, AWriteAfterAFlushedTrimSurvives) {
  // The second write is still under way when the flush looks for unmapped units.
  const Result result = simulate(on(new_drive + "power.cut_after=100ms"), {{0, 'w', 0, 8192},
                                                                           {1e4, 't', 0, 8192},
                                                                           {2e4, 'w', 0},
                                                                           {2e4 + 100, 'f', 0, 0},
                                                                           {3e4, 'w', 4096},
                                                                           {1e6, 'r', 0},
                                                                           {1e6, 'r', 4096}});
  EXPECT_GT(result["ftl.records.trims"], 0);
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
}

TEST_P(EveryRecoveringScheme, GcKeepsTheRecordsOfTrimsInBoundedSpace) {
  const Result result = simulate(
      on(small_blocks + "workload.trim_fraction=0.3 workload.flush_fraction=0.3 gc.policy=fifo "
                        "workload.requests=6000 workload.queue_depth=1 "
                        "power.cut_at_operation=1500 power.max_cuts=3"));
  EXPECT_GT(result["ftl.records.trims"], 80 * 8) << "more than the drive has pages";
  EXPECT_EQ(result["power.recovery.count"], 3);
  // The units, a translation page, a record of trims and one of blocks.
  EXPECT_LE(result["space.at_end.valid_pages"], 384 + 3);
}

TEST_P(EveryRecoveringScheme, AQuietCutLosesNoEraseAndNoBadBlock) {
  for (const std::string gc : {"gc.threshold=0.2", "gc.copy_back=true gc.policy=fifo"}) {
    const Result result =
        simulate(on(small_blocks +
                    "nand.program_failure_rate=0.001 nand.erase_failure_rate=0.01 "
                    "nand.grown_bad_blocks=0.05 power.cut_after=100s " +
                    gc));
    EXPECT_EQ(result["power.recovery.count"], 1);
    EXPECT_GT(result["flash.erases.total"], 200);
    EXPECT_GT(result["bad_blocks.retired"], 0);
    EXPECT_EQ(result["power.erases_forgotten"], 0) << gc;
    EXPECT_EQ(result["power.bad_blocks_forgotten"], 0) << gc;
  }
}

TEST_P(EveryRecoveringScheme, FindsTheFactoryBadBlocksAgain) {
  // A die refuses a program or erase of a marked block, and the load fills every good one.
  const Result result =
      simulate(on(small_blocks + "nand.factory_bad_blocks=0.1 power.cut_at_operation=100"));
  EXPECT_EQ(result["power.recovery.count"], 1);
  EXPECT_EQ(result["space.at_end.bad_pages"], 8 * 8);
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, EveryRecoveringScheme, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

TEST(PowerLoss, ABlockThatHasFailedIsNotTriedAgain) {
  // All four blocks that can fail do so at their erase, long before the cuts.
  const Result result = simulate(small_blocks +
                                 "nand.erase_failure_rate=1 nand.grown_bad_blocks=0.05 "
                                 "power.cut_at_operation=2000 power.max_cuts=2");
  EXPECT_EQ(result["power.recovery.count"], 2);
  EXPECT_EQ(result["flash.erase_failures"], 4);
  EXPECT_EQ(result["bad_blocks.retired"], 4);
}

TEST(PowerLoss, RecoveryMakesDoWithTheRamOfTheScheme) {
  const std::string full = "tiny precondition.mode=steady workload.requests=1 power.cut_after=1ms ";
  const Result page = simulate(full);
  EXPECT_EQ(page["power.recovery.passes"], 1);
  EXPECT_EQ(page["power.recovery.ram_bytes"], 3072 * 4);
  // 3,072 entries of 4 bytes, in windows of the cache and the buffer.
  const auto dftl = [&](const std::string& ram) {
    return simulate(full + "ftl.scheme=dftl " + ram);
  };
  const Result small = dftl("ftl.map_cache=4KiB");
  const Result large = dftl("ftl.map_cache=4KiB buffer.size=8KiB");
  EXPECT_EQ(small["power.recovery.passes"], 3);
  EXPECT_EQ(small["power.recovery.ram_bytes"], 4096);
  EXPECT_EQ(large["power.recovery.passes"], 1);
  EXPECT_EQ(large["power.recovery.ram_bytes"], 3072 * 4);
  EXPECT_GT(small["power.recovery.max_us"], 2 * large["power.recovery.max_us"]);
}

TEST(PowerLoss, WarnsOfMoreThanTenPassesOfRecovery) {
  // A block exports 48 pages, and a pass has RAM for 1,024 entries.
  for (const auto& [blocks, passes] : {std::pair{213, 10}, {214, 11}}) {
    const Result result =
        simulate(fmt::format("tiny precondition.mode=full workload.requests=1 power.cut_after=1ms "
                             "ftl.scheme=dftl ftl.map_cache=4KiB geometry.blocks_per_plane={}",
                             blocks));
    EXPECT_EQ(result["power.recovery.passes"], passes);
    EXPECT_EQ(result.says("more than ten passes"), passes > 10) << result.err;
  }
}

TEST(PowerLoss, ASavedDirectoryShortensTheScan) {
  for (const char* scheme : {"dftl", "parallel-dftl", "s-ftl"}) {
    const std::string words = fmt::format(
        "tiny geometry.channels=2 precondition.mode=full ftl.map_cache=8KiB ftl.scheme={} "
        "workload.pattern=randwrite workload.requests=300 power.cut_at_operation=200 ",
        scheme);
    const Result without = simulate(words);
    const Result with = simulate(words + "power.directory_interval=256KiB");
    EXPECT_EQ(with["power.recovery.short_scans"], 1);
    EXPECT_GT(with["power.recovery.pages_written"], 0) << "dirty entries must be rolled forward";
    EXPECT_GE(without["power.recovery.spare_reads"], 96 * 64);
    EXPECT_LT(with["power.recovery.max_us"], without["power.recovery.max_us"] / 4) << scheme;
  }
}

TEST(PowerLoss, WarnsOfACutThatNeverCame) {
  const Result result = simulate("tiny workload.requests=10 power.cut_at_operation=11");
  EXPECT_EQ(result["power.cuts"], 0);
  EXPECT_EQ(result["power.recovery.spare_reads"], 0) << "a sweep needs the field all the same";
  EXPECT_TRUE(result.says("ended before the flash operation of a power cut"));
}

TEST(PowerLoss, WarnsOfACutOutsideTheMeasuredLoad) {
  const std::string load = "tiny workload.requests=1000 ";
  EXPECT_EQ(simulate(load + "power.cut_after=1ms").err, "");
  EXPECT_TRUE(simulate(load + "power.cut_after=60s").says("after the last request had completed"));
  EXPECT_TRUE(simulate(load + "power.cut_after=1ms warmup.requests=500").says("in the warm-up"));
}

}  // namespace
}  // namespace ssdtlm::test
