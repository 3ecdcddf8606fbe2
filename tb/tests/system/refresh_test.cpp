// Refresh and read reclaim: the writes that they add, and the errors that they prevent.

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// `tiny` is full with 48 blocks of 64 pages. At this rate a block is rewritten between two reads.
const std::string slow_reads =
    "tiny ideal precondition.mode=full workload.arrivals=poisson workload.iops=20 ";
const std::string four_dies_as_one = "geometry.channels=4 ftl.superblock_dies=4 ";

TEST(ReadReclaim, RewritesABlockOnceForEachLimitOfReads) {
  const Result result =
      simulate(slow_reads + "workload.span=256KiB workload.requests=2750 refresh.max_reads=500");
  EXPECT_EQ(result["refresh.read_too_often"], 5);
  EXPECT_EQ(result["flash.programs.refresh"], 5 * 64);
  EXPECT_EQ(result["flash.erases.refresh"], 5);
}

TEST(ReadReclaim, CountsEachBlockOfASuperblockApart) {
  const std::string words = slow_reads + four_dies_as_one +
                            "workload.pattern=read workload.requests=2250 refresh.max_reads=500 ";
  EXPECT_EQ(simulate(words + "workload.span=4KiB")["flash.programs.refresh"], 4 * 256);
  EXPECT_EQ(simulate(words + "workload.span=1MiB")["flash.programs.refresh"], 1 * 256);
}

TEST(ReadReclaim, PadsABlockThatIsStillOpen) {
  std::vector<Io> trace{{0, 'w'}};
  for (int read = 1; read <= 250; ++read) trace.push_back({read * 1e5, 'r'});
  const std::string words = "tiny ideal precondition.mode=none refresh.max_reads=100 ";
  EXPECT_EQ(simulate(words, trace)["flash.programs.refresh"], 2 * (63 + 1));
  EXPECT_EQ(simulate(words + four_dies_as_one, trace)["flash.programs.refresh"], 2 * (255 + 1));
}

TEST(Refresh, RewritesTheDriveOnceInEachMaximumAge) {
  // The run lasts 350 s, and a pass over the drive 2 s.
  const std::string words =
      slow_reads + "workload.iops=5 workload.requests=1750 refresh.max_age=100s ";
  EXPECT_EQ(simulate(words)["flash.programs.refresh"], 3 * 48 * 64);
  const Result old = simulate(words + "nand.initial_age=90s");
  EXPECT_EQ(old["flash.programs.refresh"], 4 * 48 * 64);
  EXPECT_EQ(old["refresh.too_old"], 4 * 48);
  EXPECT_EQ(simulate(words + four_dies_as_one)["flash.programs.refresh"], 3 * 48 * 256);
}

TEST(Refresh, TakesInTheBlocksOfTheMap) {
  const Result result =
      simulate(slow_reads +
               "ftl.scheme=dftl ftl.map_cache=64KiB workload.span=4KiB workload.requests=200 "
               "refresh.max_age=1d nand.initial_age=1d");
  EXPECT_GE(result["refresh.too_old"], 48 + 1);
  EXPECT_GE(result["flash.programs.refresh"], 48 * 64 + 3);
}

TEST(Refresh, EndsWithTheLoad) {
  const Result result =
      simulate("tiny ideal precondition.mode=full workload.requests=1 refresh.max_age=1us");
  EXPECT_LE(result["flash.erases.refresh"], 2);
  EXPECT_GE(result["flash.erases.refresh"], 1);
}

TEST(Refresh, IsOnByDefaultWhereBitsFail) {
  const std::string old_drive = "tiny defaults=modern workload.requests=100 nand.initial_age=61d ";
  EXPECT_GT(simulate(old_drive + "nand.bit_error_rate=1e-6")["flash.programs.refresh"], 0);
  EXPECT_EQ(simulate(old_drive)["flash.programs.refresh"], 0);
  EXPECT_EQ(
      simulate(old_drive + "nand.bit_error_rate=1e-6 defaults=plain")["flash.programs.refresh"], 0);
}

// ECC corrects a rate of 0.0073, and one retry makes that 0.0081: four times the fresh one.
TEST(Refresh, KeepsAnOldOrHammeredDriveReadable) {
  const std::string fading = slow_reads +
                             "ecc.codeword=4KiB nand.bit_error_rate=0.002 nand.retry_gain=0.9 "
                             "ecc.max_read_retries=1 workload.requests=1500 ";
  for (const auto& [harm, cure] :
       {std::pair{"nand.retention_time=10s", " refresh.max_age=10s"},
        {"nand.disturb_reads=200 workload.span=256KiB", " refresh.max_reads=200"}}) {
    const Result neglected = simulate(fading + harm);
    EXPECT_GT(neglected["ecc.read_retries"], 500) << harm;
    EXPECT_GT(neglected["requests.read_errors"], 500) << harm;
    const Result kept = simulate(fading + harm + cure);
    EXPECT_LT(kept["ecc.read_retries"], 5) << harm;
    EXPECT_EQ(kept["ecc.uncorrectable_codewords"], 0) << harm;
  }
}

class RefreshUnderLoad : public testing::TestWithParam<std::string> {};

TEST_P(RefreshUnderLoad, LosesNothingBesideCollectionAndCuts) {
  for (const std::string blocks :
       {"", "ftl.superblock_dies=4 ftl.parity_stripe=4 flash.one_shot=on buffer.size=256KiB"}) {
    const Result result = simulate(
        "tiny geometry.channels=4 geometry.pages_per_block=12 ftl.spare_factor=0.5 "
        "precondition.mode=steady workload.pattern=randrw workload.distribution=zipf "
        "workload.requests=2000 refresh.max_age=50ms refresh.max_reads=4 " +
        GetParam() + " " + blocks);
    EXPECT_GT(result["refresh.too_old"], 0) << blocks;
    EXPECT_GT(result["refresh.read_too_often"], 0) << blocks;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Scheme, RefreshUnderLoad,
    testing::Values("power.cut_at_operation=1500 power.max_cuts=5 power.spacing=random",
                    "ftl.scheme=dftl ftl.map_cache=1KiB power.cut_at_operation=1500 "
                    "power.max_cuts=5 power.spacing=random",
                    "ftl.scheme=s-ftl ftl.map_cache=16KiB", "ftl.scheme=asa"));

}  // namespace
}  // namespace ssdtlm::test
