// Retention, read disturb and a failed die, as a scheme on the bare flash meets them.

#include <cmath>
#include <functional>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "tb/tests/hw/flash_rig.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

/// One operation after another, on whole pages of one slot.
struct BareFlash {
  FirmwareContext& context;
  Task& task;

  FlashOp run(FlashCommand command, PageAddress address, std::uint32_t sectors = 8) const {
    FlashBatch batch(context.hal, task);
    FlashOp& op = batch.add(command, Cause::host, address);
    op.slc = slc;
    op.first_sector = 0;
    op.sectors = sectors;
    op.slots.assign(1, {Data::stamped(7), {.address = 1, .kind = kind}});
    batch.run();
    return op;
  }
  void read_often(PageAddress address, int times) const {
    for (; times > 0; --times) run(FlashCommand::read, address);
  }
  void wait(Time time) const { context.hal.pause(task, time); }
  void note(const std::string& name, bool holds) const {
    context.statistics.counter("noted." + name, "") += holds ? 1 : 0;
  }

  SlotKind kind = SlotKind::data;
  bool slc = false;
};

std::function<void(BareFlash)> bare_script;

class BareScriptFtl final : public Ftl {
 public:
  explicit BareScriptFtl(FirmwareContext& context) : context_(context) {}
  void read(Task& task, std::span<Piece> /*pieces*/) override { bare_script({context_, task}); }
  void write(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}

 private:
  FirmwareContext& context_;
};

Result run_bare(const std::string& words, std::function<void(BareFlash)> steps) {
  if (!Registry<FtlFactory>::all().contains("bare-script"))
    Registry<FtlFactory>::add({"bare-script", "", FtlFactory::construct<BareScriptFtl>});
  bare_script = std::move(steps);
  return simulate("tiny ideal ftl.scheme=bare-script precondition.mode=none " + words, {Io{}});
}

/// With no bit corrected and no retry, a codeword of 4 KiB is lost if it has any error.
const std::string no_correction =
    "ecc.codeword=4KiB ecc.correctable_bits=0 ecc.max_read_retries=0 nand.bit_error_rate=2e-6 ";

double chance_of_loss(double factor) { return 1 - std::pow(1 - 2e-6 * factor, 4096 * 8); }

void expect_losses(const Result& result, double expected) {
  EXPECT_NEAR(result["ecc.uncorrectable_codewords"], expected, 4 * std::sqrt(expected));
}

TEST(Retention, ErrorsGrowWithTheAgeOfEachPage) {
  const auto losses_of_page = [](std::uint32_t page) {
    return run_bare(no_correction + "nand.retention_time=1h", [page](BareFlash flash) {
      flash.run(FlashCommand::program, {.page = 0});
      flash.wait(std::chrono::hours(4));
      flash.run(FlashCommand::program, {.page = 1});
      flash.wait(std::chrono::hours(1));
      flash.read_often({.page = page}, 4000);
    });
  };
  expect_losses(losses_of_page(0), 4000 * chance_of_loss(1 + 5));
  expect_losses(losses_of_page(1), 4000 * chance_of_loss(1 + 1));
}

TEST(Retention, PreconditionedDataStartsOldAndWearMultiplies) {
  const std::string old_drive = "tiny ideal workload.requests=4000 " + no_correction +
                                "nand.retention_time=30d nand.initial_age=90d ";
  expect_losses(simulate(old_drive), 4000 * chance_of_loss(1 + 3));
  expect_losses(simulate(old_drive + "nand.error_growth=9 nand.initial_erases=1500"),
                4000 * chance_of_loss(3 * (1 + 3)));
}

TEST(ReadDisturb, ErrorsGrowWithTheBlocksReadsUntilItsErase) {
  const Result result =
      run_bare(no_correction + "nand.error_growth=1 nand.disturb_reads=200", [](BareFlash flash) {
        for (int life = 0; life < 2; ++life) {
          flash.run(FlashCommand::program, {.page = 0});
          flash.read_often({.page = 1}, 1000);  // Erased, so it has nothing to lose.
          flash.read_often({.block = 1}, 1000);
          flash.read_often({.page = 0}, 2000);
          flash.run(FlashCommand::erase, {});
        }
      });
  double expected = 0;
  for (int reads = 1001; reads <= 3000; ++reads) expected += 2 * chance_of_loss(1 + reads / 200.0);
  expect_losses(result, expected);
}

TEST(ReadErrors, AreFewerInSlcMode) {
  const Result result = run_bare(no_correction + "nand.bit_error_rate=2e-4", [](BareFlash flash) {
    flash.slc = true;
    flash.run(FlashCommand::program, {});
    flash.read_often({}, 4000);
  });
  expect_losses(result, 4000 * chance_of_loss(100 * 0.01));
}

TEST(ReadErrors, ParityIsLostLikeData) {
  const Result result = run_bare(no_correction + "nand.bit_error_rate=0.1", [](BareFlash flash) {
    flash.kind = SlotKind::parity;
    flash.run(FlashCommand::program, {});
    flash.note("lost", flash.run(FlashCommand::read, {}).slots[0].data.has_lost_sectors());
  });
  EXPECT_EQ(result["noted.lost"], 1);
}

TEST(FailedDie, FailsEveryOperationFromItsTimeOn) {
  FlashRig rig("nand.failed_die=0.0.0 nand.die_fails_after=1s");
  rig.die().array().begin_timed_run();
  const auto each_command = [&](double us) {
    return std::array{&rig.submit(us, FlashCommand::erase, 0),
                      &rig.submit(us + 1e4, FlashCommand::program, 0), &rig.read(us + 2e4, 0, 0)};
  };
  const auto before = each_command(0);
  const auto [erase, program, read] = each_command(1e6);
  sc_core::sc_start();
  for (const FlashOp* op : before) EXPECT_FALSE(op->die_failed || op->failed);
  EXPECT_TRUE(erase->die_failed && erase->failed);
  EXPECT_TRUE(program->die_failed && program->failed);
  EXPECT_TRUE(read->die_failed && !read->failed && read->retries == 0);
  EXPECT_TRUE(read->slots[0].data.has_lost_sectors());
  EXPECT_EQ(rig.figure("dies.0.programs"), 1);
  EXPECT_EQ(rig.figure("dies.0.erases"), 1);
}

TEST(FailedDie, MustBeOneOfTheDrive) {
  for (const std::string name : {"1.0.0", "0.0", "first"}) {
    const Result result = attempt("tiny nand.failed_die=" + name);
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(result.says("nand.failed_die")) << result.err;
  }
}

}  // namespace
}  // namespace ssdtlm::test
