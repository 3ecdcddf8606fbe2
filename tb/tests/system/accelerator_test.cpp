// Firmware steps on the cores and in accelerators, against closed forms.

#include <gmock/gmock.h>

#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::string lookup_in_hardware = " accelerators.map_lookup.enabled=true ";
const std::string all_in_hardware =
    lookup_in_hardware +
    "accelerators.victim_search.enabled=true accelerators.gc_copy.enabled=true ";

/// Each read is one page of four mapping units.
const std::string page_reads =
    "ftl.mapping_unit=4KiB workload.pattern=randread workload.request_size=16KiB "
    "workload.alignment=16KiB workload.span=256MiB workload.queue_depth=256 "
    "workload.requests=6000 ";
constexpr double cycles_besides_lookups = 1200 + 300 + 400;

const std::string collecting_drive =
    "tiny geometry.channels=2 geometry.blocks_per_plane=48 geometry.pages_per_block=8 "
    "ftl.spare_factor=0.4 precondition.mode=full workload.pattern=randrw workload.requests=1500 ";

double cycles_in_all(const Result& result) {
  double sum = 0;
  for (const auto& step : result.json["cycles"]) sum += step.get<double>();
  return sum;
}

TEST(Accelerators, ALoneJobTakesItsItemsAtTheRateAndThenTheLatency) {
  const std::string words = "ftl.mapping_unit=4KiB controller.frequency=1GHz ";
  const std::vector<Io> read{{.bytes = 16384}};
  const Result firmware = simulate(words, read);
  const Result hardware = simulate(words + lookup_in_hardware +
                                       "accelerators.map_lookup.rate=10MHz "
                                       "accelerators.map_lookup.latency=3us cycles.offload=50",
                                   read);
  EXPECT_EQ(firmware.rows[0].at("stage_firmware_ns"), cycles_besides_lookups + 4 * 80);
  EXPECT_EQ(firmware.rows[0].at("stage_accelerator_ns"), 0);
  EXPECT_EQ(hardware.rows[0].at("stage_firmware_ns"), cycles_besides_lookups + 50);
  EXPECT_EQ(hardware.rows[0].at("stage_accelerator_ns"), 4 * 100 + 3000);
  EXPECT_EQ(hardware["accelerators.map_lookup.jobs"], 1);
  EXPECT_EQ(hardware["accelerators.map_lookup.items"], 4);
}

TEST(Accelerators, TheRateBoundsThroughput) {
  const Result result =
      simulate(page_reads + lookup_in_hardware + "accelerators.map_lookup.rate=100kHz");
  EXPECT_NEAR(result["throughput.iops"], 100'000 / 4.0, 50);
  EXPECT_EQ(result.json["bottleneck"]["kind"], "accelerator");
}

TEST(Accelerators, TheQueueBoundsThroughputByLittlesLaw) {
  const Result result = simulate(page_reads + lookup_in_hardware +
                                 "accelerators.map_lookup.rate=unlimited "
                                 "accelerators.map_lookup.latency=100us "
                                 "accelerators.map_lookup.queue_depth=3");
  EXPECT_NEAR(result["throughput.iops"], 3 / 100e-6, 60);
  EXPECT_THAT(result.out, testing::HasSubstr("the queue of the map_lookup accelerator, 100% busy"));
}

TEST(Accelerators, LookupInHardwareHelpsWhenTheCoresAreTheBottleneck) {
  const std::string words = page_reads + "controller.cores=1 controller.frequency=200MHz";
  const Result firmware = simulate(words);
  const Result hardware = simulate(words + lookup_in_hardware);
  EXPECT_EQ(firmware.json["bottleneck"]["kind"], "cores");
  EXPECT_NEAR(firmware["throughput.iops"] * (cycles_besides_lookups + 4 * 80) / 200e6, 1, 0.01);
  EXPECT_NEAR(hardware["throughput.iops"] * (cycles_besides_lookups + 20) / 200e6, 1, 0.01);
}

TEST(Accelerators, LookupInHardwareDoesNotHelpWhenTheDiesAre) {
  const std::string words =
      page_reads + "controller.cores=1 controller.frequency=200MHz nand.t_read=1ms";
  const Result firmware = simulate(words);
  const Result hardware = simulate(words + lookup_in_hardware);
  EXPECT_EQ(firmware.json["bottleneck"]["kind"], "dies");
  EXPECT_LT(hardware["cores.utilization"], 0.9 * firmware["cores.utilization"]);
  EXPECT_NEAR(hardware["throughput.iops"] / firmware["throughput.iops"], 1, 0.002);
}

TEST(Accelerators, CollectionInHardwareTakesOverTheCyclesOfItsSteps) {
  const std::string words = collecting_drive + "workload.pattern=randwrite ";
  const Result firmware = simulate(words);
  EXPECT_GT(firmware["gc.slots_moved"], 0);
  EXPECT_EQ(firmware["cycles.gc_slot"], 60 * firmware["gc.slots_moved"]);
  EXPECT_EQ(firmware["cycles.victim_search"], 4 * firmware["gc.blocks_examined"]);
  const auto operations = [](const Result& result, const std::string& cause) {
    return result["flash.reads." + cause] + result["flash.programs." + cause];
  };
  EXPECT_EQ(firmware["cycles.flash_op"],
            300 * (operations(firmware, "total") + firmware["flash.erases.total"]));

  const Result hardware = simulate(words + all_in_hardware);
  EXPECT_EQ(hardware["accelerators.gc_copy.items"], hardware["gc.slots_moved"]);
  EXPECT_EQ(hardware["accelerators.victim_search.items"], hardware["gc.blocks_examined"]);
  EXPECT_EQ(hardware["cycles.flash_op"],
            300 * (operations(hardware, "host") + hardware["flash.erases.total"]));
}

TEST(CycleProfile, TheSummaryGivesTheStepsOfARequest) {
  // 1200, 400, 300 and 80 of 1980.
  EXPECT_THAT(simulate("tiny", {Io{}}).out,
              testing::HasSubstr("1,980 a request: dispatch 61%, completion 20%, flash_op 15%, "
                                 "map_lookup 4%\n"));
  EXPECT_THAT(simulate("tiny ideal", {Io{}}).out, testing::Not(testing::HasSubstr("Cycles")));
}

class AcceleratedScheme : public testing::TestWithParam<std::string> {};

TEST_P(AcceleratedScheme, KeepsItsDataAndItsProfileAddsUpToTheCoresTime) {
  const Result result = simulate(collecting_drive + all_in_hardware +
                                 "controller.cores=2 controller.frequency=1GHz "
                                 "accelerators.gc_copy.latency=30us ftl.scheme=" +
                                 GetParam());
  double jobs = 0;
  for (const auto& accelerator : result.json["accelerators"])
    jobs += accelerator["jobs"].get<double>();
  EXPECT_GT(result["accelerators.map_lookup.jobs"], 0);
  EXPECT_GT(result["accelerators.gc_copy.jobs"], 0);
  EXPECT_EQ(result["cycles.offload"], 20 * jobs);
  EXPECT_EQ(result["cycles.map_lookup"] + result["cycles.victim_search"] + result["cycles.gc_slot"],
            0);
  EXPECT_NEAR(cycles_in_all(result),
              2 * result["cores.utilization"] * 1000 * result["simulated_time_us"], 1);
}

FOR_EVERY_SCHEME(AcceleratedScheme);

}  // namespace
}  // namespace ssdtlm::test
