// Superblocks on a flash with bad blocks, in whole runs.

#include "tb/tests/snapshot/snapshot_support.hpp"

namespace ssdtlm::test {
namespace {

/// Four dies of two planes, in each of which 2 blocks are bad and 6 more can fail.
const std::string failing_superblocks =
    "tiny geometry.channels=4 geometry.planes_per_die=2 geometry.blocks_per_plane=40 "
    "geometry.pages_per_block=12 ftl.spare_factor=0.65 ftl.superblock_dies=4 "
    "nand.factory_bad_blocks=0.05 nand.grown_bad_blocks=0.15 nand.program_failure_rate=0.003 "
    "nand.erase_failure_rate=0.02 precondition.mode=full workload.pattern=randrw "
    "workload.read_fraction=0.3 workload.requests=4000 ";

const std::string modern_superblocks =
    "ftl.parity_stripe=4 flash.one_shot=on buffer.size=256KiB gc.pace=paced "
    "flash.multi_plane=true flash.scheduler=out-of-order flash.suspend=both ";

TEST(SuperblocksWithBadBlocks, SkippingTheFactorysCostsTheirPagesAndNoWrite) {
  const Result result =
      simulate(failing_superblocks + "nand.program_failure_rate=0 nand.erase_failure_rate=0");
  EXPECT_EQ(result["space.at_end.bad_pages"], 8 * 2 * 12);
  EXPECT_EQ(result["flash.programs.bad_block"], 0);
  EXPECT_GT(result["gc.victims"], 0);
}

TEST(SuperblocksWithBadBlocks, AFailedEraseCostsAStandInAndAPageOfTheTable) {
  const Result result = simulate(failing_superblocks + "nand.program_failure_rate=0");
  ASSERT_GT(result["flash.erase_failures"], 0);
  EXPECT_EQ(result["bad_blocks.retired"], result["flash.erase_failures"]);
  EXPECT_GT(result["flash.programs.bad_block"], 0);
  EXPECT_LE(result["flash.programs.bad_block"], result["flash.erase_failures"]);
  EXPECT_EQ(result["space.at_end.bad_pages"], 8 * (2 + 6 + 1) * 12);
}

TEST(SuperblocksWithBadBlocks, ARunFromASnapshotIsTheSame) {
  const Sandbox sandbox;
  const std::string drive = failing_superblocks + modern_superblocks +
                            "precondition.mode=steady nand.program_failure_rate=0.001 "
                            "workload.requests=1500 ";
  save_drive(sandbox, drive);
  const Result aged = simulate(sandbox, drive);
  EXPECT_GT(aged["bad_blocks.retired"], 0);
  EXPECT_EQ(simulate(sandbox, drive + "--snapshot=aged").comparable(), aged.comparable());
}

TEST(SuperblocksWithBadBlocks, TooFewBlocksAreRefused) {
  const Result result =
      attempt(failing_superblocks + "nand.factory_bad_blocks=0.5 nand.grown_bad_blocks=0.5");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(result.says("stand-ins")) << result.err;
}

class FailingSuperblocks : public testing::TestWithParam<std::string> {};

TEST_P(FailingSuperblocks, LoseNothingInSeededCuts) {
  for (int seed = 1; seed <= 2; ++seed) {
    const Result result =
        simulate(fmt::format("{}{} seed={} power.cut_at_operation=400 power.spacing=random "
                             "power.max_cuts=15",
                             failing_superblocks, GetParam(), seed));
    EXPECT_EQ(result["power.cuts"], 15);
    EXPECT_GT(result["bad_blocks.programs_repeated"], 0);
    EXPECT_GT(result["bad_blocks.retired"], 3);
  }
}

INSTANTIATE_TEST_SUITE_P(Drive, FailingSuperblocks,
                         testing::Values("", modern_superblocks,
                                         modern_superblocks + "slc.cache=on slc.fixed=0.02",
                                         modern_superblocks +
                                             "ftl.scheme=dftl ftl.map_cache=1KiB"));

}  // namespace
}  // namespace ssdtlm::test
