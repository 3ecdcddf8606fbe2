// Latency and throughput against closed forms.

#include <algorithm>

#include "hw/base/random.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

TEST(IdealTiming, ALoneOperationIsItsArrayTimeAndItsTransferOnAnyGeometry) {
  Random random(1, "lone operations");
  for (int round = 0; round < 12; ++round) {
    const std::uint64_t page = 512 * (1 + random.below(64));
    const std::uint64_t part = 512 * (1 + random.below(page / 512));
    const auto mts = static_cast<double>(100 + random.below(2400));
    const auto t_read = static_cast<double>(10'000 + random.below(100'000));
    const auto t_program = static_cast<double>(100'000 + random.below(2'000'000));
    const Result result =
        simulate(fmt::format("ideal geometry.channels={} geometry.chips_per_channel={} "
                             "geometry.dies_per_chip={} geometry.planes_per_die={} "
                             "geometry.blocks_per_plane={} geometry.pages_per_block={} "
                             "geometry.page_size={}B bus.rate={}MT/s "
                             "nand.t_read={}ns nand.t_program={}ns",
                             1 + random.below(7), 1 + random.below(3), 1 + random.below(3),
                             1 + random.below(5), 50 + random.below(100), 3 + random.below(100),
                             page, mts, t_read, t_program),
                 {{0, 'r', 0, page}, {1e4, 'w', page, page}, {2e4, 'r', page, part}});
    const auto transfer = [&](std::uint64_t bytes) {
      return 1e3 * static_cast<double>(bytes) / mts;
    };
    EXPECT_NEAR(result.rows[0].at("latency_ns"), t_read + transfer(page), 0.001);
    EXPECT_NEAR(result.rows[1].at("latency_ns"), transfer(page) + t_program, 0.001);
    EXPECT_NEAR(result.rows[2].at("latency_ns"), t_read + transfer(part), 0.001);
  }
}

TEST(IdealTiming, SequentialThroughputIsTheLesserOfTheBusAndDieBounds) {
  constexpr double page = 8192;
  for (const int channels : {1, 3}) {
    for (const int dies : {1, 2, 3, 4, 7, 16}) {
      for (const auto& [pattern, array_us] : {std::pair{"read", 60.0}, std::pair{"write", 150.0}}) {
        const Result result =
            simulate(fmt::format("ideal geometry.channels={} geometry.chips_per_channel={} "
                                 "geometry.dies_per_chip=1 geometry.page_size=8KiB "
                                 "bus.rate=400MT/s nand.t_read=60us nand.t_program=150us "
                                 "workload.pattern={} workload.request_size=8KiB "
                                 "workload.queue_depth=256 workload.requests=6000",
                                 channels, dies, pattern));
        const double bound =
            std::min(channels * 400e6 / page, channels * dies / (array_us / 1e6 + page / 400e6));
        EXPECT_NEAR(result["throughput.iops"] / bound, 1, 0.03)
            << channels << " x " << dies << " " << pattern;
      }
    }
  }
}

TEST(IdealTiming, TwoReadsOnOneChannelShareTheBus) {
  const Result result =
      simulate("tiny ideal geometry.dies_per_chip=2 nand.t_read=50us bus.rate=200MT/s",
               {{0, 'r', 0}, {0, 'r', 4096}});
  EXPECT_EQ(result.rows[0].at("latency_ns"), 70'480);
  EXPECT_EQ(result.rows[1].at("latency_ns"), 90'960);
  EXPECT_EQ(result.rows[1].at("stage_bus_wait_ns"), 20'480);
}

TEST(IdealTiming, DiesAndBusRateAreNotRoundedFlat) {
  for (const int dies : {1, 2, 4, 8}) {
    for (const double mts : {533, 800, 1600}) {
      const Result result = simulate(
          fmt::format("ideal geometry.channels=1 geometry.chips_per_channel=1 "
                      "geometry.dies_per_chip={} bus.rate={}MT/s nand.t_read=70us "
                      "workload.pattern=read workload.request_size=16KiB workload.requests=4000",
                      dies, mts));
      const double transfer_us = 16384 / mts;
      const double iops = 1e6 * std::min(1 / transfer_us, dies / (70 + transfer_us));
      EXPECT_NEAR(result["throughput.iops"] / iops, 1, 0.005);
      EXPECT_NEAR(result["latency_us.all.mean"] / (32 * 1e6 / iops), 1, 0.01);  // Little's law.
    }
  }
}

// Distinct values, so that a delay left out or paid twice shows.
const std::string stated_delays =
    "ecc.rate=1GB/s ecc.encode_latency=430ns ecc.decode_latency=1700ns "
    "tiny geometry.dies_per_chip=2 nand.t_read=50us nand.t_program=600us bus.rate=512MT/s "
    "bus.spare_ratio=0.125 "
    "onfi.t_cs=11ns onfi.t_wc=23ns onfi.t_rc=29ns onfi.t_adl=71ns onfi.t_wb=101ns onfi.t_rr=19ns "
    "onfi.t_ccs=307ns "
    "onfi.t_whr=83ns onfi.t_rhw=97ns host.link_latency=500ns pcie.lanes=2 pcie.lane_rate=500MB/s "
    "pcie.max_payload=256B "
    "pcie.packet_overhead=24B controller.frequency=500MHz controller.interconnect_latency=41ns "
    "dram.latency=61ns "
    "dram.rate=2GB/s cycles.dispatch=1000 cycles.completion=300 cycles.flash_op=200 "
    "cycles.map_lookup=50 cycles.map_update=70";

constexpr double doorbell_and_fetch = (4 + 24) + 500 + (64 + 24) + 2 * 500;
constexpr double completion_posting = (16 + 24) + 500;
constexpr double page_on_link = 4096 + 16 * 24;
constexpr double two_dmas_and_a_lookup = 2 * (61 + 4096 / 2.0) + (61 + 32 / 2.0);
constexpr double page_on_bus = (4096 + 512) / 0.512;

void expect_stages(const Row& row, const Row& stages) {
  double sum = 0;
  for (const auto& [stage, ns] : stages) {
    EXPECT_EQ(row.at("stage_" + stage + "_ns"), ns) << stage;
    sum += ns;
  }
  EXPECT_EQ(row.at("latency_ns"), sum);
}

TEST(RealTiming, ALoneReadIsTheSumOfItsPhasesAndTheStatedDelays) {
  constexpr double command = 11 + 7 * 23 + 101;           // 00h, 5 address cycles, 30h, tWB
  constexpr double output = 11 + 19 + 7 * 23 + 307 + 97;  // tRR, 06h, address, E0h, tCCS, tRHW
  expect_stages(simulate(stated_delays, {{0, 'r', 0}}).rows[0],
                {{"link", doorbell_and_fetch + page_on_link + completion_posting},
                 {"firmware", 2 * (1000 + 50 + 200 + 300)},
                 {"interconnect", 2 * 41},
                 {"memory", two_dmas_and_a_lookup},
                 {"bus_command", command + output},
                 {"array", 50'000},
                 {"ecc", 4096 + 1700},
                 {"transfer", page_on_bus}});
}

TEST(RealTiming, ALoneWriteIsTheSumOfItsPhasesAndTheStatedDelays) {
  constexpr double command = 11 + 7 * 23 + 71 + 101;     // 80h, 5 address cycles, tADL, 10h, tWB
  constexpr double status = 11 + 4 * 23 + 83 + 29 + 97;  // 78h, 3 row cycles, tWHR, the byte, tRHW
  expect_stages(simulate(stated_delays, {{0, 'w', 0}}).rows[0],
                {{"link", doorbell_and_fetch + page_on_link + 2 * 500 + completion_posting},
                 {"firmware", 2 * (1000 + 200 + 70 + 300)},
                 {"interconnect", 2 * 41},
                 {"memory", two_dmas_and_a_lookup},
                 {"bus_command", command + status},
                 {"array", 600'000},
                 {"ecc", 4096 + 430},
                 {"transfer", page_on_bus}});
}

TEST(RealTiming, CommandsGoBeforeTransfersSoThatDiesDoNotMoveAsAConvoy) {
  const std::string load =
      "mqsim geometry.channels=1 geometry.dies_per_chip=1 workload.pattern=read "
      "workload.request_size=8KiB workload.requests=4000";
  constexpr double command_us = 0.295;
  constexpr double output_us = 0.615 + 8192 / 333.0;
  // A read takes 100.5 us, of which the bus has 25.5: four dies can just fill it.
  EXPECT_NEAR(simulate(load)["throughput.iops"] * (command_us + output_us) / 1e6, 1, 0.02);
  EXPECT_LT(simulate(load + " bus.commands_first=false")["throughput.iops"] *
                (command_us + output_us) / 1e6,
            0.7);
}

TEST(RealTiming, AnUnwrittenAddressReadsAsZerosWithoutFlash) {
  const std::vector<Io> trace{{0, 'w', 0}, {5000, 'r', 0}, {6000, 'r', 1 << 20}};
  const Result fast = simulate("tiny precondition.mode=none nand.t_read=50us", trace);
  const Result slow = simulate("tiny precondition.mode=none nand.t_read=150us", trace);
  EXPECT_EQ(fast["requests.unmapped_reads"], 1);
  EXPECT_EQ(fast["flash.reads.total"], 1);
  EXPECT_EQ(fast["check.sectors_checked"], 16);
  EXPECT_TRUE(fast.says("1 of 2 reads met unwritten"));
  EXPECT_NEAR(slow.rows[1].at("latency_ns") - fast.rows[1].at("latency_ns"), 100'000, 1e-6);
  EXPECT_EQ(slow.rows[2].at("latency_ns"), fast.rows[2].at("latency_ns"));
}

TEST(RealTiming, AnOverloadWaitsInTheHostAndNeedsNoMemory) {
  const std::string drive =
      "tiny ideal nand.t_read=79.52us bus.rate=200MT/s controller.command_slots=1 "
      "host.queue_depth=64";
  const auto reads = [](int count, double gap_us) {
    std::vector<Io> trace(count);
    for (int i = 0; i < count; ++i) trace[i].us = i * gap_us;
    return trace;
  };
  const Result ten = simulate(drive, reads(10, 100));
  EXPECT_DOUBLE_EQ(ten["throughput.iops"], 10'000);
  EXPECT_DOUBLE_EQ(ten["throughput.offered_iops"], 10'000);

  const Result overload = simulate(drive, reads(1000, 50));
  EXPECT_DOUBLE_EQ(overload["throughput.iops"], 10'000);
  EXPECT_DOUBLE_EQ(overload["throughput.offered_iops"], 20'000);
  EXPECT_EQ(overload.rows[999].at("stage_host_queue_ns"), 999 * 50'000);
  EXPECT_EQ(overload.rows[999].at("latency_ns"), 999 * 50'000 + 100'000);
  EXPECT_TRUE(overload.says("faster than the drive"));

  const Sandbox sandbox;
  const auto memory = [&](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format("{} 0 0 8 1\n", i * 50);
    sandbox.write("long.txt", text);
    return simulate(sandbox, drive + " --trace=long.txt --time-unit=us trace.reorder_window=16")
        ["simulator.peak_memory_bytes"];
  };
  memory(200'000);  // Lets this process, whose memory the child inherits, reach its own peak.
  // A backlog of 90,000 more requests would take tens of megabytes.
  EXPECT_LT(memory(200'000) - memory(20'000), 8e6);
}

}  // namespace
}  // namespace ssdtlm::test
