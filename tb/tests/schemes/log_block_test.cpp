// The block and log-block schemes on traces small enough to work out on paper.

#include "tb/tests/schemes/small_merges.hpp"

namespace ssdtlm::test {
namespace {

TEST(Bast, MergesAsInFigure5OfTheDftlPaper) {
  expect_bill(with_logs("bast", 1), "0.0 0.1 0.2 0.3", {.switches = 1, .erases = 1});
  expect_bill(with_logs("bast", 1), "0.0 0.1 1.1", {.partial = 1, .copies = 2, .erases = 1});
  const Result full = simulate(with_logs("bast", 1), page_writes("0.1 0.1 1.1"));
  EXPECT_EQ(bill_of(full), (MergeBill{.full = 1, .copies = 4, .erases = 2}));
  EXPECT_EQ(full["log.invalid_pages_released"], 2);
  EXPECT_EQ(full["flash.unused_pages_erased"], 2);
  // Eight block entries, one log with its four page entries, and a bit for each of 40 pages.
  EXPECT_EQ(full["map.ram_bytes"], 8 * 4 + 5 * 4 + 5);
}

TEST(Bast, AFirstWriteGoesInPlaceOnlyAboveTheHighestPage) {
  const std::string blank = with_logs("bast", 1) + "precondition.mode=none";
  const Result result = simulate(blank, page_writes("0.0 0.2 0.3 1.1 1.2"));
  EXPECT_EQ(bill_of(result), MergeBill{});
  EXPECT_EQ(result["flash.holes"], 2);
  expect_bill(blank, "0.2 0.1 1.2 1.1", {.full = 1, .copies = 2, .erases = 2});
}

TEST(Fast, SharesALogWhereBastThrashes) {
  const std::string pages = "0.1 1.1 2.1 3.1 4.1";
  expect_bill(with_logs("fast", 2), pages, {.full = 4, .copies = 16, .erases = 5});
  expect_bill(with_logs("bast", 2), pages, {.full = 3, .copies = 12, .erases = 6});
}

TEST(Fast, AFullMergeTakesThePagesOfOtherLogsToo) {  // Fig. 6 of the DFTL paper.
  const Result result = simulate(
      with_logs("fast", 3), page_writes("0.1 1.1 0.2 1.2  0.3 1.3 0.3 1.3  2.1 2.1 2.1 2.1  2.1"));
  EXPECT_EQ(bill_of(result), (MergeBill{.full = 2, .copies = 8, .erases = 4}));
  EXPECT_EQ(result["log.associativity.max"], 2);
  EXPECT_EQ(result["log.associativity.mean"], 1);
}

TEST(LogBlock, WholeBlocksInOrderCostOnlySwitches) {
  for (const std::string scheme : {"bast", "fast", "block", "kast", "da-ftl", "blog"}) {
    const Result result = simulate(
        "tiny precondition.mode=full workload.pattern=write workload.queue_depth=1 "
        "workload.requests=6400 ftl.scheme=" +
        scheme);
    EXPECT_EQ(bill_of(result), (MergeBill{.switches = 100, .erases = 100})) << scheme;
    EXPECT_EQ(result["write_amplification"], 1) << scheme;
  }
}

TEST(LogBlock, OneBlockMoreThanThereAreLogsThrashesBastAndNotFast) {
  const std::string pages = repeated("0.2 1.2 2.2 3.2 4.2", 20);
  expect_bill(with_logs("bast", 4), pages, {.full = 96, .copies = 96 * 4, .erases = 96 * 2});
  // The 100 pages fill 25 logs, of which three are there at the start.
  expect_bill(with_logs("fast", 4), pages, {.erases = 22});
}

TEST(LogBlock, NoMergeExceedsTheLimitOnAssociativity) {
  const auto run = [](const std::string& scheme) {
    return simulate(
        "tiny geometry.channels=2 geometry.pages_per_block=16 precondition.mode=full "
        "workload.pattern=randwrite workload.requests=3000 ftl.scheme=" +
        scheme);
  };
  EXPECT_EQ(run("kast kast.associativity=3")["log.associativity.max"], 3);
  EXPECT_EQ(run("vpi vpi.associativity=5")["log.associativity.max"], 5);
  const Result fast = run("fast");
  EXPECT_GT(fast["log.associativity.max"], 5);
  EXPECT_EQ(bill_of(run("kast kast.associativity=16")), bill_of(fast));
  EXPECT_EQ(bill_of(run("vpi vpi.limit_and_filter=false vpi.logs_first=false")),
            bill_of(run("vbp-fast")));
}

TEST(Block, AChainIsFoldedAtItsLimit) {
  const std::string two = with_logs("block", 3) + "block.replacement_blocks=2";
  expect_bill(two, "0.3 0.2 0.1", {.full = 1, .copies = 4, .erases = 3});
  expect_bill(with_logs("bast", 3), "0.3 0.2 0.1", {});
  // Page 2 fits the first replacement block, and then the second.
  expect_bill(two, "0.1 0.1 0.2 0.2", {});
  // Without a free block, the longest chain goes.
  expect_bill(two, "0.1 1.1 1.1 2.1", {.full = 1, .copies = 4, .erases = 3});
}

TEST(Kast, ReclaimsALogThatIsAtItsLimit) {
  expect_bill(with_logs("kast", 2) + "kast.associativity=2", "0.1 1.1 2.1",
              {.full = 2, .copies = 8, .erases = 3});
  expect_bill(with_logs("fast", 2), "0.1 1.1 2.1", {});
}

TEST(Last, FollowsSeveralStreamsButNoSmallWrites) {
  const std::string last = with_logs("last", 4) + "last.sequential_share=0.5";
  const std::string streams = "0.0+2 1.0+2 0.2+2 1.2+2";
  expect_bill(last, streams, {.switches = 2, .erases = 2});
  expect_bill(with_logs("fast", 4), streams,
              {.switches = 1, .partial = 1, .copies = 2, .erases = 2});
  expect_bill(last, "0.0 1.0 2.0", {});
  expect_bill(with_logs("fast", 4), "0.0 1.0 2.0", {.partial = 2, .copies = 6, .erases = 2});
}

TEST(Last, WarnsThatABufferHidesTheSizesOfRequests) {
  const std::string last = "tiny ftl.scheme=last workload.requests=10 ";
  EXPECT_TRUE(simulate(last + "buffer.size=64KiB").says("Behind a write-back buffer"));
  EXPECT_FALSE(simulate(last).says("Behind a write-back buffer"));
}

TEST(Last, TakesADeadHotLogFirst) {
  const std::string pages = "0.1 1.1" + repeated("0.1", 11);
  expect_bill(with_logs("last", 4), pages, {.erases = 1});
  expect_bill(with_logs("fast", 4), pages, {.full = 1, .copies = 4, .erases = 2});
}

TEST(DaFtl, ASparseBlockLeavesTheVictim) {
  const std::string pages = "0.0+4 1.1  0.1 1.1 0.2 0.3  0.1";
  expect_bill(with_logs("da-ftl", 2) + "precondition.mode=none", pages,
              {.full = 1, .copies = 5, .erases = 2});
  expect_bill(with_logs("fast", 2) + "precondition.mode=none", pages,
              {.full = 2, .copies = 5, .erases = 3});
}

TEST(DaFtl, AHalfInvalidBlockJoinsTheMerge) {
  const std::string pages = "0.1 0.1 0.1 0.1  1.1 1.2 2.1 2.1  3.1";
  expect_bill(with_logs("da-ftl", 3), pages, {.full = 2, .copies = 8, .erases = 3});
  expect_bill(with_logs("fast", 3), pages, {.full = 1, .copies = 4, .erases = 2});
}

TEST(Blog, FreesRoomInALogWithoutErasingIt) {
  // The same writes cost KAST, with the same limit and one random log, two merges and three erases.
  expect_bill(with_logs("blog", 1) + "blog.blocks_per_log=2", "0.1 1.1 2.1",
              {.full = 1, .copies = 4, .erases = 1});
}

TEST(Blog, MergesABlockThatHasUsedUpItsLogs) {
  const std::string pages = "0.1 0.2 0.2 0.2  0.3 0.3 0.3 0.3  0.3";
  expect_bill(with_logs("blog", 3), pages, {.full = 1, .copies = 4, .erases = 1});
  expect_bill(with_logs("blog", 3) + "blog.logs_per_block=3", pages, {});
}

TEST(Mnftl, PutsOffReclaimingUntilABlockIsDead) {
  expect_bill(with_logs("mnftl", 2), repeated("0.1", 9), {.switches = 1, .erases = 1});
  expect_bill(with_logs("bast", 2), repeated("0.1", 9), {.full = 2, .copies = 8, .erases = 4});
}

TEST(Superblock, NeighboursShareTheirExtraBlocks) {
  const std::string pages = "0.1 1.1 2.1 3.1";
  expect_bill(with_logs("superblock", 1), pages, {});
  expect_bill(with_logs("mnftl", 1), pages, {.partial = 3, .copies = 9, .erases = 3});
  expect_bill(with_logs("superblock", 3), pages + " 0.2", {});
  expect_bill(with_logs("superblock", 3) + "superblock.extra_blocks=1", pages + " 0.2",
              {.partial = 4, .copies = 12, .erases = 4});
}

TEST(Superblock, ColdPagesArePackedApartAndThenLeftAlone) {
  // The fifth write packs the twelve cold pages. From then on, the hot ones die together.
  expect_bill(with_logs("superblock", 3) + "superblock.extra_blocks=1",
              repeated("0.1 1.1 2.1 3.1", 5),
              {.switches = 3, .partial = 4, .copies = 12, .erases = 7});
}

TEST(Superblock, AMissReadsTwoSpareAreasWhereMnftlReadsOne) {
  // Pages 0 and 1 share a piece. The piece of page 2 lies with the directory, in page 3.
  const std::vector<Io> reads{{0, 'r', 0}, {0, 'r', 4096}, {0, 'r', 8192}};
  const Result superblock = simulate(with_logs("superblock", 1) + "log.piece_entries=2", reads);
  EXPECT_EQ(superblock["flash.reads.map"], 3);
  EXPECT_DOUBLE_EQ(superblock["map.hit_ratio"], 1.0 / 3);
  EXPECT_GT(superblock.rows[0].at("stage_map_miss_ns"), 2 * 55'000);
  EXPECT_EQ(simulate(with_logs("mnftl", 1) + "log.piece_entries=2", reads)["flash.reads.map"], 2);
}

TEST(LogBlock, ReadsAndOtherWritesGoOnDuringAMerge) {
  std::vector<Io> trace = page_writes("0.1 1.1 2.1 3.1 4.1 7.0");
  trace[4].us = 10'000;
  trace[5].us = 10'100;
  trace.push_back({10'200, 'r', 3 * 4 * 4096});  // Its block is the last to be merged.
  const Result result = simulate(
      paper_drive +
          "ftl.scheme=fast geometry.channels=16 geometry.blocks_per_plane=1 ftl.spare_factor=0.5 "
          "ftl.log_fraction=0.125 trace.queue_depth=0",
      trace);
  std::map<double, Row> by_id;
  for (const Row& row : result.rows) by_id[row.at("id")] = row;
  // Blocks are free, so the four merges overlap, and with them their erases of 5 ms.
  EXPECT_GT(by_id[4].at("stage_space_wait_ns"), 5e6);
  EXPECT_LT(by_id[4].at("stage_space_wait_ns"), 8e6);
  EXPECT_LT(by_id[5].at("latency_ns"), 0.6e6);
  EXPECT_LT(by_id[6].at("latency_ns"), 0.2e6);
}

TEST(LogBlock, WhatCannotWorkIsRefusedWithTheReason) {
  for (const auto& [settings, reason] : std::map<std::string, std::string>{
           {"ftl.scheme=bast ftl.mapping_unit=1KiB", "ftl.mapping_unit: a block-mapped"},
           {"ftl.scheme=last ftl.log_fraction=0.03", "is 2 log blocks, and the scheme needs 3"},
           {"ftl.scheme=fast ftl.log_fraction=0.99", "ftl.log_fraction: 0.99 leaves no room"},
           {"ftl.scheme=fast ftl.log_fraction=0.25", "ftl.spare_factor"},
           {"ftl.scheme=vpi vbp.stripe_width=2", "vbp.stripe_width: 2 must divide"},
           {"ftl.scheme=fast geometry.blocks_per_plane=3", "geometry.blocks_per_plane"}}) {
    const Result refused = attempt("tiny " + settings);
    EXPECT_EQ(refused.status, 2) << settings;
    EXPECT_TRUE(refused.says(reason)) << refused.err;
  }
}

TEST(LogBlock, WarnsThatAFootprintMakesMergesCheap) {
  const std::string fast = "tiny ftl.scheme=fast workload.requests=10 ";
  EXPECT_TRUE(simulate(fast).says("look too cheap"));
  EXPECT_FALSE(simulate(fast + "precondition.mode=full").says("look too cheap"));
  EXPECT_TRUE(simulate(fast + "buffer.size=1MiB").says("look too cheap"));
  EXPECT_FALSE(simulate(fast + "ftl.scheme=page").says("look too cheap"));
}

}  // namespace
}  // namespace ssdtlm::test
