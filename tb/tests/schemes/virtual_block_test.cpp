// The log-block schemes over virtual blocks, `vbp-fast` and `vpi`, and the holes that they leave.

#include "firmware/log_block/log_block_ftl.hpp"
#include "firmware/log_block/set_blocks.hpp"
#include "hw/base/random.hpp"
#include "tb/tests/schemes/small_merges.hpp"

namespace ssdtlm::test {
namespace {

TEST(VbpFast, TheBufferTakesOverwritesAndEvictsPagesOfOneBlockTogether) {
  const Result same = simulate(with_sets("vbp-fast", 2), page_writes("0.1 0.1 0.1"));
  EXPECT_EQ(same["flash.programs.total"], 1);
  // Pages 0 and 1 leave together and in order, although they came apart and backwards.
  expect_bill(with_sets("vbp-fast", 2) + "vbp.buffer_big_pages=2", "0.1 1.1 0.0 0.3 0.2",
              {.switches = 1, .erases = 1});
}

TEST(VbpFast, OnlyABigPageInOrderBeginsASequentialLog) {
  expect_bill(with_sets("vbp-fast", 2), "0.0 1.0 2.0", {});
  expect_bill(with_sets("vbp-fast", 2), "0.0+2 1.0+2", {.partial = 1, .copies = 2, .erases = 1});
}

TEST(VbpFast, AStreamStaysInOrderAtDepth) {
  for (const std::string scheme : {"vbp-fast", "vpi"}) {
    const Result result = simulate(
        "tiny geometry.channels=4 geometry.pages_per_block=16 precondition.mode=full "
        "workload.pattern=write workload.queue_depth=32 workload.requests=960 ftl.scheme=" +
        scheme);
    EXPECT_EQ(bill_of(result), (MergeBill{.switches = 60, .erases = 60})) << scheme;
  }
}

TEST(VbpFast, AVirtualBlockIsErasedOnlyWithItsSetBlock) {
  // FAST would erase the log as well.
  const std::string first_log = "0.1 1.1 0.2 1.2 ";
  expect_bill(with_sets("vbp-fast", 2, 5), first_log + "2.1 3.1",
              {.full = 2, .copies = 8, .erases = 2});
  // The third victim finds one blank set block left. Collection takes two that are half dead, and
  // copies out the two valid pages of block 0, and the four of block 2.
  const Result result = simulate(with_sets("vbp-fast", 2, 5),
                                 page_writes(first_log + "2.1 3.1 2.2 3.2  2.1 0.1 2.2 0.2  3.1"));
  EXPECT_EQ(bill_of(result), (MergeBill{.full = 6, .copies = 24 + 6, .erases = 4 + 4}));
  EXPECT_EQ(result["flash.programs.gc"], 6);
  EXPECT_EQ(result["vbp.set_blocks_collected"], 2);
}

TEST(VbpFast, AFullMergeProgramsOnAllDies) {
  // With only programs taking time: the merge of 16 pages, and then the write that waited for it.
  const auto merge_time = [](const std::string& scheme) {
    const Result result = simulate(
        paper_drive +
            "geometry.channels=4 geometry.pages_per_block=16 geometry.blocks_per_plane=8 "
            "ftl.spare_factor=0.5 ftl.log_fraction=0.0625 vbp.buffer_big_pages=1 nand.t_read=0us "
            "nand.t_erase=0us nand.t_program=1s ftl.scheme=" +
            scheme,
        page_writes(repeated("0.1+4 0.5+4", 3), 16));
    EXPECT_EQ(result["merges.full.copies"], 16);
    return result["latency_us.write.max"] / 1e6;
  };
  EXPECT_NEAR(merge_time("fast"), 16 + 4, 0.01);
  EXPECT_NEAR(merge_time("vbp-fast"), 4 + 1, 0.01);
}

TEST(Vpi, SplitsABigPageAtTheLimit) {
  const std::string pages = "0.1 1.1 2.1 3.1";
  expect_bill(with_sets("vpi", 2) + "vpi.associativity=3", pages,
              {.full = 3, .copies = 12, .erases = 3});
  expect_bill(with_sets("vbp-fast", 2), pages, {});
}

TEST(Vpi, TheFilterSparesABlockThatIsUnderHalfWritten) {
  const std::string pages = "0.0+4 1.1 2.1  0.1 1.1 0.2 0.3  0.1";
  const std::string vpi = with_sets("vpi", 2) + "precondition.mode=none vpi.filter_share=0.5 ";
  const Result result = simulate(vpi, page_writes(pages));
  EXPECT_EQ(bill_of(result), (MergeBill{.full = 1, .copies = 5, .erases = 1}));
  EXPECT_EQ(result["log.filter.blocks_spared"], 1);
  expect_bill(vpi + "vpi.limit_and_filter=false", pages, {.full = 2, .copies = 5, .erases = 2});

  // With a limit of one, the new log cannot take both the spared block and the waiting write.
  const Result tight =
      simulate(vpi + "vpi.associativity=1", page_writes("1.1 2.1  0.1 3.1  1.1 2.1"));
  EXPECT_EQ(bill_of(tight), (MergeBill{.full = 1, .copies = 1, .erases = 1}));
  EXPECT_EQ(tight["log.filter.merged_after_all"], 1);
}

TEST(Vpi, LogsInSetBlocksOfTheirOwnDoNotBlockEachOther) {  // Fig. 8.
  const std::string two_logs = with_sets("vpi", 3) + "vpi.associativity=1 ";
  const std::vector<Io> trace = page_writes("0.1 1.1 0.2 1.2 0.3 1.3");
  const Result apart = simulate(two_logs, trace);
  EXPECT_EQ(bill_of(apart), MergeBill{});
  EXPECT_EQ(apart["flash.holes"], 0);
  const Result together = simulate(two_logs + "vpi.logs_first=false", trace);
  EXPECT_EQ(bill_of(together), (MergeBill{.full = 1, .copies = 4, .erases = 1}));
  EXPECT_EQ(together["flash.holes"], 2);
}

TEST(Vpi, ALogFollowsFinishedLogsUnlessASetBlockIsErasedForIt) {
  // The second log finds no blank set block but the reserve, and the first log's half unused.
  const std::string tight = with_sets("vpi", 2, 5) + "vpi.associativity=1 ";
  const Result behind = simulate(tight, page_writes("0.1 1.1"));
  EXPECT_EQ(bill_of(behind), (MergeBill{.full = 1, .copies = 4, .erases = 1}));
  EXPECT_EQ(behind["vbp.logs_placed_first"], 2);
  expect_bill(tight + "vpi.erase_unused_for_logs=true", "0.1 1.1",
              {.full = 1, .copies = 4, .erases = 2});
}

const std::string random_writes_when_full =
    "tiny precondition.mode=full workload.pattern=randwrite workload.requests=3000 "
    "geometry.pages_per_block=32 ";

TEST(Vpi, EveryLogLiesBeforeTheDataOfItsSetBlockOnAFullDrive) {
  for (const std::string limit : {"auto", "2"}) {
    const Result result = simulate(random_writes_when_full +
                                   "geometry.channels=4 ftl.scheme=vpi vpi.associativity=" + limit);
    EXPECT_GT(result["flash.programs.gc"], 0);
    EXPECT_GE(result["vbp.logs_placed_first"], 80);
    EXPECT_EQ(result["vbp.logs_misplaced"], 0) << limit;
  }
}

TEST(Vpi, TheDefaultLimitFollowsTheGeometry) {
  const auto limit = [](const std::string& words) {
    return simulate("tiny ftl.scheme=vpi workload.requests=1 " + words)["log.associativity.limit"];
  };
  // One plane, so all random logs can be open: 12 of them for 48 data blocks, and then 2.
  EXPECT_EQ(limit("ftl.log_fraction=0.2"), 4 * 48 / 12);
  EXPECT_EQ(limit("ftl.log_fraction=0.05"), 64);
  // Of 128 blocks 32 are data, 32 logs and 3 reserves. An eighth of the other 61 keeps 7 logs open.
  const std::string two_planes = "geometry.channels=2 ftl.spare_factor=0.75 ftl.log_fraction=0.25 ";
  EXPECT_EQ(limit(two_planes), (4 * 32 + 6) / 7);
  EXPECT_EQ(limit(two_planes + "vpi.logs_first=false"), 64);
}

TEST(Vpi, TheDefaultLimitCostsRandomWritesUnderATenth) {
  for (const std::string planes : {"1", "4"}) {
    const auto time = [&](const std::string& scheme) {
      return simulate(fmt::format("{} geometry.channels={} ftl.scheme={}", random_writes_when_full,
                                  planes, scheme))["latency_us.write.mean"];
    };
    const double baseline = time("vbp-fast");
    EXPECT_LT(time("vpi"), 1.1 * baseline) << planes;
    EXPECT_GT(time("vpi vpi.associativity=2"), 2 * baseline) << planes;
  }
}

/// A blank die, on which each virtual block is a set block of its own.
std::string blank_die_for_vpi(int random_logs) {
  return fmt::format("{} precondition.mode=none vbp.buffer_big_pages=1 ftl.log_fraction={} ",
                     with_logs("vpi", 13), (random_logs + 1) / 22.0);
}

TEST(Vpi, TheFilterLeavesTheNewLogHalfOfItsAssociations) {
  // Four blocks bring the log to its limit. Two stay, and so the last two find room.
  const Result result = simulate(
      blank_die_for_vpi(1) +
          "geometry.pages_per_block=8 vpi.associativity=4 vpi.reused_share=0 vpi.filter_share=0.5",
      page_writes(repeated("0.1 1.1 2.1 3.1 4.1 5.1", 2), 8));
  EXPECT_EQ(bill_of(result), (MergeBill{.full = 2, .copies = 4, .erases = 2}));
  EXPECT_EQ(result["log.victims"], 1);
  EXPECT_EQ(result["log.filter.blocks_spared"], 2);
}

TEST(Vpi, TheFiltersShareOfALogGoesToTheBlocksWithTheFewestPages) {
  // The victim has two pages of block 0, then one each of blocks 1 and 2.
  const std::string drive =
      blank_die_for_vpi(1) + "geometry.pages_per_block=16 vpi.associativity=6 vpi.reused_share=0 ";
  const std::vector<Io> trace =
      page_writes("0.9 1.9 2.9 " + repeated("0.1 0.2", 7) + " 1.1 2.1  0.1", 16);
  const Result eighth = simulate(drive, trace);
  EXPECT_EQ(bill_of(eighth), (MergeBill{.full = 1, .copies = 3 + 2, .erases = 1}));
  EXPECT_EQ(eighth["log.filter.blocks_spared"], 2);
  EXPECT_EQ(bill_of(simulate(drive + "vpi.filter_share=0.25", trace)), MergeBill{.copies = 4});
}

TEST(Vpi, SparedPagesJoinTheirBlockInAnotherLog) {
  // Block 0 has two valid pages in the victim, and one in the second log.
  const std::string drive = blank_die_for_vpi(2) + "vpi.associativity=1 vpi.reused_share=0";
  expect_bill(drive, "0.3 1.3  0.1 0.2 0.1 0.3  0.1  1.1", {.copies = 2});
  // The second log has room for the last valid page, and then has none.
  expect_bill(drive, "0.3 1.3  0.1 0.2 0.1 0.3  0.1 0.2 0.1  1.1", {.copies = 1});
  expect_bill(drive, "0.3 1.3  0.1 0.2 0.1 0.3  0.1 0.2 0.1 0.2  1.1",
              {.full = 1, .copies = 3, .erases = 1});
}

TEST(Vpi, TheUnusedPagesOfAMergedBlockServeAsALog) {
  const std::string drive =
      blank_die_for_vpi(1) + "vpi.associativity=1 vpi.utilization_threshold=0 ";
  const std::string pages = repeated("0.1 1.1 2.1", 2);
  // The merge of block 0 leaves two unused pages, and one takes the update of block 2.
  const Result result = simulate(drive, page_writes(pages));
  EXPECT_EQ(bill_of(result), (MergeBill{.full = 1, .copies = 1}));
  EXPECT_EQ(result["vpi.pages_reused"], 1);
  EXPECT_EQ(result["log.invalid_pages_released"], 1);
  expect_bill(drive + "vpi.reused_share=0", pages, {.full = 2, .copies = 2, .erases = 2});
  // It is reclaimed with the next log. Block 2's old data block takes its place; block 1's is
  // erased.
  expect_bill(drive, pages + " 0.1", {.full = 3, .copies = 3, .erases = 2});
  // A block whose last page is written has none to give.
  expect_bill(drive, repeated("0.3 1.3 2.3", 2), {.full = 2, .copies = 2, .erases = 2});
}

TEST(Vpi, ReusedVirtualBlocksKeepTheirDataUnderGarbageCollection) {
  const Result result = simulate(
      "tiny ftl.scheme=vpi geometry.channels=2 geometry.pages_per_block=16 "
      "geometry.blocks_per_plane=256 ftl.log_fraction=0.02 vpi.reused_share=1 "
      "vpi.associativity=4 precondition.mode=none workload.pattern=randrw "
      "workload.trim_fraction=0.1 workload.requests=6000 check.protocol=true");
  EXPECT_GT(result["vpi.pages_reused"], 0);
  EXPECT_GT(result["flash.programs.gc"], 0);
  EXPECT_GT(result["check.sectors_checked"], 0);
  EXPECT_EQ(result["check.mismatches"] + result["check.violations"], 0);
}

using BigPages = std::vector<std::uint32_t>;
constexpr vpi::SetShape table_2{128, vpi::big_page_size(4, 2, 4)};
const std::string table_2_drive =
    paper_drive +
    "geometry.channels=4 geometry.dies_per_chip=2 geometry.planes_per_die=4 "
    "geometry.pages_per_block=128 geometry.blocks_per_plane=4 ftl.spare_factor=0.5 "
    "precondition.mode=none ";

TEST(Holes, TheEquationsGiveThePapersExamples) {
  EXPECT_EQ(table_2.big_page, 32);
  EXPECT_EQ(table_2.vblock_size(), 4);
  EXPECT_EQ(table_2.set_block_size(), 32);
  EXPECT_EQ(table_2.vblock_hole(2, true) * 4, 256);  // KB.
  EXPECT_EQ(table_2.printed_set_hole(BigPages{2, 1}), 64);
  EXPECT_EQ(table_2.printed_set_hole(BigPages{2, 0, 1}), 128);
  EXPECT_EQ(table_2.set_hole(BigPages{2, 0, 1}), 192);
  EXPECT_EQ((vpi::SetShape{16, 4}.set_hole(BigPages{1, 1})), 12);  // Fig. 6.
  EXPECT_EQ((vpi::SetShape{8, 4}.set_hole(BigPages{1, 1})), 4);
}

/// Writes logical block n to virtual block n, so that a trace can fill a set block at will.
class StraightToVirtualBlocks final : public LogBlockFtl {
 public:
  explicit StraightToVirtualBlocks(FirmwareContext& context)
      : LogBlockFtl(context, {.make_pool = [&context](BlockOrder& order, std::uint32_t blocks) {
                      return std::make_unique<SetBlocks>(
                          context, order, blocks, context.geometry.planes, LogPlacement::anywhere);
                    }}) {}

 private:
  void place(PageWrite& write) override { update(write); }
  void update(PageWrite& write) override {
    while (made_ <= write.block) map_.set_data_block(made_++, &map_.allocate(BlockUse::full_merge));
    map_.write({map_[write.block].data, write.offset}, std::move(write.slot));
  }

  std::uint32_t made_ = 0;
};

double holes_in_dies(const std::string& drive, vpi::SetShape shape, const BigPages& used) {
  std::string pages;
  for (std::size_t block = 0; block < used.size(); ++block) {
    if (used[block] != 0) pages += fmt::format(" {}.0+{}", block, used[block] * shape.big_page);
  }
  return simulate(drive + " ftl.scheme=straight",
                  page_writes(pages, shape.block_pages))["flash.holes"];
}

TEST(Holes, TheDiesAgreeWithTheEquations) {
  Registry<FtlFactory>::add({"straight", "", FtlFactory::construct<StraightToVirtualBlocks>});
  EXPECT_EQ(holes_in_dies(table_2_drive, table_2, {2, 1}), 64);
  EXPECT_EQ(holes_in_dies(table_2_drive, table_2, {2, 0, 1}), 192);
  const std::string figure_6 = table_2_drive + "geometry.channels=1 geometry.dies_per_chip=1 ";
  EXPECT_EQ(holes_in_dies(figure_6 + "geometry.pages_per_block=16", {16, 4}, {1, 1}), 12);
  EXPECT_EQ(holes_in_dies(figure_6 + "geometry.pages_per_block=8", {8, 4}, {1, 1}), 4);

  Random random(1, "holes");
  for (int round = 0; round < 8; ++round) {
    BigPages used(table_2.set_block_size());
    for (std::uint32_t& count : used) count = static_cast<std::uint32_t>(random.below(5));
    EXPECT_EQ(holes_in_dies(table_2_drive, table_2, used), table_2.set_hole(used));
  }
}

TEST(Holes, MergesOfSparseBlocksLeaveThem) {
  // A full log, then blocks 0 and 1 merged with two big pages and one, then the next log.
  const Result result =
      simulate(table_2_drive + "ftl.scheme=vbp-fast vbp.buffer_big_pages=1 ftl.log_fraction=0.016",
               page_writes("0.0+64 1.0+32  0.1+32 1.1+31 0.63 0.1+32 0.33+31 1.31  0.1+32", 128));
  EXPECT_EQ(result["merges.full.count"], 2);
  EXPECT_EQ(result["flash.holes"], table_2.set_hole(BigPages{4, 2, 1, 1}));
}

}  // namespace
}  // namespace ssdtlm::test
