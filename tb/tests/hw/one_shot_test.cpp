// One-shot programs, SLC mode, and the pause between suspends.

#include <gmock/gmock.h>

#include "hw/flash_controller/scheduler.hpp"
#include "tb/tests/hw/flash_rig.hpp"
#include "tb/tests/hw/own_hardware.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

const std::string shots = "flash.one_shot=on flash.multi_plane=true ";

FlashOp& in_slc(FlashOp& op) {
  op.slc = true;
  return op;
}

FlashOp& spare_of(FlashOp& op) {
  op.sectors = 0;
  return op;
}

TEST(OneShot, LoadsAllPagesAndTakesTheSumOfTheirTimes) {
  FlashRig rig(shots +
               "nand.t_program=300us,500us,700us onfi.t_wc=23ns onfi.t_adl=71ns onfi.t_wb=101ns "
               "onfi.t_dbsy=503ns");
  const std::vector<FlashOp*> ops = rig.word_lines(0, 4);
  const FlashOp& back = rig.read(5000, 2, 0, 1);
  sc_core::sc_start();
  const double load = 12 * (16 + 7 * 0.023 + 0.071 + 0.101) + 11 * 0.503;
  for (const FlashOp* op : ops) {
    EXPECT_NEAR(FlashRig::end(*op), load + 1500 + 0.023, 1e-6);
    EXPECT_EQ(FlashRig::stage(*op, Stage::array), 1500);
    EXPECT_EQ(FlashRig::stage(*op, Stage::transfer), 12 * 16);
  }
  EXPECT_EQ(back.slots.at(0).data.run_start(), 101);
  EXPECT_EQ(rig.figure("flash.programs.total"), 12);
  EXPECT_EQ(rig.figure("flash.one_shot_programs"), 4);
  EXPECT_EQ(rig.figure("flash.multi_plane_operations"), 1);
}

class OnlyNext final : public Scheduler {
 public:
  [[nodiscard]] std::size_t next(const DieQueue& /*queue*/) const override { return 0; }
};

TEST(OneShot, WorksUnderEverySchedulerAndOnAUsersDie) {
  Registry<SchedulerFactory>::add({"only-next", "", SchedulerFactory::construct<OnlyNext>});
  Registry<DieFactory>::add({.name = "own", .make = DieFactory::construct<SlopedDie>});
  std::deque<FlashRig> rigs;
  std::vector<std::pair<const FlashOp*, double>> ends;
  const auto expect = [&](const std::string& words, double end) {
    rigs.emplace_back(shots + words).word_lines(0, 4, 0);
    ends.emplace_back(rigs.back().word_lines(0, 4, 1).back(), end);
  };
  for (const std::string& name : Registry<SchedulerFactory>::names())
    expect("flash.scheduler=" + name, 2 * (192 + 1500));
  expect("flash.multi_plane=false", 8 * (48 + 1500));
  expect("nand.model=own", 2 * (192 + 3 * 300));
  sc_core::sc_start();
  for (const auto& [op, end] : ends) EXPECT_EQ(FlashRig::end(*op), end);
}

TEST(OneShot, WaitsForTheLastPageOfAWordLine) {
  FlashRig rig(shots);
  const FlashOp& first = rig.submit(0, FlashCommand::program, 0, 0, 0);
  rig.submit(0, FlashCommand::program, 0, 0, 1);
  rig.submit(70, FlashCommand::program, 0, 0, 2);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(first), 70 + 48 + 1500);
}

TEST(OneShot, ACacheProgramHidesTheLoadAndYetYieldsToAReadAtOnce) {
  const std::string cached = shots + "flash.cache_program=true nand.t_cbsy=12us flash.suspend=both";
  FlashRig stream(cached);
  FlashRig disturbed(cached);
  const FlashOp* last = nullptr;
  for (std::uint32_t line = 0; line < 4; ++line) {
    last = stream.word_lines(0, 4, line).back();
    disturbed.word_lines(0, 4, line);
  }
  const FlashOp& read = disturbed.read(600, 0);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(*last), 192 + 3 * 12 + 4 * 1500);
  EXPECT_EQ(FlashRig::end(read), 600 + 20 + 54);
  EXPECT_EQ(disturbed.outstanding(), 0);
  EXPECT_EQ(disturbed.figure("flash.programs.total"), 48);
}

TEST(OneShot, AWordLineFailsAsAWhole) {
  FlashRig rig(shots + "nand.program_failure_rate=0.1 nand.grown_bad_blocks=0.5");
  std::vector<FlashOp*> ops;
  for (std::uint32_t line = 0; line < 16; ++line) {
    for (FlashOp* op : rig.word_lines(0, 4, line)) ops.push_back(op);
  }
  sc_core::sc_start();
  EXPECT_GT(rig.figure("flash.program_failures"), 0);
  for (std::size_t page = 0; page < ops.size(); ++page)
    EXPECT_EQ(ops[page]->failed, ops[page / 3 * 3]->failed) << page;
}

TEST(OneShot, ACutTearsWholeWordLinesAndReturnsThoseThatWait) {
  FlashRig rig(shots);
  rig.die().expect_cuts([](Time) {});
  for (std::uint32_t line = 0; line < 3; ++line) rig.word_lines(0, 2, line);
  NandDie::Damage damage;
  rig.at(3100, [&] {  // The second has had all but 92 us.
    damage = rig.die().cut_power(3100 * one_microsecond);
    rig.controller().drop_queues();
  });
  sc_core::sc_start();
  EXPECT_EQ(damage.pages, 6);
  EXPECT_EQ(rig.outstanding(), 0);
  for (std::uint32_t page = 0; page < 6; ++page) {
    EXPECT_EQ(rig.die().array().page({PlaneId{1}, 0, page}).slots[0].spare.kind,
              page < 3 ? SlotKind::data : SlotKind::padding);
  }
  EXPECT_TRUE(rig.die().array().page({PlaneId{1}, 0, 6}).slots.empty());
}

TEST(OneShot, ADieRefusesAPartOfAWordLine) {
  constexpr OnfiCommand more = OnfiCommand::program_page;
  constexpr OnfiCommand last = OnfiCommand::program;
  using Pages = std::vector<std::pair<OnfiCommand, std::uint32_t>>;
  const auto answer = [](const std::string& words, const Pages& pages) {
    FlashRig rig(words);
    std::vector<OnfiStep> steps;
    for (const auto& [command, page] : pages)
      steps.emplace_back(command, &rig.make(FlashCommand::program, 0, 0, page));
    return rig.tell_die(0, steps);
  };
  EXPECT_EQ(answer(shots, {{more, 3}, {more, 4}, {last, 5}}), "");
  for (const Pages& wrong : {Pages{{last, 0}},
                             {{more, 0}, {last, 1}},
                             {{more, 1}, {more, 2}, {last, 3}},
                             {{more, 0}, {more, 1}, {last, 5}},
                             {{more, 0}, {more, 1}, {more, 2}}})
    EXPECT_THAT(answer(shots, wrong), HasSubstr("a part of a word line"));
  EXPECT_THAT(answer("", {{more, 0}}), HasSubstr("a part of a word line"));
}

TEST(OneShot, TheControllerRefusesAWordLineWithoutItsFirstPage) {
  FlashRig rig(shots);
  rig.submit(0, FlashCommand::program, 0, 0, 1);
  EXPECT_ANY_THROW(sc_core::sc_start());
  EXPECT_THAT(rig.failure(), HasSubstr("a part of a word line"));
}

TEST(SlcMode, HasItsOwnTimesEnergyAndPrefix) {
  const std::string times = "nand.slc.t_read=21us nand.slc.t_program=130us energy.slc_program=7uJ ";
  FlashRig rig(shots + times + "onfi.t_wc=23ns");
  FlashRig unused(times);
  in_slc(rig.submit(0, FlashCommand::program, 0));
  const FlashOp& program = in_slc(rig.submit(0, FlashCommand::program, 1));
  const FlashOp& read = in_slc(rig.read(1000, 1, 0));
  rig.submit(2000, FlashCommand::erase, 0);
  unused.read(0, 0);
  sc_core::sc_start();
  EXPECT_NEAR(FlashRig::end(program), 2 * (8 * 0.023 + 16) + 130 + 0.023, 1e-6);
  EXPECT_NEAR(FlashRig::end(read), 1000 + 8 * 0.023 + 21 + 7 * 0.023 + 4, 1e-6);
  EXPECT_EQ(read.slots.at(0).data.run_start(), 100);
  EXPECT_EQ(rig.figure("flash.slc_programs"), 2);
  EXPECT_EQ(rig.figure("flash.slc_reads"), 1);
  EXPECT_EQ(rig.figure("energy_uj.programs"), 14);
  EXPECT_EQ(rig.figure("flash.unused_pages_erased"), 48 / 3 - 1);
  EXPECT_THAT(unused.settings().without_effect(),
              testing::IsSupersetOf({"nand.slc.t_read", "nand.slc.t_program"}));
}

TEST(SlcMode, NeverSharesAMultiPlaneCommand) {
  FlashRig rig("flash.multi_plane=true flash.scheduler=out-of-order");
  in_slc(rig.submit(0, FlashCommand::program, 0));
  const FlashOp& native = rig.submit(0, FlashCommand::program, 1);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(native), 16 + 150 + 16 + 500);
}

TEST(SlcMode, TheSpareAreaTellsABlocksModeUntilItsErase) {
  FlashRig rig("");
  in_slc(rig.submit(0, FlashCommand::program, 0));
  rig.submit(0, FlashCommand::program, 1);
  in_slc(rig.submit(0, FlashCommand::program, 2));
  rig.submit(0, FlashCommand::erase, 2);
  in_slc(rig.submit(0, FlashCommand::program, 3));
  rig.at(9000, [&] { rig.die().array().tear_block({PlaneId{3}, 0, 0}); });
  std::vector<const FlashOp*> reads;
  for (std::uint32_t plane = 0; plane < 4; ++plane) {
    reads.push_back(&spare_of(rig.read(10'000, plane, 0)));
    reads.push_back(&in_slc(spare_of(rig.read(10'000, plane, 0))));
  }
  const FlashOp& again = rig.submit(20'000, FlashCommand::program, 2);
  sc_core::sc_start();
  using enum SlotKind;
  const std::array kinds{erased, data, data, erased, erased, erased, padding, padding};
  for (std::size_t read = 0; read < reads.size(); ++read) {
    EXPECT_EQ(reads[read]->failed, read == 0 || read == 3) << read;
    EXPECT_EQ(reads[read]->slots.at(0).spare.kind, kinds[read]) << read;
  }
  EXPECT_EQ(FlashRig::end(again), 20'516);
}

TEST(SlcMode, ADieRefusesTheWrongMode) {
  for (const bool slc : {false, true}) {
    FlashRig rig("");
    const auto op = [&](FlashCommand command, std::uint32_t page, bool mode) {
      FlashOp& made = rig.make(command, 0, 0, page);
      made.slc = mode;
      return &made;
    };
    const char* rule = slc ? "without the SLC prefix" : "not in SLC mode";
    EXPECT_EQ(rig.tell_die(0, {{OnfiCommand::program, op(FlashCommand::program, 0, slc)}}), "");
    EXPECT_THAT(rig.tell_die(1000, {{OnfiCommand::program, op(FlashCommand::program, 1, !slc)}}),
                HasSubstr(rule));
    FlashOp* read = op(FlashCommand::read, 0, !slc);
    EXPECT_EQ(rig.tell_die(2000, {{OnfiCommand::read, read}}), "");
    EXPECT_THAT(rig.tell_die(3000, {{OnfiCommand::data_out, read}}), HasSubstr(rule));
  }
  FlashRig rig("");
  const auto program = [&](std::uint32_t plane, std::uint32_t page) {
    return &in_slc(rig.make(FlashCommand::program, plane, 0, page));
  };
  EXPECT_EQ(rig.tell_die(0, {{OnfiCommand::program, program(0, 15)}}), "");
  EXPECT_THAT(rig.tell_die(1000, {{OnfiCommand::program, program(0, 16)}}),
              HasSubstr("a page that SLC mode does not have"));
  EXPECT_THAT(
      rig.tell_die(2000, {{OnfiCommand::program_plane, program(1, 0)},
                          {OnfiCommand::program, &rig.make(FlashCommand::program, 2, 0, 0)}}),
      HasSubstr("in and out of SLC mode"));
}

TEST(SuspendInterval, LetsAProgramProgressBetweenReads) {
  FlashRig rig(shots + "flash.suspend=program flash.suspend_interval=150us");
  const FlashOp& program = *rig.word_lines(0, 1).back();
  const FlashOp& first = rig.read(100, 0);
  const FlashOp& second = rig.read(180, 0);
  sc_core::sc_start();
  EXPECT_EQ(FlashRig::end(first), 100 + 20 + 54);
  EXPECT_EQ(FlashRig::end(second), FlashRig::end(first) + 150 + 20 + 54);
  EXPECT_EQ(FlashRig::end(program), 48 + 1500 + 2 * (20 + 54 + 10));
}

}  // namespace
}  // namespace ssdtlm::test
