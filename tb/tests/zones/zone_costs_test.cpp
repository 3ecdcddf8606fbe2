// What zones cost in time, flash and RAM, against closed forms.

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

/// Four dies on buses of their own. A wide zone has 64 pages of 4 KiB, and a page takes 504.096 us.
const std::string four_zoned_dies =
    "tiny ideal geometry.channels=4 geometry.pages_per_block=16 geometry.blocks_per_plane=32 "
    "nand.t_program=500us bus.rate=1000MT/s zns.namespaces=1 ftl.superblock_dies=4 "
    "buffer.size=256KiB precondition.mode=none trace.queue_depth=1 ";
constexpr double zone_page_ns = 504'096;
constexpr std::uint64_t wide_zone = 256 << 10;
/// A program unit has three pages, and a zone 48.
const std::string one_shot_zones =
    four_zoned_dies + "geometry.pages_per_block=12 nand.bits_per_cell=3 flash.one_shot=on ";

class ZoneCosts : public testing::Test {
 protected:
  void add(const std::string& op, std::uint64_t offset = 0, std::uint64_t bytes = 0) {
    trace_ += fmt::format("0,{},{},{}\n", op, offset, bytes);
  }
  Result play(const std::string& words) {
    sandbox_.write("zones.csv", trace_);
    return simulate(sandbox_, words + " trace.file=zones.csv --requests-csv");
  }

 private:
  Sandbox sandbox_;
  std::string trace_ = "time_us,op,offset,size\n";
};

TEST_F(ZoneCosts, AFinishTakesAsLongAsWritingTheRest) {
  add("write", 0, 16 * 4096);
  add("flush");
  add("finish");
  const Result result = play(four_zoned_dies);
  EXPECT_NEAR(result.rows[2].at("latency_ns"), 48 / 4.0 * zone_page_ns, 1);
  EXPECT_EQ(result["zones.padding_pages"], 48);
  EXPECT_EQ(result["write_amplification"], 4);
}

TEST_F(ZoneCosts, AResetCostsCyclesForWhatWasWrittenAndNoErase) {
  add("write", 0, 10 * 4096);
  add("finish");
  add("reset");
  const Result result = play(
      four_zoned_dies +
      "controller.frequency=1GHz cycles.dispatch=0 cycles.completion=0 cycles.zone_management=0 "
      "cycles.zone_reset=5000 cycles.zone_reset_unit=70 power.hold_up=enough power.free_flush=on");
  EXPECT_NEAR(result.rows[2].at("latency_ns"), 5000 + 10 * 70, 1);
  EXPECT_EQ(result["flash.erases.total"], 0);
}

TEST_F(ZoneCosts, ASuperblockIsErasedWhenItIsTakenAgain) {
  constexpr int passes = 40;
  for (int pass = 0; pass < passes; ++pass) {
    add("write", 0, wide_zone);
    add("reset");
  }
  // Of the 32 superblocks, the journal has one.
  EXPECT_EQ(play(four_zoned_dies)["flash.erases.total"], (passes - 31) * 4);
}

TEST_F(ZoneCosts, ANarrowZoneHasTheRateOfItsDies) {
  const std::string narrow =
      four_zoned_dies + "ftl.superblock_dies=1 zns.zone_capacity=256KiB buffer.size=1MiB";
  add("write", 0, wide_zone);
  add("flush");
  EXPECT_NEAR(play(four_zoned_dies).rows[1].at("latency_ns"), 16 * zone_page_ns, 1);
  for (std::uint64_t zone = 1; zone <= 4; ++zone) add("write", zone * wide_zone, wide_zone);
  add("flush");
  const Result result = play(narrow);
  EXPECT_NEAR(result.rows[1].at("latency_ns"), 64 * zone_page_ns, 1);
  EXPECT_NEAR(result.rows[6].at("latency_ns"), 64 * zone_page_ns, 1);  // Four, side by side.
}

TEST_F(ZoneCosts, AFlushSavesOnlyTheChangedPagesOfTheTail) {
  for (std::uint64_t page = 0; page < 6; ++page) {
    add("write", page * 4096, 4096);
    add("flush");
  }
  const Result result = play(one_shot_zones);
  EXPECT_EQ(result["zones.journal.tail_pages"], 4);  // Every third page completes its unit.
  EXPECT_EQ(result["flash.programs.host"], 6 + 4);
}

TEST_F(ZoneCosts, AClosedZoneGivesItsBufferUp) {
  for (std::uint64_t page = 0; page < 2; ++page) {
    for (std::uint64_t zone = 0; zone < 2; ++zone)
      add("write", zone * wide_zone + page * 4096, 4096);
  }
  add("read", 0, 8192);
  const Result one = play(one_shot_zones + "zns.max_open=1 zns.max_active=2");
  EXPECT_EQ(one["zones.tails_parked"], 3);
  EXPECT_EQ(one["flash.reads.host"], 1 + 1 + 2);
  EXPECT_EQ(one["zones.open_buffer_bytes"], 3 * 4096);
  const Result two = play(one_shot_zones + "zns.max_open=2");
  EXPECT_EQ(two["flash.reads.total"], 0);
  EXPECT_EQ(two["map.ram_bytes"] - one["map.ram_bytes"], 3 * 4096);
}

TEST_F(ZoneCosts, StaticLevellingMovesZonesThatAreNeverReset) {
  constexpr std::uint64_t cold = 12;
  for (std::uint64_t zone = 1; zone <= cold; ++zone) add("write", zone * wide_zone, wide_zone);
  for (int pass = 0; pass < 120; ++pass) {
    add("write", 0, wide_zone);
    add("reset");
  }
  for (std::uint64_t zone = 1; zone <= cold; ++zone) add("read", zone * wide_zone, wide_zone);
  const std::string drive = four_zoned_dies + "geometry.blocks_per_plane=18 ftl.spare_factor=0 ";
  EXPECT_EQ(play(drive)["wear.erase_counts.min"], 0);
  const Result levelled = play(drive + "wear.static_gap=3 wear.dynamic=true");
  EXPECT_GE(levelled["wear.blocks_levelled"], cold);
  EXPECT_GE(levelled["flash.programs.wear"], cold * 64);
  EXPECT_GT(levelled["wear.erase_counts.p10"], 0);
  EXPECT_EQ(levelled["check.sectors_checked"], cold * wide_zone / 512);
}

TEST(ZoneSettings, ThatCannotWorkAreRefusedByName) {
  const std::string drive = "tiny geometry.channels=4 zns.namespaces=1 workload.requests=1 ";
  for (const auto& [words, reason] : std::map<std::string, std::string>{
           {"zns.namespaces=2", "zns.namespaces: the drive has 1 in all"},
           {"host.interface=sata", "zoned namespaces are NVMe's"},
           {"ftl.superblock_dies=4 fdp.handles=2", "and all are zoned"},
           {"ftl.superblock_dies=off", "zns.namespaces: it needs superblocks"},
           {"ftl.superblock_dies=4 zns.zone_capacity=6KiB", "no multiple of the mapping unit"},
           {"ftl.superblock_dies=4 zns.zone_capacity=2MiB zns.zone_size=1MiB",
            "is less than zns.zone_capacity"},
           {"ftl.superblock_dies=4 zns.zone_capacity=1GiB", "no room for a zone"},
           {"ftl.superblock_dies=4 zns.max_open=4 zns.max_active=3", "is less than zns.max_open"},
           {"ftl.superblock_dies=4 zns.read_only_zones=48", "has only 48 zones"},
           {"ftl.superblock_dies=4 ftl.capacity=63MiB", "the most that works is 61MiB"}}) {
    const Result result = attempt(drive + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, testing::HasSubstr(reason)) << words;
  }
}

}  // namespace
}  // namespace ssdtlm::test
