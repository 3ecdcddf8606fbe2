// The default drive is one of today, and its defaults yield to what the user gives.

#include <gmock/gmock.h>

#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr double kibibyte = 1024;
constexpr double mebibyte = kibibyte * kibibyte;

/// 4 dies of 2 planes, with 16 KiB pages: 64 MiB.
const std::string small_default_drive =
    "defaults=modern geometry.channels=2 geometry.chips_per_channel=2 geometry.dies_per_chip=1 "
    "geometry.planes_per_die=2 geometry.blocks_per_plane=32 geometry.pages_per_block=16 "
    "ftl.spare_factor=0.4 workload.pattern=randrw workload.requests=20 ";

Result run_without_presets(const std::vector<std::string>& options) {
  const Sandbox sandbox;
  std::vector<std::string> command{"run", "--out", "out"};
  command.insert(command.end(), options.begin(), options.end());
  Result result{sandbox.ssdtlm(command), {}, {}};
  result.json = nlohmann::json::parse(sandbox.read("out/results.json"));
  return result;
}

TEST(DefaultDrive, TakesALoneSmallWriteInItsBufferAndPacksIt) {
  const Result run =
      run_without_presets({"--set=workload.pattern=randwrite", "--set=workload.queue_depth=1"});
  EXPECT_LT(run["latency_us.write.mean"], 30);
  // Four units to a page: one program for every four writes, and none is lost in the buffer.
  EXPECT_NEAR(run["write_amplification"], 1, 0.01);
  EXPECT_NEAR(run["flash.programs.total"], run["requests.writes"] / 4,
              run["requests.writes"] / 400);
}

TEST(DefaultDrive, HasNoTailOfMillisecondsOnALightRealTrace) {
  const char* folder = std::getenv("SSDTLM_TRACE_DIR");
  if (folder == nullptr) GTEST_SKIP() << "SSDTLM_TRACE_DIR is not set";
  const Result run =
      run_without_presets({"--trace", std::string(folder) + "/cloudphysics-114k.csv"});
  EXPECT_LT(run["latency_us.all.p99"], 1000);
}

TEST(DefaultDrive, PlainAndThePresetsOnItAreBareWhereverTheyStand) {
  for (const std::string preset : {"plain", "tiny", "mqsim", "dftl-paper", "ideal"}) {
    const Result run =
        run_without_presets({"-c", preset, "-c", "tlc", "--set=workload.requests=1"});
    EXPECT_EQ(run["drive.mapping_unit_bytes"], run["drive.page_bytes"]) << preset;
    EXPECT_EQ(run["buffer.size_bytes"], 0) << preset;
    EXPECT_EQ(run.json["config"]["flash"]["suspend"], "none") << preset;
  }
  // They override nothing that is given.
  const Result ideal =
      run_without_presets({"-c", "consumer-nvme", "-c", "ideal", "--set=workload.requests=1"});
  EXPECT_EQ(ideal["drive.mapping_unit_bytes"], 4 * kibibyte);
}

TEST(YieldingDefaults, TheBufferFollowsTheGeometryAndTheRam) {
  const auto buffer_of = [](const std::string& words) {
    return simulate(words + " workload.requests=1")["buffer.size_bytes"];
  };
  EXPECT_EQ(buffer_of("defaults=modern"), 16 * 128 * 16 * kibibyte);  // 16 pages for each plane.
  EXPECT_EQ(buffer_of(small_default_drive), 64 * mebibyte / 256);
  EXPECT_EQ(buffer_of("defaults=modern ftl.scheme=dftl ftl.ram=16MiB"), 4 * mebibyte);
  EXPECT_EQ(buffer_of(small_default_drive + "geometry.pages_per_block=2"), 0);
  EXPECT_EQ(buffer_of(small_default_drive + "ftl.scheme=last"), 0);
}

TEST(YieldingDefaults, TheUnitIsAPageWhereItMustBe) {
  const auto unit_of = [](const std::string& words) {
    return simulate(small_default_drive + words)["drive.mapping_unit_bytes"] / kibibyte;
  };
  EXPECT_EQ(unit_of(""), 4);
  EXPECT_EQ(unit_of("geometry.page_size=2KiB"), 2);
  EXPECT_EQ(unit_of("geometry.page_size=6KiB"), 6);
  EXPECT_EQ(unit_of("ftl.scheme=fast"), 16);
  EXPECT_EQ(unit_of("ftl.scheme=mrsm geometry.page_size=8KiB"), 2);
  // 2457 exported pages need 9.6 KiB of map, and four times that in units of 4 KiB.
  EXPECT_EQ(unit_of("ftl.ram=16KiB"), 16);
  // 2^32 units of 4 KiB cannot be numbered.
  EXPECT_EQ(unit_of("geometry.blocks_per_plane=32768 geometry.pages_per_block=4096"), 16);
}

TEST(YieldingDefaults, WhatIsGivenNeverYields) {
  const auto refusal = [](const std::string& words) {
    const Result refused = attempt(small_default_drive + words);
    EXPECT_EQ(refused.status, 2) << words;
    return refused.err;
  };
  EXPECT_THAT(refusal("ftl.scheme=fast ftl.mapping_unit=4KiB"), HasSubstr("ftl.mapping_unit"));
  EXPECT_THAT(refusal("ftl.ram=16KiB ftl.mapping_unit=4KiB"), HasSubstr("ftl.ram"));
  EXPECT_THAT(refusal("ftl.ram=64KiB buffer.size=64KiB"), HasSubstr("ftl.ram"));
}

TEST(YieldingDefaults, OneWatermarkMovesTheOtherAndKeepsTheBuffer) {
  const std::string writes =
      small_default_drive + "workload.pattern=randwrite workload.requests=400 ";
  const auto latency = [&](const std::string& words) {
    const Result run = simulate(writes + words);
    EXPECT_NE(run["buffer.size_bytes"], 0) << words;
    return run.json["latency_us"];
  };
  EXPECT_EQ(latency("buffer.high_watermark=0.3"),
            latency("buffer.high_watermark=0.3 buffer.low_watermark=0.3"));
  EXPECT_EQ(latency("buffer.low_watermark=0.9"),
            latency("buffer.high_watermark=0.9 buffer.low_watermark=0.9"));
  EXPECT_EQ(attempt(writes + "buffer.high_watermark=0.3 buffer.low_watermark=0.5").status, 2);
}

TEST(YieldingDefaults, TheUnitYieldsBeforeTheBuffer) {
  // Four times the drive, so 154 KiB of map in units of 4 KiB. A quarter of the RAM is 48 KiB.
  const Result run =
      simulate(small_default_drive +
               "geometry.chips_per_channel=1 geometry.blocks_per_plane=256 ftl.ram=192KiB");
  EXPECT_EQ(run["drive.mapping_unit_bytes"], 16 * kibibyte);
  EXPECT_GE(run["buffer.size_bytes"], 48 * kibibyte);
}

TEST(DefaultDrive, SmallUnitsBringNoMoreMapMissesThanWholePages) {
  const Result run = simulate(
      "defaults=modern ftl.scheme=dftl workload.pattern=read workload.request_size=128KiB "
      "workload.requests=10 read_cache.size=0B");
  EXPECT_EQ(run["flash.reads.map"], 10 * 128 / 16);
}

TEST(YieldingDefaults, EverySchemeGetsATraceAtTheSameAddresses) {
  const std::string words = small_default_drive + "geometry.fit=trace ftl.scheme=";
  const std::vector<Io> far_apart{{0, 'w', 0}, {1, 'w', 1ULL << 40U}};
  for (const std::string scheme : {"page", "fast"}) {
    // A translation page of 16 KiB maps 4096 pages.
    EXPECT_EQ(simulate(words + scheme, far_apart)["trace.extent_bytes"], 64 * mebibyte) << scheme;
  }
}

class DefaultsOfEveryScheme : public testing::TestWithParam<std::string> {};

TEST_P(DefaultsOfEveryScheme, RunUnderGcWithDataChecked) {
  const Result run = simulate(small_default_drive +
                              "precondition.mode=steady workload.requests=1500 "
                              "workload.request_size=6KiB workload.alignment=2KiB ftl.scheme=" +
                              GetParam());
  EXPECT_GT(run["flash.erases.total"], 0);
  EXPECT_GT(run["check.sectors_checked"], 0);
}

/// The buffer must neither shuffle sequential data, nor keep the dies from working side by side.
TEST_P(DefaultsOfEveryScheme, CostDeepWritesNoMoreThanThePlainDrive) {
  for (const std::string load : {"write workload.request_size=128KiB", "randwrite"}) {
    const std::string words = fmt::format(
        "{}ftl.scheme={} precondition.mode=full workload.requests=280 workload.pattern={} "
        "nand.t_erase=1ms ",  // So small a block would otherwise spend most of its time being
                              // erased.
        small_default_drive, GetParam(), load);
    const Result modern = simulate(words);
    const Result plain = simulate(words + "defaults=plain");
    EXPECT_LT(modern["write_amplification"], 1.1 * plain["write_amplification"]) << load;
    // A block map keeps the few pages that leave this small buffer together, on one die.
    if (modern["drive.mapping_unit_bytes"] == modern["drive.page_bytes"]) continue;
    EXPECT_GT(modern["throughput.iops"], 0.9 * plain["throughput.iops"]) << load;
  }
}

/// Whatever RAM lets the plain drive run lets the default one run.
TEST_P(DefaultsOfEveryScheme, NeverCauseARefusal) {
  for (const std::string ram : {"2KiB", "12KiB", "48KiB", "300KiB"}) {
    const std::string words =
        fmt::format("{}ftl.scheme={} ftl.ram={} ", small_default_drive, GetParam(), ram);
    const Result modern = attempt(words);
    EXPECT_EQ(modern.status, attempt(words + "defaults=plain").status) << ram << modern.err;
  }
}

FOR_EVERY_SCHEME(DefaultsOfEveryScheme);

TEST(Warnings, AdviseNoSettingThatIsInForce) {
  const std::string few_writes = "tiny workload.pattern=randwrite workload.requests=1 ";
  EXPECT_THAT(simulate(few_writes).err, HasSubstr("precondition.mode=steady"));
  EXPECT_THAT(simulate(few_writes + "precondition.mode=steady").err,
              testing::AllOf(HasSubstr("No block was reclaimed"), Not(HasSubstr("=steady"))));

  EXPECT_THAT(simulate(few_writes + "buffer.size=64KiB workload.requests=9 warmup.requests=1").err,
              HasSubstr("a longer warm-up"));

  const std::vector<Io> trimmed{{0, 't'}, {1000, 'r'}};
  EXPECT_THAT(simulate("tiny precondition.mode=none", trimmed).err, HasSubstr("=footprint"));
  EXPECT_THAT(simulate("tiny precondition.mode=footprint", trimmed).err,
              testing::AllOf(HasSubstr("1 of 1 reads met"), Not(HasSubstr("=footprint"))));
}

}  // namespace
}  // namespace ssdtlm::test
