// Superblocks, their parity and their program units, against closed forms.

#include <gmock/gmock.h>

#include "tb/tests/superblocks/superblock_support.hpp"
#include "tb/tests/support/amplification.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

const std::string in_order = "workload.pattern=write workload.request_size=32KiB ";

TEST(SuperblockAmplification, FollowsTheFormulaOfFifo) {
  for (const double stripe : {0, 8}) {
    const Result run = simulate(fmt::format(
        "tiny ideal geometry.channels=8 geometry.blocks_per_plane=400 geometry.pages_per_block=24 "
        "ftl.spare_factor=0.3 ftl.superblock_dies=8 ftl.parity_stripe={} gc.pace=paced "
        "gc.policy=fifo precondition.mode=steady workload.pattern=randwrite "
        "warmup.requests=40000 workload.requests=100000",
        stripe == 0 ? "off" : "8"));
    const double data_share = stripe == 0 ? 1 : 1 - 1 / stripe;
    // Two superblocks are free, and of a third what a victim gives.
    const double in_use = (400 - 2.5) / 400 * data_share;
    EXPECT_NEAR(run["write_amplification"] / (fifo_amplification(in_use / 0.7) / data_share), 1,
                0.03)
        << run["write_amplification"];
  }
}

TEST(SuperblockAmplification, IsThatOfTheParityAloneWithoutGc) {
  const Result run = simulate(only_arrays + in_order +
                              "ftl.parity_stripe=4 ftl.spare_factor=0.4 precondition.mode=none "
                              "workload.requests=900");
  EXPECT_DOUBLE_EQ(run["write_amplification"], 4.0 / 3);
  EXPECT_DOUBLE_EQ(run["write_amplification_parts.parity"], 1.0 / 3);
}

TEST(OneShotWrites, GoAtAWordLineOfEveryPlaneInEachProgramTime) {
  const std::string words = only_arrays + in_order + "ftl.spare_factor=0.4 workload.requests=3000 ";
  const double bytes_per_us = 8 * 3 * 4096 / 1500.0;
  EXPECT_NEAR(simulate(words)["throughput.mb_per_s"] / bytes_per_us, 1, 0.03);
  EXPECT_NEAR(simulate(words + "ftl.parity_stripe=4")["throughput.mb_per_s"] / bytes_per_us, 0.75,
              0.03 * 0.75);
}

TEST(OneShotWrites, AreNotPaddedWhileTheBufferHasData) {
  // The die with the parity takes half a program unit. Writing out stops at its depth, or its mark.
  for (const char* load : {"buffer.write_depth=24", "workload.arrivals=fixed workload.iops=500"}) {
    const Result run = simulate(only_arrays + in_order + load +
                                " ftl.parity_stripe=8 ftl.spare_factor=0.4 precondition.mode=none "
                                "workload.requests=900");
    EXPECT_LT(run["space.padding_pages"], 2 * 6) << load;
    EXPECT_NEAR(run["write_amplification"], 8.0 / 7, 0.002) << load;
  }
}

TEST(OneShotWrites, AFlushPadsTheWordLinesOfOneDie) {
  const Result run = simulate(only_arrays + "precondition.mode=none ftl.padding_delay=70us",
                              {{0, 'w', 0}, {10, 'f', 0, 0}});
  EXPECT_EQ(run["flash.programs.total"], 6);
  EXPECT_EQ(run["space.padding_pages"], 5);
  EXPECT_NEAR(run.rows[1].at("latency_ns"), 70'000 + 1'500'000, 100);
}

TEST(Superblocks, AccountForEveryPageOfTheFlash) {
  const Result run = simulate(four_dies +
                              "ftl.parity_stripe=4 slc.cache=on slc.fixed=0.05 flash.one_shot=on "
                              "precondition.mode=steady workload.pattern=randwrite "
                              "workload.requests=500");
  double pages = 0;
  for (const auto& part : run.json["space"]["at_end"]) pages += part.get<double>();
  EXPECT_EQ(pages, 8 * 48 * 12);
  EXPECT_GT(run["space.at_end.overhead_pages"], 8 * 48 * 12 / 4);
}

class FailedDie : public testing::TestWithParam<std::string> {};

TEST_P(FailedDie, LosesNoSector) {
  for (const char* features :
       {"", "flash.one_shot=on buffer.size=128KiB slc.cache=on slc.fixed=0.05"}) {
    const Result run = simulate(fmt::format(
        "{} {} ftl.scheme={} ftl.map_cache=8KiB ftl.parity_stripe=4 nand.failed_die=2.0.0 "
        "nand.die_fails_after=20ms precondition.mode=steady phases.0.workload.pattern=randrw "
        "phases.0.workload.sizes=512B-8KiB:1 phases.0.workload.alignment=512B "
        "phases.0.workload.requests=1500 phases.1.workload.pattern=read "
        "phases.1.workload.request_size=64KiB phases.1.workload.requests=144",
        four_dies, features, GetParam()));
    EXPECT_GT(run["gc.victims"], 0);
    EXPECT_GT(run["check.sectors_checked"], run["drive.capacity_bytes"] / 512);
    EXPECT_EQ(run["check.sectors_lost"], 0);
    EXPECT_GT(run["parity.slots_rebuilt"], 400);
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, FailedDie, testing::ValuesIn(page_mapped_schemes),
                         scheme_as_test_name);

TEST(StripeParity, ReadsAllTheOtherPagesOfTheStripe) {
  const Result run = simulate(four_dies +
                              "ftl.parity_stripe=4 nand.failed_die=1.0.0 precondition.mode=full "
                              "workload.pattern=read workload.requests=1728");
  // These are 24 whole superblocks, and the parity goes round the dies.
  EXPECT_EQ(run["parity.slots_rebuilt"], 1728 / 4);
  EXPECT_EQ(run["flash.reads.total"] - run["dies.1.reads"], 1728 * 3 / 4 + 1728 / 4 * 3);
}

TEST(StripeParity, RebuildsWhatEccCannotCorrectUnlessTwoPagesAreLost) {
  const std::string words =
      four_dies +
      "nand.bit_error_rate=0.0067 ecc.max_read_retries=0 "
      "precondition.mode=full workload.pattern=randread workload.requests=6000 ";
  const double bare = simulate(words)["check.sectors_lost"];
  const Result run = simulate(words + "ftl.parity_stripe=4");
  const double unreadable = run["parity.slots_rebuilt"] + run["parity.slots_lost"];
  const double chance = unreadable / 6000;
  ASSERT_GT(unreadable, 200);
  EXPECT_NEAR(run["parity.slots_rebuilt"] / unreadable, std::pow(1 - chance, 3), 0.06);
  EXPECT_LT(run["check.sectors_lost"], bare / 2);
}

TEST(ReservedDies, KeepTheReadsOfANamespaceFromItsNeighboursWrites) {
  const std::string words =
      four_dies +
      "ftl.superblock_dies=2 nvme.namespaces=2 precondition.mode=steady buffer.size=64KiB "
      "flows.0.workload.pattern=randread flows.0.workload.queue_depth=1 "
      "flows.0.workload.requests=500 flows.1.workload.pattern=randwrite "
      "flows.1.workload.requests=2000 ";
  const Result apart = simulate(words + "ftl.reserved_namespaces=1");
  EXPECT_EQ(apart["dies.0.programs"] + apart["dies.1.programs"], 0);
  EXPECT_EQ(apart["dies.2.reads"] + apart["dies.3.reads"], apart["flash.reads.gc"]);
  EXPECT_LT(apart["latency_us.read.max"], 100);
  EXPECT_GT(simulate(words)["latency_us.read.max"], 500);
}

TEST(SuperblockSettings, ThatCannotWorkTogetherAreRefusedWithTheReason) {
  for (const auto& [words, reason] : std::vector<std::pair<std::string, std::string>>{
           {"ftl.superblock_dies=3", "does not divide the drive's 4 dies"},
           {"ftl.parity_stripe=3", "must divide the 4 dies"},
           {"ftl.allocation=static", "filled in order"},
           {"gc.copy_back=true", "go to other dies"},
           {"ftl.scheme=bast", "`bast` places its data"},
           {"ftl.superblock_dies=off flash.one_shot=on", "flash.one_shot: it needs superblocks"},
           {"flash.one_shot=on geometry.pages_per_block=16", "whole word lines"},
           {"slc.cache=on", "slc.fixed or slc.borrowed must be at least"},
           {"slc.cache=on slc.fixed=0.4", "too few"},
           {"ftl.parity_stripe=2", "ftl.spare_factor"},
           {"ftl.reserved_namespaces=1", "no second namespace"},
           {"ftl.reserved_namespaces=1 nvme.namespaces=2", "equal shares"},
           {"nand.failed_die=0.0.0", "only parity"},
           {"nand.failed_die=0.0.0 ftl.parity_stripe=8", "only parity"},
           {"nand.failed_die=0.0.0 ftl.parity_stripe=4 power.cut_after=1ms", "only in RAM"}}) {
    const Result refused = attempt(four_dies + words);
    EXPECT_EQ(refused.status, 2) << words;
    EXPECT_THAT(refused.err, HasSubstr(reason)) << words;
  }
}

TEST(SuperblockSettings, YieldByDefault) {
  const auto shape = [](const std::string& words) {
    const Result run = simulate("defaults=modern workload.requests=1 " + words);
    if (!run.json.contains("superblocks")) return std::string("none");
    return fmt::format("{} dies, stripe {}, unit {}", run["superblocks.dies"],
                       run["superblocks.parity_stripe"], run["superblocks.program_unit_pages"]);
  };
  EXPECT_EQ(shape(""), "32 dies, stripe 0, unit 12");
  EXPECT_EQ(shape("ftl.spare_factor=0.1"), "32 dies, stripe 32, unit 12");
  EXPECT_EQ(shape("nand.failed_die=0.0.0"), "32 dies, stripe 32, unit 12");
  EXPECT_EQ(shape("geometry.pages_per_block=256"), "32 dies, stripe 0, unit 1");
  EXPECT_EQ(shape("buffer.size=0B"), "32 dies, stripe 0, unit 1");
  EXPECT_EQ(shape("nvme.namespaces=4 ftl.reserved_namespaces=1"), "8 dies, stripe 0, unit 12");
  for (const char* words : {"ftl.scheme=fast", "ftl.allocation=static", "gc.copy_back=true",
                            "defaults=plain", "consumer-nvme ideal"}) {
    EXPECT_EQ(shape(words), "none") << words;
  }
}

}  // namespace
}  // namespace ssdtlm::test
