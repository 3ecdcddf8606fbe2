// `ftl.recovery`: where the firmware prepares for a power cut, and what that costs.

#include "tb/drive/drive_model.hpp"
#include "tb/tests/power/power_support.hpp"

namespace ssdtlm::test {
namespace {

const std::string modern_tiny = "tiny defaults=modern workload.requests=10 ";

bool prepares(const std::string& words) {
  const nlohmann::json ftl = simulate(words).json["ftl"];
  return ftl.contains("records");
}

TEST(RecoverySetting, IsOnWhereTheSchemeCanRecoverAndOffInPlain) {
  for (const std::string& scheme : recovering_schemes) {
    EXPECT_TRUE(prepares(modern_tiny + "ftl.scheme=" + scheme)) << scheme;
    EXPECT_FALSE(prepares("tiny workload.requests=10 ftl.scheme=" + scheme)) << scheme;
  }
  for (const char* other : {"ftl.scheme=fast", "ftl.scheme=asa", "ftl.scheme=combined",
                            "ftl.recovery=off", "ftl.recovery=for-cuts"})
    EXPECT_FALSE(prepares(modern_tiny + other)) << other;
  EXPECT_TRUE(prepares("tiny workload.requests=10 ftl.recovery=on"));
  EXPECT_TRUE(prepares("tiny workload.requests=10 power.expect_cuts=true"));
  // The L2P table of 3,072 entries leaves no byte for the places of the records.
  EXPECT_FALSE(prepares(modern_tiny + "ftl.ram=12KiB buffer.size=0B"));
}

TEST(RecoverySetting, WhatIsGivenNeverYields) {
  const Result off = attempt("tiny ftl.recovery=off power.cut_after=1ms");
  EXPECT_EQ(off.status, 2);
  EXPECT_TRUE(off.says("ftl.recovery: with `off` the drive cannot recover")) << off.err;
  EXPECT_TRUE(attempt("tiny ftl.recovery=on ftl.scheme=fast").says("cannot recover"));
}

TEST(RecoverySetting, TrimsThatNoFlushFollowsCostNoProgram) {
  const Result result = simulate(
      modern_tiny + "workload.pattern=randwrite workload.trim_fraction=0.5 workload.requests=200");
  ASSERT_GT(result["requests.trims"], 0);
  EXPECT_EQ(result["flash.programs.recovery"], 0);
}

TEST(RecoverySetting, WithTheSpareAreasAloneTheForgottenWearIsNotKnown) {
  const Result result = simulate(small_blocks + "power.cut_after=100s ftl.recovery=oob-only");
  ASSERT_EQ(result["power.recovery.count"], 1);
  EXPECT_TRUE(result.json["power"].at("erases_forgotten").is_null());
  EXPECT_TRUE(result.json["power"].at("bad_blocks_forgotten").is_null());
}

TEST(RecoverySetting, CostsNothingBeforeTheFirstTrimOrErase) {
  const std::string load = modern_tiny +
                           "workload.pattern=randrw workload.requests=500 "
                           "workload.flush_fraction=0.1 ";
  const Result on = simulate(load);
  const Result off = simulate(load + "ftl.recovery=off");
  EXPECT_EQ(on.json["flash"], off.json["flash"]);
  EXPECT_EQ(on.json["latency_us"], off.json["latency_us"]);
}

TEST(RecoverySetting, SavesTheBlockTableAboutOnceForEachRoundOfTheBlocks) {
  const Result result = simulate(small_blocks + "ftl.recovery=on gc.policy=fifo");
  EXPECT_NEAR(result["ftl.records.block_table"], result["flash.erases.total"] / 78, 1.5);
}

/// A thread for each victim that finds a save waiting for room would exhaust the simulator's
/// memory.
TEST(RecoverySetting, ASaveThatWaitsLongForRoomTakesOneThread) {
  const Result result = simulate(
      "defaults=modern geometry.channels=2 geometry.planes_per_die=1 geometry.blocks_per_plane=43 "
      "geometry.pages_per_block=2 geometry.page_size=512B ftl.spare_factor=0.145349 "
      "gc.policy=random nand.erase_failure_rate=0.02 workload.pattern=randrw "
      "workload.read_fraction=0.1 workload.requests=1200 check.protocol=false");
  EXPECT_GT(result["flash.erases.total"], 100 * result["ftl.records.block_table"]);
  EXPECT_GT(result["ftl.records.block_table"], 0);
}

TEST(RecoverySetting, TheFirmwareDoesNotKnowOfTheCut) {
  Settings settings;
  for (const char* key : {"geometry.channels", "geometry.chips_per_channel"})
    settings.set(key, "1");
  settings.set("ftl.scheme", "dftl");
  settings.set("power.cut_after", "1ms");
  const DriveModel drive("drive", settings);
  EXPECT_TRUE(drive.firmware_consults("ftl.recovery"));
  for (const char* key : {"power.cut_after", "power.cut_at_operation", "power.expect_cuts"})
    EXPECT_FALSE(drive.firmware_consults(key)) << key;
}

}  // namespace
}  // namespace ssdtlm::test
