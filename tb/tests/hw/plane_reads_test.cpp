// Independent plane reads and partial-page reads.

#include <gmock/gmock.h>

#include "tb/tests/hw/flash_rig.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

const std::string by_planes = "flash.plane_reads=true flash.multi_plane=true ";

TEST(PlaneReads, EachPlaneSensesAtItsOwnTime) {
  FlashRig rig(by_planes);
  const FlashOp& first = rig.read(0, 0, 1, 7);
  const FlashOp& beside = rig.read(10, 1, 2, 3);
  FlashOp& behind = rig.read(20, 0, 3, 5);
  const FlashOp& in_transfer = rig.read(52, 2);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(first), 54);
  EXPECT_EQ(FlashRig::end(beside), 64);
  EXPECT_EQ(FlashRig::end(in_transfer), 106);
  EXPECT_EQ(FlashRig::end(behind), 110);
  EXPECT_EQ(FlashRig::stage(behind, Stage::die_wait), 34);
  EXPECT_EQ(FlashRig::stage(behind, Stage::array), 50);
  EXPECT_EQ(FlashRig::stage(behind, Stage::bus_wait), 2);
  EXPECT_EQ(rig.figure("flash.plane_reads"), 3);
  EXPECT_DOUBLE_EQ(rig.figure("dies.0.utilization", 110), 1);
  EXPECT_DOUBLE_EQ(rig.figure("dies.0.array_share", 110), 104.0 / 110);
  EXPECT_DOUBLE_EQ(rig.figure("dies.0.plane_utilization", 110), 54.0 / 110);
}

TEST(PlaneReads, APairReadsAsOne) {
  FlashRig rig(by_planes + "nand.planes_per_group=2");
  rig.read(0, 0, 1, 7);
  const FlashOp& partner = rig.read(0, 1, 2, 7);
  const FlashOp& other_pair = rig.read(10, 2, 1, 1);
  const FlashOp& other_page = rig.read(10, 3, 1, 2);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(partner), 58);
  EXPECT_EQ(FlashRig::end(other_pair), 64);
  EXPECT_EQ(FlashRig::end(other_page), 118);
}

TEST(PlaneReads, AWaitIsBlamedOnTheReadsOfItsOwnPlane) {
  FlashRig rig(by_planes);
  rig.read(0, 0).cause = Cause::gc;
  rig.read(1, 1);
  const FlashOp& waiting = rig.read(2, 0);
  sc_core::sc_start();
  StageTimes stages = waiting.breakdown.stages();
  EXPECT_EQ(to_us(stages.of({Stage::die_wait, TrafficClass::gc})), 52);
}

TEST(PlaneReads, OverlapInASuspension) {
  FlashRig rig(by_planes + "flash.suspend=erase");
  const FlashOp& erase = rig.submit(0, FlashCommand::erase, 0);
  const FlashOp& first = rig.read(100, 0);
  const FlashOp& second = rig.read(130, 1, 1, 9);
  FlashOp& background = rig.read(130, 2);
  background.cause = Cause::refresh;
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(first), 174);
  EXPECT_EQ(FlashRig::end(second), 184);
  EXPECT_EQ(FlashRig::end(erase), 3000 + 84 + 10);
  EXPECT_EQ(FlashRig::end(background), FlashRig::end(erase) + 54);
  EXPECT_EQ(rig.figure("flash.suspends"), 1);
}

TEST(PlaneReads, DoNotStarveAProgram) {
  std::deque<FlashRig> rigs;
  std::vector<const FlashOp*> programs;
  for (const char* scheduler : {"fifo", "read-first", "out-of-order"}) {
    FlashRig& rig =
        rigs.emplace_back(by_planes + "flash.max_overtakes=8 flash.scheduler=" + scheduler);
    for (std::uint32_t read = 0; read < 200; ++read) {
      if (read == 4) programs.push_back(&rig.submit(0, FlashCommand::program, 0));
      rig.read(0, read % 4, 1, read % 48);
    }
  }
  sc_core::sc_start();
  // The last plane is three transfers behind the first.
  EXPECT_EQ(FlashRig::end(*programs[0]), 54 + 12 + 516);
  EXPECT_EQ(FlashRig::end(*programs[1]), 3 * 54 + 12 + 516);
  EXPECT_EQ(FlashRig::end(*programs[2]), 3 * 54 + 12 + 516);
}

TEST(PlaneReads, OnePageNumberIsNoSlowerThanMultiPlane) {
  std::deque<FlashRig> rigs;
  std::vector<const FlashOp*> lasts;
  for (const std::string& words : {by_planes + "flash.plane_reads=false", by_planes}) {
    FlashRig& rig = rigs.emplace_back(words);
    lasts.emplace_back();
    for (std::uint32_t read = 0; read < 40; ++read) {
      FlashOp& op = rig.read(0, read % 4, 1, read / 4);
      op.sectors = 32;
      op.cause = Cause::gc;
      lasts.back() = &op;
    }
  }
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(*lasts[0]), 10 * (50 + 4 * 16));
  EXPECT_EQ(FlashRig::end(*lasts[1]), 10 * (50 + 16) + 3 * 16);
}

TEST(PlaneReads, ADieRefusesABusyPlane) {
  const auto answer = [](double us, OnfiCommand command, FlashCommand kind, std::uint32_t plane) {
    FlashRig rig(by_planes);
    EXPECT_EQ(rig.tell_die(0, {{OnfiCommand::read, &rig.make(FlashCommand::read, 0, 0, 0)}}), "");
    return rig.tell_die(us, {{command, &rig.make(kind, plane, 0, 0)}});
  };
  EXPECT_EQ(answer(1, OnfiCommand::read, FlashCommand::read, 1), "");
  for (const OnfiCommand command : {OnfiCommand::read, OnfiCommand::data_out}) {
    EXPECT_THAT(answer(49.999, command, FlashCommand::read, 0), HasSubstr("a plane that is busy"));
    EXPECT_EQ(answer(50, command, FlashCommand::read, 0), "");
  }
  EXPECT_THAT(answer(49.999, OnfiCommand::erase, FlashCommand::erase, 1),
              HasSubstr("while some of its planes read"));
  EXPECT_EQ(answer(50, OnfiCommand::erase, FlashCommand::erase, 1), "");
  FlashRig rig(by_planes);
  EXPECT_THAT(rig.tell_die(0, {{OnfiCommand::read_plane, &rig.make(FlashCommand::read, 0, 0, 0)},
                               {OnfiCommand::read, &rig.make(FlashCommand::read, 1, 0, 0)}}),
              HasSubstr("across independent groups"));
}

TEST(PlaneReads, RandomReadsReachTheClosedForm) {
  const auto rate = [](const std::string& words) {
    const Result result = simulate(
        "tiny ideal geometry.planes_per_die=4 nand.t_read=50us bus.rate=1024MT/s "
        "workload.pattern=randread workload.queue_depth=512 workload.requests=12000 "
        "controller.command_slots=512 flash.plane_reads=true " +
        words);
    const nlohmann::json& die = result.json["dies"][0];
    EXPECT_NEAR(die["array_share"].get<double>() + die["transfer_share"].get<double>(),
                die["utilization"].get<double>(), 1e-9);
    EXPECT_LE(die["utilization"].get<double>() + die["bus_wait_share"].get<double>(), 1 + 1e-9);
    return result["throughput.iops"] / 1e6;
  };
  EXPECT_NEAR(rate("") * (50 + 4) / 4, 1, 0.03);
  EXPECT_NEAR(rate("nand.planes_per_group=2") * (50 + 4) / 2, 1, 0.03);
  EXPECT_NEAR(rate("flash.cache_read=true nand.t_rcbsy=1us") * (50 + 1) / 4, 1, 0.03);
  EXPECT_NEAR(rate("bus.rate=128MT/s") * 32, 1, 0.03);
}

TEST(PlaneReads, KeepDataRightBesideEveryOtherCommand) {
  for (const char* words :
       {"flash.cache_read=true flash.cache_program=true gc.copy_back=true",
        "nand.planes_per_group=2 flash.cache_read=true flash.status_polling=7us",
        "nand.planes_per_group=3 flash.scheduler=fifo nand.bit_error_rate=0.008",
        "power.cut_at_operation=700 power.max_cuts=3"}) {
    const Result result = simulate(
        by_planes +
        "tiny geometry.dies_per_chip=2 geometry.planes_per_die=4 geometry.blocks_per_plane=32 "
        "geometry.pages_per_block=8 geometry.page_size=16KiB ftl.spare_factor=0.4 "
        "precondition.mode=full workload.pattern=randrw workload.requests=1500 "
        "flash.partial_reads=true flash.suspend=both flash.scheduler=out-of-order " +
        words);
    EXPECT_GT(result["flash.plane_reads"], 0) << words;
    EXPECT_GT(result["flash.partial_reads"], 0) << words;
  }
}

TEST(PartialReads, TakeTimeAndEnergyByTheirSegments) {
  const std::string partial =
      "flash.partial_reads=true nand.partial_read_ratio=0.7 energy.read=8uJ ";
  FlashRig rig(partial);
  FlashRig long_codewords(partial + "ecc.codeword=8KiB");
  std::vector<std::pair<const FlashOp*, double>> times;
  const auto expect = [&](FlashRig& on, std::uint32_t first, std::uint32_t sectors, double us) {
    FlashOp& op = on.read(0, 0);
    op.first_sector = first;
    op.sectors = sectors;
    times.emplace_back(&op, us);
  };
  expect(rig, 24, 8, 35);
  expect(rig, 7, 2, 40);
  expect(rig, 8, 24, 45);
  expect(rig, 0, 32, 50);
  expect(rig, 0, 0, 50);
  expect(long_codewords, 8, 8, 40);
  sc_core::sc_start();
  for (const auto& [op, us] : times) EXPECT_EQ(FlashRig::stage(*op, Stage::array), us);
  EXPECT_EQ(rig.figure("flash.partial_reads"), 3);
  EXPECT_EQ(rig.figure("energy_uj.reads"), 2 + 4 + 6 + 8 + 8);
}

TEST(PartialReads, ADieOutputsOnlyWhatItHasSensed) {
  FlashRig rig("flash.partial_reads=true");
  FlashOp& op = rig.make(FlashCommand::read, 0, 0, 0);
  op.first_sector = 8;
  EXPECT_EQ(rig.tell_die(0, {{.command = OnfiCommand::read, .op = &op, .sensed = 4096}}), "");
  EXPECT_EQ(rig.tell_die(50, {{OnfiCommand::data_out, &op}}), "");
  for (const std::uint32_t first : {7, 9}) {
    op.first_sector = first;
    EXPECT_THAT(rig.tell_die(50, {{OnfiCommand::data_out, &op}}), HasSubstr("a part of"));
  }
}

TEST(PlaneReads, TheCommandsOfALoneDiesPlanesGoBeforeTheirTransfers) {
  const Result run = simulate(
      "tiny ideal flash.plane_reads=true flash.scheduler=out-of-order geometry.planes_per_die=4 "
      "nand.t_read=50us bus.rate=409.6MT/s onfi.t_wc=10ns workload.pattern=read "
      "workload.requests=2000");
  // Each plane senses for 50 us and transfers for 10. In a convoy, a round would take 90.
  EXPECT_GT(run["throughput.iops"], 4 / 72e-6);
  EXPECT_EQ(run.json["bottleneck"]["kind"], "dies");
}

}  // namespace
}  // namespace ssdtlm::test
