#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

/// Sixteen units of buffer. A program takes 500 us and 20.48 us on the bus; nothing else costs.
const std::string buffered =
    "tiny ideal nand.t_program=500us bus.rate=200MT/s trace.address_policy=error "
    "precondition.mode=none buffer.size=64KiB ";
constexpr double program_ns = 520'480;

void expect_parts_to_add_up(const Result& result) {
  double sum = 0;
  for (const auto& part : result.json["write_amplification_parts"]) {
    EXPECT_GE(part.get<double>(), 0);
    sum += part.get<double>();
  }
  EXPECT_NEAR(sum, result["write_amplification"], 1e-9);
}

std::vector<Io> spaced_writes(std::uint64_t count, double gap_us) {
  std::vector<Io> trace;
  for (std::uint64_t i = 0; i < count; ++i)
    trace.push_back({static_cast<double>(i) * gap_us, 'w', i * 4096});
  return trace;
}

TEST(WriteBuffer, AbsorbsOverwritesAndServesReads) {
  std::vector<Io> trace(10, {0, 'w', 0});
  trace.push_back({1, 'r', 0});
  const Result result = simulate(buffered, trace);
  EXPECT_EQ(result["latency_us.all.max"], 0);
  EXPECT_EQ(result["flash.programs.total"], 1);
  EXPECT_EQ(result["flash.reads.total"], 0);
  EXPECT_EQ(result["buffer.read_hits"], 1);
  EXPECT_EQ(result["buffer.absorbed_bytes"], 9 * 4096);
  EXPECT_DOUBLE_EQ(result["write_amplification_parts.host"], 0.1);
  expect_parts_to_add_up(result);
}

TEST(WriteBuffer, WritesOutFromTheHighWatermarkToTheLow) {
  // The twelfth write sends the four oldest on their way: they alone miss afterwards.
  for (const std::uint64_t writes : {11U, 12U}) {
    std::vector<Io> trace = spaced_writes(writes, 10);
    trace.push_back({1e5, 'r', 0, writes * 4096});
    const Sandbox sandbox;
    const Result result = simulate(sandbox, buffered + "--vcd=w.vcd", trace);
    EXPECT_EQ(result["flash.reads.host"], writes == 12 ? 4 : 0);
    EXPECT_EQ(result["flash.programs.host"], writes);
    EXPECT_NEAR(Vcd(sandbox.read("w.vcd")).ns_at("drive.firmware.buffer.units", "1100"),
                writes == 12 ? program_ns : 0, 1e-3);
  }
  EXPECT_TRUE(attempt(buffered + "buffer.low_watermark=0.9 buffer.high_watermark=0.8")
                  .says("buffer.low_watermark"));
  EXPECT_TRUE(attempt(buffered + "buffer.size=1KiB").says("buffer.size"));
}

TEST(WriteBuffer, AFlushWaitsForAllAndFuaForItsOwn) {
  std::vector<Io> trace = spaced_writes(3, 1);
  trace.insert(trace.end(), {{10, 'u', 1 << 20}, {1000, 'f', 0, 0}, {5000, 'f', 0, 0}});
  const Result result = simulate(buffered, trace);
  EXPECT_NEAR(result.rows[3].at("stage_buffer_wait_ns"), program_ns, 1e-3);
  EXPECT_NEAR(result.rows[4].at("stage_buffer_wait_ns"), 3 * program_ns, 1e-3);
  EXPECT_EQ(result.rows[5].at("latency_ns"), 0);
  EXPECT_EQ(result["ftl.fua_writes"], 1);
}

TEST(WriteBuffer, ATrimDropsWhatWaitsAndOutlastsWhatIsBeingWritten) {
  std::vector<Io> trace = spaced_writes(12, 1);
  trace.insert(trace.end(), {{20, 't', 0, 1 << 20}, {21, 'r', 0, 1 << 20}});
  const Result result = simulate(buffered + "buffer.write_depth=2", trace);
  EXPECT_EQ(result["flash.programs.total"], 2);
  EXPECT_EQ(result["space.at_end.valid_pages"], 0);
  EXPECT_EQ(result["check.sectors_checked"], 2048);
  expect_parts_to_add_up(result);
}

TEST(WriteBuffer, PacksSmallUnitsIntoFullPages) {
  const std::string load =
      "tiny ideal ftl.mapping_unit=1KiB precondition.mode=none workload.pattern=write "
      "workload.request_size=1KiB workload.requests=2000 ";
  EXPECT_EQ(simulate(load)["write_amplification"], 4);
  EXPECT_EQ(simulate(load + "buffer.size=64KiB")["write_amplification"], 1);
}

TEST(WriteBuffer, MergesScatteredSectorsWithTheFlash) {
  const Result result = simulate(
      buffered + "precondition.mode=full",
      {{0, 'w', 512, 512}, {1, 'w', 2048, 512}, {2, 'r', 0}, {500, 'f', 0, 0}, {5000, 'r', 0}});
  EXPECT_EQ(result["check.sectors_checked"], 16);
  EXPECT_EQ(result["buffer.gaps_filled"], 1);
  EXPECT_EQ(result["flash.programs.total"], 1);
}

TEST(WriteBuffer, KeepsEveryDieBusyForOneWriteAtATime) {
  const std::string load =
      "tiny ideal geometry.channels=8 nand.t_program=500us bus.rate=200MT/s precondition.mode=none "
      "workload.pattern=write workload.queue_depth=1 workload.requests=8000 ";
  EXPECT_NEAR(simulate(load)["throughput.iops"] * program_ns / 1e9, 1, 0.001);
  EXPECT_NEAR(simulate(load + "buffer.size=256KiB")["throughput.iops"] * program_ns / 1e9, 8, 0.1);
}

TEST(WriteBuffer, IsDeepEnoughForMultiPlaneCachePrograms) {
  const std::string load =
      "tiny geometry.planes_per_die=4 bus.rate=100MT/s buffer.size=256KiB flash.multi_plane=true "
      "flash.scheduler=out-of-order precondition.mode=none workload.pattern=write "
      "workload.requests=2000 flash.cache_program=";
  EXPECT_GT(simulate(load + "true")["throughput.iops"],
            simulate(load + "false")["throughput.iops"]);
}

TEST(WriteBuffer, AWriteLargerThanItOrThanATransferCompletes) {
  for (const char op : {'w', 'u'}) {
    const Result result = simulate(buffered + "controller.max_transfer=128KiB",
                                   {{0, op, 512, 1 << 20}, {1, 'r', 0, 2 << 20}});
    EXPECT_EQ(result["flash.programs.host"], 257);
    EXPECT_EQ(result["check.sectors_checked"], 4096);
    // All but the sixteen pages that the buffer holds must have been programmed.
    EXPECT_NEAR(result.rows[0].at("latency_ns"), (op == 'u' ? 257 : 257 - 16) * program_ns, 1);
  }
}

TEST(WriteBuffer, StartsEmptyEvenIfItHoldsAllThatPreconditioningWrites) {
  const Result result = simulate(
      buffered + "buffer.size=1MiB precondition.mode=steady precondition.fill=0.01", {{0, 'r', 0}});
  EXPECT_EQ(result["flash.reads.host"], 1);
  EXPECT_EQ(result["flash.programs.total"], 0);
}

TEST(WriteBuffer, LosesNothingUnderCrowdedMixedLoads) {
  for (const std::string shape :
       {"buffer.size=4KiB", "buffer.size=40KiB ftl.mapping_unit=1KiB",
        "buffer.size=128KiB buffer.high_watermark=1 buffer.low_watermark=0 geometry.channels=3"}) {
    const Result result = simulate(
        "tiny geometry.pages_per_block=8 precondition.mode=steady workload.pattern=randrw "
        "workload.span=256KiB workload.sizes=512B-10KiB workload.alignment=512B "
        "workload.trim_fraction=0.05 workload.flush_fraction=0.01 workload.fua_fraction=0.05 "
        "workload.requests=5000 " +
        shape);
    EXPECT_GT(result["buffer.read_hits"], 0) << shape;
    EXPECT_GT(result["gc.victims"], 0) << shape;
    expect_parts_to_add_up(result);
  }
}

}  // namespace
}  // namespace ssdtlm::test
