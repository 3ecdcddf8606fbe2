// The host's own time against closed forms.

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

/// A read takes 100 us, on any of 8 dies.
const std::string slow_software =
    "tiny ideal geometry.channels=8 nand.t_read=79.52us bus.rate=200MT/s "
    "host.submit_time=3us host.completion_time=2us host.software_latency=7us ";
/// So fast that the host is the limit.
const std::string instant_drive =
    "tiny ideal geometry.channels=8 nand.t_read=100ns bus.rate=unlimited workload.requests=4000 ";

TEST(HostSoftware, CommandsTakeTurnsOnTheThread) {
  const Sandbox sandbox;
  const Result run =
      simulate(sandbox, slow_software + "--vcd=w.vcd", {{0, 'r', 0}, {0, 'r', 4096}});
  EXPECT_EQ(run.rows[0].at("latency_ns"), 3000 + 100'000 + 2000 + 7000);
  EXPECT_EQ(run.rows[0].at("stage_host_software_ns"), 12'000);
  EXPECT_EQ(run.rows[1].at("stage_host_software_ns"), 3000 + 12'000);
  EXPECT_EQ(run["simulated_time_us"], 115);  // Preconditioning has taken none.
  EXPECT_EQ(Vcd(sandbox.read("w.vcd")).ns_at("drive.host.thread0_busy", "1"), 2 * 5000);
  EXPECT_THAT(sandbox.ssdtlm({"explain", "out", "--slowest"}).out,
              testing::ContainsRegex(" 6 us  host_software .*array.* 9 us  host_software "));
}

TEST(HostSoftware, EachThreadHasItsRate) {
  const std::string load = instant_drive +
                           "host.submit_time=3us host.completion_time=2us "
                           "host.software_latency=7us workload.queue_depth=64 ";
  const std::string two_flows = "flows.0.name=a flows.1.name=b ";
  for (const auto& [words, threads] : {std::pair<std::string, int>{"", 1},
                                       {"host.threads=3", 3},
                                       {two_flows, 2},
                                       {two_flows + "host.threads=1", 1},
                                       {"warmup.requests=500", 1}}) {
    const Result run = simulate(load + words);
    EXPECT_NEAR(run["throughput.iops"] / (threads * 200'000), 1, 0.02) << words;
    EXPECT_EQ(run.json["host"]["threads"].size(), threads) << words;
    EXPECT_EQ(run.json["bottleneck"]["kind"], "host_software") << words;
  }
}

TEST(HostSoftware, EachThreadOfFioIsOneOfTheHost) {
  const Sandbox sandbox;
  sandbox.write("job.fio",
                "[job]\nrw=randread\nbs=4k\nsize=8m\nioengine=io_uring\niodepth=32\nnumjobs=3\n");
  const Result run = simulate(sandbox, instant_drive + "io-uring fio.file=job.fio");
  EXPECT_NEAR(run["throughput.iops"] / (3 * 383'000), 1, 0.01);
}

TEST(HostSoftware, IoUringCostsEightMicrosecondsMoreThanSpdk) {
  const auto latency = [](const std::string& host) {
    return simulate("tiny " + host, {Io{}})["latency_us.all.mean"];
  };
  EXPECT_NEAR(latency("io-uring") - latency("spdk"), 8, 1e-6);
  EXPECT_EQ(latency("io-uring ideal"), latency("ideal"));
}

TEST(HostSoftware, CommandsInItOutliveAPowerCut) {
  const Result run = simulate(
      "tiny precondition.mode=full buffer.size=32KiB workload.pattern=randrw workload.span=256KiB "
      "workload.requests=1500 workload.flush_fraction=0.05 host.submit_time=300us host.threads=2 "
      "host.completion_time=200us power.cut_after=400ms power.spacing=random power.max_cuts=5");
  EXPECT_EQ(run["requests.completed"], 1500);
  EXPECT_GT(run["stages_us.all.outage"], 0);
}

}  // namespace
}  // namespace ssdtlm::test
