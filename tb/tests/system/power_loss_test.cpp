// Power cuts: what is lost, what comes back, how long that takes, and that the checker sees a loss.

#include <cstdlib>
#include <map>
#include <utility>

#include "firmware/hal/flash_batch.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "hw/base/random.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::vector<std::string> recovering_schemes{"page", "dftl", "parallel-dftl", "s-ftl",
                                                  "across"};

constexpr unsigned cuts_in_a_run = 10;

/// A small, full drive under a mixed load, all drawn from the seed.
std::string drawn_cuts(const std::string& scheme, std::uint64_t seed) {
  Random random(seed, "power cuts of " + scheme);
  std::string words = fmt::format(
      "tiny ftl.scheme={} seed={} geometry.blocks_per_plane=40 geometry.pages_per_block=8 "
      "geometry.page_size=2KiB ftl.spare_factor=0.4 workload.pattern=randrw "
      "workload.read_fraction=0.2 workload.requests=1500 workload.alignment=512B "
      "power.spacing=random power.max_cuts={} ",
      scheme, seed, cuts_in_a_run);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"power.cut_at_operation=1500", "power.cut_at_operation=2500", "power.cut_after=150ms"});
  pick({"geometry.channels=2 geometry.planes_per_die=2", "geometry.dies_per_chip=3",
        "geometry.blocks_per_plane=128"});
  pick({"precondition.mode=full", "precondition.mode=steady"});
  pick({"", "ftl.mapping_unit=1KiB"});
  pick({"workload.sizes=512B-2KiB:1", "workload.sizes=512B-2KiB:3,2KiB-8KiB:1"});
  pick({"workload.queue_depth=4", "workload.queue_depth=32"});
  pick({"", "workload.distribution=hot-cold"});
  pick({"", "workload.trim_fraction=0.1",
        "workload.trim_fraction=0.1 workload.flush_fraction=0.05"});
  pick({"", "buffer.size=32KiB workload.flush_fraction=0.02 workload.fua_fraction=0.1",
        "buffer.size=32KiB power.hold_up=10ms"});
  pick({"", "flash.multi_plane=true flash.cache_program=true flash.cache_read=true",
        "flash.suspend=both flash.scheduler=read-first"});
  pick({"", "", "gc.copy_back=true", "gc.policy=fifo wear.static_gap=2", "ftl.allocation=static",
        "nand.program_failure_rate=0.002 nand.erase_failure_rate=0.01 nand.grown_bad_blocks=0.05"});
  pick({"", "", "nand.factory_bad_blocks=0.02"});
  if (scheme == "page" || scheme == "across") return words;
  pick({"ftl.map_cache=2560B", "ftl.map_cache=4KiB"});
  pick({"", "power.directory_interval=16KiB", "power.directory_interval=256KiB"});
  return words;
}

class SeededCuts : public testing::TestWithParam<std::string> {};

/// SSDTLM_POWER_CUTS=1000 makes it the full trial.
TEST_P(SeededCuts, LoseNothing) {
  const char* asked = std::getenv("SSDTLM_POWER_CUTS");
  const double cuts = asked != nullptr ? std::stod(asked) : 60;
  std::map<std::string, double> sums;
  for (std::uint64_t seed = 1; sums["cuts"] < cuts; ++seed) {
    const Result result = simulate(drawn_cuts(GetParam(), seed));
    ASSERT_GT(result["power.cuts"], 0);
    for (const char* field :
         {"cuts", "cuts_during.gc", "cuts_during.map_write", "cuts_during.recovery", "torn_pages",
          "torn_blocks", "sectors_checked", "erases_forgotten", "bad_blocks_forgotten"})
      sums[field] += result[std::string("power.") + field];
  }
  for (const auto& [field, sum] : sums) {
    fmt::print("{} {}: {}\n", GetParam(), field, sum);
    if (field.ends_with("forgotten")) continue;
    const bool map_in_ram = GetParam() == "page" || GetParam() == "across";
    EXPECT_EQ(sum == 0, map_in_ram && field == "cuts_during.map_write") << field;
  }
}

std::string scheme_as_test_name(const testing::TestParamInfo<std::string>& scheme) {
  std::string name = scheme.param;
  std::erase(name, '-');
  return name;
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, SeededCuts, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

const std::string new_drive = "tiny precondition.mode=none ";

TEST(PowerLoss, OtherSchemesRefuseAndSayWhy) {
  for (const std::string& scheme : Registry<FtlFactory>::names()) {
    const Result result = attempt(
        "geometry.blocks_per_plane=256 geometry.pages_per_block=16 geometry.channels=1 "
        "geometry.page_size=4KiB ftl.spare_factor=0.3 workload.requests=10 "
        "power.cut_after=1ms ftl.scheme=" +
        scheme);
    const bool recovers = std::ranges::count(recovering_schemes, scheme) != 0;
    EXPECT_EQ(result.status, recovers ? 0 : 2) << scheme << result.err;
    EXPECT_EQ(result.says("cannot recover from a power cut: nothing rebuilds"), !recovers)
        << scheme;
  }
}

TEST(PowerLoss, AProgramCutShortIsRepeatedElsewhere) {
  const Result result = simulate(new_drive + "power.cut_at_operation=2",
                                 {{0, 'w', 0}, {5000, 'w', 0}, {1e5, 'r', 0}});
  EXPECT_EQ(result["power.torn_pages"], 1);
  EXPECT_EQ(result["flash.programs.host"], 3);
  // The first page of 64 blocks, then the torn page and the erased one that ends the block.
  EXPECT_EQ(result["power.recovery.spare_reads"], 64 + 2);
  EXPECT_EQ(result["space.at_end.stale_pages"], 64);
  EXPECT_GT(result.rows.at(1).at("stage_outage_ns") / 1000, result["power.recovery.max_us"]);
  EXPECT_EQ(result.rows.at(1).at("stage_host_queue_ns"), 0);
  EXPECT_EQ(result.rows.at(2).at("stage_outage_ns"), 0);
}

TEST(PowerLoss, TheEarlierOfTimeAndOperationCounts) {
  // The program lasts 500 us, and the second write comes after any recovery.
  const auto outage = [](const std::string& cut) {
    return simulate(new_drive + cut, {{0, 'w', 0}, {1e5, 'w', 0}})["power.outage_us"];
  };
  const std::string halfway = "power.cut_at_operation=1 ";
  EXPECT_EQ(outage(halfway + "power.cut_after=100us"), outage("power.cut_after=100us"));
  EXPECT_EQ(outage(halfway + "power.cut_after=400us"), outage(halfway));
}

TEST(PowerLoss, RecoveryIsACauseOfItsOwn) {
  const Result result =
      simulate(new_drive + "ftl.scheme=dftl power.cut_after=10ms power.directory_interval=1MiB",
               {{0, 'w', 0}});
  EXPECT_EQ(result["flash.reads.recovery"],
            result["power.recovery.spare_reads"] + result["power.recovery.page_reads"]);
  EXPECT_EQ(result["power.recovery.pages_written"], 1);
  EXPECT_EQ(result["flash.programs.recovery"], 1 + result["power.directory.pages_written"]);
  EXPECT_EQ(result["write_amplification_parts.recovery"], result["flash.programs.recovery"]);
  EXPECT_EQ(result["map.overhead.reads.map_in_gc"] + result["map.overhead.writes.map_in_gc"], 0);
}

TEST(PowerLoss, AnEraseCutShortIsRepeated) {
  // 62 blocks are filled in order, and opening the next one has the first, all stale, erased.
  const Result result =
      simulate(new_drive + "workload.pattern=write workload.queue_depth=1 workload.requests=4100 " +
               fmt::format("power.cut_at_operation={}", 62 * 64 + 2));
  EXPECT_EQ(result["power.torn_blocks"], 1);
  EXPECT_EQ(result["power.recovery.erases"], 1);
}

TEST(PowerLoss, RecoveryTakesItsReadsTime) {
  const Result result = simulate(
      "ideal tiny precondition.mode=full nand.t_read=50us workload.requests=1 power.cut_after=1ms");
  const double reads = 48 * 64 + 16;  // Every page of the full blocks, and one of each other.
  EXPECT_EQ(result["power.recovery.spare_reads"], reads);
  EXPECT_EQ(result["flash.reads.total"], reads + 1);
  EXPECT_NEAR(result["power.recovery.max_us"], reads * 50, reads * 50 * 0.02);
}

TEST(PowerLoss, OnlyWhatWasFlushedForcedOrSavedSurvivesInABuffer) {
  const std::vector<Io> trace{{0, 'w', 0},         {100, 'f', 0, 0}, {5000, 'u', 4096},
                              {10'000, 'w', 8192}, {1e5, 'r', 0},    {1e5, 'r', 4096},
                              {1e5, 'r', 8192}};
  const auto lost_units = [&](const std::string& hold_up) {
    const Result result = simulate(
        new_drive + "buffer.size=1MiB power.cut_after=20ms power.hold_up=" + hold_up, trace);
    return std::pair(result["requests.unmapped_reads"], result["power.buffers_saved"]);
  };
  EXPECT_EQ(lost_units("0s"), std::pair(1.0, 0.0));
  EXPECT_EQ(lost_units("100us"), std::pair(1.0, 0.0));
  EXPECT_EQ(lost_units("10ms"), std::pair(0.0, 1.0));
}

class EveryRecoveringScheme : public testing::TestWithParam<std::string> {
 protected:
  static std::string on(const std::string& drive) { return drive + " ftl.scheme=" + GetParam(); }
};

TEST_P(EveryRecoveringScheme, ATrimSurvivesOnceItIsFlushed) {
  const auto unmapped = [](const std::string& words, bool flushed) {
    std::vector<Io> trace{{0, 'w', 0}, {1e4, 'w', 0}, {2e4, 'f', 0, 0}, {3e4, 't', 0}};
    if (flushed) trace.push_back({4e4, 'f', 0, 0});
    trace.push_back({1e6, 'r', 0});
    const Result result = simulate(on(new_drive + "power.cut_after=100ms " + words), trace);
    return result["requests.unmapped_reads"];
  };
  EXPECT_EQ(unmapped("", true), 1);
  EXPECT_EQ(unmapped("power.max_cuts=3 buffer.size=64KiB ftl.mapping_unit=1KiB", true), 1);
  EXPECT_EQ(unmapped("power.hold_up=10ms", false), 1);
  EXPECT_EQ(unmapped("", false), 0) << "without a flush nothing is written for it";
}

TEST_P(EveryRecoveringScheme, AWriteAfterAFlushedTrimSurvives) {
  // The second write is still under way when the flush looks for unmapped units.
  const Result result = simulate(on(new_drive + "power.cut_after=100ms"), {{0, 'w', 0, 8192},
                                                                           {1e4, 't', 0, 8192},
                                                                           {2e4, 'w', 0},
                                                                           {2e4 + 100, 'f', 0, 0},
                                                                           {3e4, 'w', 4096},
                                                                           {1e6, 'r', 0},
                                                                           {1e6, 'r', 4096}});
  EXPECT_GT(result["ftl.records.trims"], 0);
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
}

const std::string small_blocks =
    "tiny geometry.blocks_per_plane=80 geometry.pages_per_block=8 ftl.spare_factor=0.4 "
    "precondition.mode=full workload.pattern=randwrite workload.requests=2000 ";

TEST_P(EveryRecoveringScheme, GcKeepsTheRecordsOfTrimsInBoundedSpace) {
  const Result result = simulate(
      on(small_blocks + "workload.trim_fraction=0.3 workload.flush_fraction=0.3 gc.policy=fifo "
                        "workload.requests=6000 workload.queue_depth=1 "
                        "power.cut_at_operation=1500 power.max_cuts=3"));
  EXPECT_GT(result["ftl.records.trims"], 80 * 8) << "more than the drive has pages";
  EXPECT_EQ(result["power.recovery.count"], 3);
  // The units, a translation page, a record of trims and one of blocks.
  EXPECT_LE(result["space.at_end.valid_pages"], 384 + 3);
}

TEST_P(EveryRecoveringScheme, AQuietCutLosesNoEraseAndNoBadBlock) {
  for (const std::string gc : {"gc.threshold=0.2", "gc.copy_back=true gc.policy=fifo"}) {
    const Result result =
        simulate(on(small_blocks +
                    "nand.program_failure_rate=0.001 nand.erase_failure_rate=0.01 "
                    "nand.grown_bad_blocks=0.05 power.cut_after=100s " +
                    gc));
    EXPECT_EQ(result["power.recovery.count"], 1);
    EXPECT_GT(result["flash.erases.total"], 200);
    EXPECT_GT(result["bad_blocks.retired"], 0);
    EXPECT_EQ(result["power.erases_forgotten"], 0) << gc;
    EXPECT_EQ(result["power.bad_blocks_forgotten"], 0) << gc;
  }
}

TEST_P(EveryRecoveringScheme, FindsTheFactoryBadBlocksAgain) {
  // A die refuses a program or erase of a marked block, and the load fills every good one.
  const Result result =
      simulate(on(small_blocks + "nand.factory_bad_blocks=0.1 power.cut_at_operation=100"));
  EXPECT_EQ(result["power.recovery.count"], 1);
  EXPECT_EQ(result["space.at_end.bad_pages"], 8 * 8);
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, EveryRecoveringScheme, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

TEST(PowerLoss, ABlockThatHasFailedIsNotTriedAgain) {
  // All four blocks that can fail do so at their erase, long before the cuts.
  const Result result = simulate(small_blocks +
                                 "nand.erase_failure_rate=1 nand.grown_bad_blocks=0.05 "
                                 "power.cut_at_operation=2000 power.max_cuts=2");
  EXPECT_EQ(result["power.recovery.count"], 2);
  EXPECT_EQ(result["flash.erase_failures"], 4);
  EXPECT_EQ(result["bad_blocks.retired"], 4);
}

TEST(PowerLoss, RecoveryMakesDoWithTheRamOfTheScheme) {
  const std::string full = "tiny precondition.mode=steady workload.requests=1 power.cut_after=1ms ";
  const Result page = simulate(full);
  EXPECT_EQ(page["power.recovery.passes"], 1);
  EXPECT_EQ(page["power.recovery.ram_bytes"], 3072 * 4);
  // 3,072 entries of 4 bytes, in windows of the cache and the buffer.
  const auto dftl = [&](const std::string& ram) {
    return simulate(full + "ftl.scheme=dftl " + ram);
  };
  const Result small = dftl("ftl.map_cache=4KiB");
  const Result large = dftl("ftl.map_cache=4KiB buffer.size=8KiB");
  EXPECT_EQ(small["power.recovery.passes"], 3);
  EXPECT_EQ(small["power.recovery.ram_bytes"], 4096);
  EXPECT_EQ(large["power.recovery.passes"], 1);
  EXPECT_EQ(large["power.recovery.ram_bytes"], 3072 * 4);
  EXPECT_GT(small["power.recovery.max_us"], 2 * large["power.recovery.max_us"]);
}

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

TEST(RecoverySetting, WithTheSpareAreasAloneNoWriteIsLostAndNoRecordIsWritten) {
  for (const std::string& scheme : recovering_schemes) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Result result = simulate(drawn_cuts(scheme, seed) + " ftl.recovery=oob-only");
      EXPECT_GT(result["power.cuts"], 0);
      EXPECT_FALSE(result.json["ftl"].contains("records"));
    }
  }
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

TEST(PowerLoss, ASavedDirectoryShortensTheScan) {
  for (const char* scheme : {"dftl", "parallel-dftl", "s-ftl"}) {
    const std::string words = fmt::format(
        "tiny geometry.channels=2 precondition.mode=full ftl.map_cache=8KiB ftl.scheme={} "
        "workload.pattern=randwrite workload.requests=300 power.cut_at_operation=200 ",
        scheme);
    const Result without = simulate(words);
    const Result with = simulate(words + "power.directory_interval=256KiB");
    EXPECT_EQ(with["power.recovery.short_scans"], 1);
    EXPECT_GT(with["power.recovery.pages_written"], 0) << "dirty entries must be rolled forward";
    EXPECT_GE(without["power.recovery.spare_reads"], 96 * 64);
    EXPECT_LT(with["power.recovery.max_us"], without["power.recovery.max_us"] / 4) << scheme;
  }
}

TEST(PowerLoss, WarnsOfACutThatNeverCame) {
  const Result result = simulate("tiny workload.requests=10 power.cut_at_operation=11");
  EXPECT_EQ(result["power.cuts"], 0);
  EXPECT_EQ(result["power.recovery.spare_reads"], 0) << "a sweep needs the field all the same";
  EXPECT_TRUE(result.says("ended before the flash operation of a power cut"));
}

TEST(PowerLoss, WarnsOfACutOutsideTheMeasuredLoad) {
  const std::string load = "tiny workload.requests=1000 ";
  EXPECT_EQ(simulate(load + "power.cut_after=1ms").err, "");
  EXPECT_TRUE(simulate(load + "power.cut_after=60s").says("after the last request had completed"));
  EXPECT_TRUE(simulate(load + "power.cut_after=1ms warmup.requests=500").says("in the warm-up"));
}

/// Passes on all but the flash operations.
class TamperingHal : public Hal {
 public:
  explicit TamperingHal(Hal& real) : real_(real) {}

  void start(Duty duty, std::function<void(Task&)> job) override {
    real_.start(duty, std::move(job));
  }
  void set_alarm(Time at, std::function<void()> ring) override {
    real_.set_alarm(at, std::move(ring));
  }
  void cancel_alarm() override { real_.cancel_alarm(); }
  FlashOp& acquire_op() override { return real_.acquire_op(); }
  void release_op(FlashOp& op) override { real_.release_op(op); }
  void move_data(HostCommand& command, std::uint32_t sectors) override {
    real_.move_data(command, sectors);
  }
  void complete(HostCommand& command) override { real_.complete(command); }

 protected:
  Hal& real_;
};

/// Tells the collector at once that its copies are programmed, and does so only after the erase of
/// their victim.
class EarlyEraser final : public TamperingHal {
 public:
  using TamperingHal::TamperingHal;

  void submit(FlashOp& op) override {
    if (op.cause != Cause::gc || op.command == FlashCommand::read) return real_.submit(op);
    if (op.command == FlashCommand::program) {
      copies_.emplace_back(op.address, op.slots);
      return static_cast<FlashBatch*>(op.sender)->returned(op);
    }
    real_.start({TrafficClass::gc, "erasing early"}, [this, &op](Task& task) {
      FlashBatch batch(real_, task);
      batch.add(FlashCommand::erase, Cause::gc, op.address);
      for (auto& [page, slots] : std::exchange(copies_, {}))
        batch.add(FlashCommand::program, Cause::gc, page).slots = std::move(slots);
      batch.run();
      op.breakdown.charge_until(Stage::array, task.now());
      static_cast<FlashBatch*>(op.sender)->returned(op);
    });
  }

 private:
  std::vector<std::pair<PageAddress, std::vector<Slot>>> copies_;
};

/// Programs zeros in place of the records.
class RecordBlanker final : public TamperingHal {
 public:
  using TamperingHal::TamperingHal;

  void submit(FlashOp& op) override {
    for (Slot& slot : op.slots) {
      if (slot.spare.kind == SlotKind::record) slot.data = {};
    }
    real_.submit(op);
  }
};

/// `page`, over such a layer.
template <class Tampering>
class TamperedFtl final : public Ftl {
 public:
  explicit TamperedFtl(FirmwareContext& outer)
      : hal_(outer.hal), context_(outer, hal_), page_(compose_page_mapped(context_, {})) {
    outer.worn_blocks = context_.worn_blocks;
    outer.at_start.emplace_back([this] {
      for (const auto& handler : context_.at_start) handler();
    });
  }

  void read(Task& task, std::span<Piece> pieces) override { page_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override { page_->write(task, pieces); }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    page_->trim(task, first, units);
  }
  void flush(Task& task) override { page_->flush(task); }
  [[nodiscard]] bool can_recover() const override { return true; }
  void recover(Task& task) override { page_->recover(task); }

 private:
  Tampering hal_;
  FirmwareContext context_;
  std::unique_ptr<Ftl> page_;
};

TEST(PlantedPowerFault, AVictimErasedBeforeItsCopiesAreProgrammed) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<TamperedFtl<EarlyEraser>>});
  const std::string load =
      "tiny precondition.mode=full workload.pattern=randwrite workload.requests=2000 ";
  const std::string cuts = "power.cut_at_operation=1500 power.max_cuts=2 ";
  EXPECT_EQ(attempt(load + "ftl.scheme=planted").status, 0) << "only a cut may show it";
  EXPECT_EQ(attempt(load + cuts).status, 0);
  const Result result = attempt(load + cuts + "ftl.scheme=planted");
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.says("lost in a power cut: sector")) << result.err;
}

TEST(PlantedPowerFault, RecordsThatHoldNothing) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<TamperedFtl<RecordBlanker>>});
  const auto expect_caught = [](const std::string& words, const std::vector<Io>& trace,
                                const std::string& message) {
    EXPECT_EQ(attempt(words, trace).status, 0) << words;
    const Result result = attempt(words + " ftl.scheme=planted", trace);
    EXPECT_EQ(result.status, 3) << words;
    EXPECT_TRUE(result.says(message)) << result.err;
  };
  expect_caught(new_drive + "power.cut_after=50ms",
                {{0, 'w', 0}, {5000, 't', 0}, {6000, 'f', 0, 0}},
                "sector 0 must hold zeros or something later, and holds what request 0 wrote");
  const std::string flushed = small_blocks + "workload.flush_fraction=0.1 power.cut_after=100s ";
  expect_caught(flushed, {}, "erases, and is taken to have 0");
  expect_caught(flushed + "workload.requests=50 nand.program_failure_rate=0.02", {},
                "had gone bad, and is taken for good");
}

/// Holds back its last write, whatever flush or FUA ask.
class LaggingFtl final : public Ftl {
 public:
  explicit LaggingFtl(FirmwareContext& context) : page_(compose_page_mapped(context, {})) {}

  void read(Task& task, std::span<Piece> pieces) override { page_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override {
    std::vector<Piece> earlier = std::exchange(held_, {pieces.begin(), pieces.end()});
    if (!earlier.empty()) page_->write(task, earlier);
  }
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
  [[nodiscard]] bool can_recover() const override { return true; }
  void recover(Task& task) override { page_->recover(task); }

 private:
  std::unique_ptr<Ftl> page_;
  std::vector<Piece> held_;
};

TEST(PlantedPowerFault, EachKindOfBrokenPromise) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<LaggingFtl>});
  const auto caught = [](const std::string& words, const std::vector<Io>& last) {
    std::vector<Io> trace{{0, 'u', 0}};
    trace.insert(trace.end(), last.begin(), last.end());
    return attempt(new_drive + "ftl.scheme=planted power.cut_after=50ms " + words, trace)
        .says(
            "sector 0 must hold what request 1 wrote to sector 0 or something later, and holds "
            "what request 0 wrote");
  };
  EXPECT_TRUE(caught("", {{5000, 'w', 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB", {{5000, 'u', 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB", {{5000, 'w', 0}, {6000, 'f', 0, 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB power.hold_up=10ms", {{5000, 'w', 0}}));
}

}  // namespace
}  // namespace ssdtlm::test
