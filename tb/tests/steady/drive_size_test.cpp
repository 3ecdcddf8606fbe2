#include <string>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

TEST(Capacity, IsExportedToTheMappingUnitAndDecidesTheSpare) {
  const Result run = simulate(
      "enterprise-4tb defaults=modern ftl.capacity=960197124096B "
      "precondition.mode=steady workload.requests=100");
  EXPECT_EQ(run["drive.capacity_bytes"], 960'197'124'096);
  EXPECT_NEAR(run["config.ftl.spare_factor"], 1 - 960'197'124'096 / run["drive.raw_bytes"], 1e-9);
  EXPECT_FALSE(run.says("ftl.spare_factor")) << run.err;
}

TEST(Capacity, OneThatIsTooLargeIsRefusedWithTheMostThatWorks) {
  EXPECT_TRUE(
      attempt("tiny ftl.capacity=1TiB").says("ftl.capacity: 1099511627776B is not between"));
  const Result refused = attempt("tiny ftl.capacity=16MiB");
  const std::string before = "the most that works on this drive is ";
  ASSERT_TRUE(refused.says(before)) << refused.err;
  const std::uint64_t most =
      std::stoull(refused.err.substr(refused.err.find(before) + before.size()));
  const std::string load = "tiny workload.requests=10 ftl.capacity=";
  EXPECT_EQ(attempt(fmt::format("{}{}B", load, most)).status, 0);
  EXPECT_EQ(attempt(fmt::format("{}{}B", load, most + 4096)).status, 2);
}

const std::string large_blocks =
    "tiny geometry.channels=2 geometry.blocks_per_plane=100 geometry.pages_per_block=512 "
    "ftl.spare_factor=0.25 precondition.mode=steady workload.pattern=randrw ";

TEST(Shrink, KeepsTheRatesAndGivesCapacitiesAndTimesAtFullSize) {
  const std::string words = large_blocks + "workload.duration=100s workload.span=200MiB ";
  const Result whole = simulate(words);
  const Result small = simulate(words + "geometry.shrink=4");
  for (const char* exact :
       {"drive.capacity_bytes", "drive.raw_bytes", "config.geometry.pages_per_block"})
    EXPECT_EQ(small[exact], whole[exact]) << exact;
  for (const char* near :
       {"throughput.iops", "write_amplification", "simulated_time_us", "latency_us.all.mean"})
    EXPECT_NEAR(small[near] / whole[near], 1, 0.03) << near;
  EXPECT_NEAR(small["requests.completed"] / whole["requests.completed"], 0.25, 0.01);
}

TEST(Shrink, DividesTheSizesAndTimesOfAFioJob) {
  const Sandbox sandbox;
  const std::string words = large_blocks + "geometry.shrink=4 --fio=job.fio --requests-csv";
  sandbox.write("job.fio", "[a]\nfilename=/dev/a\ndirect=1\noffset=32m\nsize=16m\nbs=64k\n");
  const Result sized = simulate(sandbox, words);
  EXPECT_EQ(sized["requests.bytes_read"], 4 << 20);
  EXPECT_EQ(sized.rows.front().at("offset"), 8 << 20);
  sandbox.write("job.fio", "[a]\ndirect=1\nruntime=2\nrate_iops=1000\n");
  EXPECT_NEAR(simulate(sandbox, words)["requests.completed"], 500, 2);
  sandbox.write("job.fio", "[a]\nzonemode=strided\nzonesize=1m\n");
  EXPECT_TRUE(attempt(sandbox, words).says("cannot be made smaller"));
}

TEST(Shrink, DividesTheMapsCache) {
  const std::string words = large_blocks +
                            "ftl.scheme=dftl ftl.map_cache=120KiB workload.pattern=randread "
                            "warmup.requests=20000 workload.requests=30000 ";
  // 15,360 entries of 76,800.
  EXPECT_NEAR(simulate(words + "geometry.shrink=8")["map.hit_ratio"], 0.2, 0.015);
}

TEST(Shrink, KeepsACutWithinTheRun) {
  const Result run =
      simulate(large_blocks + "geometry.shrink=8 workload.duration=2s power.cut_after=1s");
  EXPECT_EQ(run["power.cuts"], 1);
  EXPECT_FALSE(run.says("after the last request"));
}

TEST(Shrink, WarnsIfTheBufferAbsorbsTheSmallerSpan) {
  const std::string words =
      large_blocks + "buffer.size=128KiB workload.span=16MiB workload.requests=3000 ";
  EXPECT_TRUE(simulate(words + "geometry.shrink=16").says("It cannot shrink as the load does"));
  EXPECT_FALSE(simulate(words).says("It cannot shrink"));
}

TEST(Shrink, AFactorThatDoesNotWorkIsRefusedWithTheLargestThatDoes) {
  for (const char* factor : {"3", "128"}) {
    const Result refused = attempt(large_blocks + "geometry.shrink=" + factor);
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(refused.says("the largest that works on this drive is 64")) << refused.err;
  }
  EXPECT_TRUE(attempt(large_blocks + "geometry.shrink=2", {Io{}}).says("addresses of a trace"));
}

}  // namespace
}  // namespace ssdtlm::test
