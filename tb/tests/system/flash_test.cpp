// The flash mechanisms, each against its phases or its closed form.

#include <cmath>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/flash_batch.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

struct ScriptedOp {
  FlashCommand command;
  std::uint32_t plane = 0;
  std::uint32_t block = 0;
  std::uint32_t page = 0;
  Cause cause = Cause::host;
};

/// A request that does nothing but run these operations together.
struct ScriptedRequest {
  double us;
  std::vector<ScriptedOp> ops;
};

std::vector<ScriptedRequest> script;

/// A read of unit N runs request N of the script. A copy-back takes page 0 of the block before.
class ScriptedFtl final : public Ftl {
 public:
  explicit ScriptedFtl(FirmwareContext& context) : hal_(context.hal) {}

  void read(Task& task, std::span<Piece> pieces) override {
    FlashBatch batch(hal_, task);
    for (const ScriptedOp& wanted : script.at(raw(pieces.front().unit)).ops) {
      FlashOp& op = batch.add(wanted.command, wanted.cause,
                              {PlaneId{wanted.plane}, wanted.block, wanted.page});
      op.source = {op.address.plane, wanted.block - 1, 0};
      op.first_sector = 0;
      op.sectors = 8;
      op.slots.assign(1, {.spare = {.kind = SlotKind::data}});
    }
    batch.run();
  }
  void write(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}

 private:
  Hal& hal_;
};

Result attempt_script(const std::string& words, std::vector<ScriptedRequest> requests) {
  if (!Registry<FtlFactory>::all().contains("scripted"))
    Registry<FtlFactory>::add({"scripted", "", FtlFactory::construct<ScriptedFtl>});
  script = std::move(requests);
  std::vector<Io> trace;
  trace.reserve(script.size());
  for (const ScriptedRequest& request : script)
    trace.push_back({request.us, 'r', 4096 * trace.size()});
  return attempt("tiny ideal ftl.scheme=scripted precondition.mode=none " + words, trace);
}

/// The latency of each request, in nanoseconds.
std::vector<double> latencies(const std::string& words, std::vector<ScriptedRequest> requests) {
  const Result result = attempt_script(words, std::move(requests));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_GT(result["check.bus_phases_checked"], 0);
  std::vector<double> ns;
  ns.reserve(result.rows.size());
  for (const Row& row : result.rows) ns.push_back(row.at("latency_ns"));
  return ns;
}

constexpr FlashCommand sense = FlashCommand::read;
constexpr FlashCommand program = FlashCommand::program;
constexpr FlashCommand erase = FlashCommand::erase;
constexpr FlashCommand copy_back = FlashCommand::copy_back;

// Distinct primes, so that a phase left out or paid twice shows.
const std::string prime_delays =
    "geometry.planes_per_die=2 nand.t_read=50us nand.t_program=600us nand.t_erase=3ms "
    "bus.rate=512MT/s onfi.t_cs=11ns onfi.t_wc=23ns "
    "onfi.t_rc=29ns onfi.t_adl=71ns onfi.t_wb=101ns onfi.t_rr=19ns onfi.t_ccs=307ns "
    "onfi.t_whr=83ns onfi.t_rhw=97ns onfi.t_dbsy=503ns "
    "nand.t_rcbsy=3001ns nand.t_cbsy=12007ns nand.t_suspend=20011ns nand.t_resume=5003ns ";

// In nanoseconds.
constexpr double t_r = 50'000;
constexpr double t_prog = 600'000;
constexpr double t_bers = 3'000'000;
constexpr double chip_select = 11;
constexpr double dbsy = 503;
constexpr double page_transfer = 4096 / 0.512;
constexpr double read_command = 7 * 23 + 101;              // 00h, 5 address cycles, 30h, tWB
constexpr double output_command = 19 + 7 * 23 + 307 + 97;  // tRR, 06h, address, E0h, tCCS, tRHW
constexpr double input_command = 7 * 23 + 71 + 101;        // 80h, address, tADL, 10h, tWB
constexpr double wipe = 5 * 23 + 101;                      // 60h, 3 row cycles, D0h, tWB
constexpr double status_command = 23 + 83 + 29 + 97;       // 70h, tWHR, the byte, tRHW
constexpr double lone_read =
    chip_select + read_command + t_r + chip_select + output_command + page_transfer;
constexpr double lone_erase = chip_select + wipe + t_bers + chip_select + status_command;

double duration_of(const std::string& words, std::vector<ScriptedOp> ops) {
  return latencies(prime_delays + words, {{0, std::move(ops)}}).at(0);
}

TEST(OnfiSequence, ReadProgramAndErase) {
  EXPECT_EQ(duration_of("", {{sense}}), lone_read);
  EXPECT_EQ(duration_of("", {{program}}),
            chip_select + input_command + page_transfer + t_prog + chip_select + status_command);
  EXPECT_EQ(duration_of("", {{erase}}), lone_erase);
  EXPECT_EQ(duration_of("onfi.row_cycles=4", {{sense}}), lone_read + 2 * 23);
}

TEST(OnfiSequence, MultiPlane) {
  const std::string on = "flash.multi_plane=true";
  EXPECT_EQ(duration_of(on, {{sense, 0}, {sense, 1, 5}}),
            chip_select + 2 * read_command + dbsy + t_r +
                2 * (chip_select + output_command + page_transfer));
  EXPECT_EQ(duration_of(on, {{program, 0}, {program, 1}}),
            chip_select + 2 * (input_command + page_transfer) + dbsy + t_prog + chip_select +
                status_command);
  EXPECT_EQ(duration_of(on, {{erase, 0}, {erase, 1}}), lone_erase + wipe + dbsy);
  EXPECT_EQ(duration_of(on, {{sense, 0, 0, 0}, {sense, 1, 0, 1}}), 2 * lone_read);
  EXPECT_EQ(duration_of(on, {{sense, 0, 0}, {sense, 0, 1}}), 2 * lone_read);
}

TEST(OnfiSequence, CacheReadAndCacheProgram) {
  // The first output and 3Fh hide behind the second tR, as the second input does behind the first
  // tPROG.
  EXPECT_EQ(
      duration_of("flash.cache_read=true", {{sense, 0, 0, 0}, {sense, 0, 0, 1}}),
      2 * (chip_select + read_command + t_r + 3001) + chip_select + output_command + page_transfer);
  EXPECT_EQ(duration_of("flash.cache_program=true", {{program, 0, 0, 0}, {program, 0, 0, 1}}),
            chip_select + input_command + page_transfer + 12'007 + 2 * t_prog + chip_select +
                status_command);
}

TEST(OnfiSequence, CopyBackMovesOnlyTheSpareArea) {
  EXPECT_EQ(latencies(prime_delays + "bus.spare_ratio=0.125",
                      {{0, {{program}}}, {1000, {{copy_back, 0, 1}}}})
                .at(1),
            chip_select + read_command + t_r + chip_select + output_command + page_transfer / 8 +
                read_command + t_prog + chip_select + status_command);
}

TEST(OnfiSequence, StatusPolling) {
  // The third poll is the first after tR.
  EXPECT_EQ(duration_of("flash.status_polling=20us", {{sense}}),
            lone_read - t_r + 3 * (20'000 + chip_select + status_command));
}

TEST(OnfiSequence, SuspendAndResume) {
  const auto result =
      latencies(prime_delays + "flash.suspend=erase", {{0, {{erase}}}, {1000, {{sense, 0, 1}}}});
  constexpr double command = chip_select + 4 * 23 + 101;  // 61h or D2h, 3 row cycles, tWB
  EXPECT_EQ(result.at(1), command + 20'011 + lone_read);
  EXPECT_EQ(result.at(0), lone_erase + 20'011 + lone_read + command + 5003);
}

TEST(OnfiSequence, ATimingModeGivesTheDelaysAndCapsTheRate) {
  const std::string words =
      "nand.t_read=50us onfi.t_cs=mode onfi.t_wc=mode onfi.t_wb=mode onfi.t_rr=mode "
      "onfi.t_rhw=mode onfi.mode=";
  EXPECT_EQ(latencies(words + "sdr-0", {{0, {{sense}}}}).at(0),
            2 * (70 + 7 * 100) + 200 + 50'000 + 40 + 4096 * 100 + 200);
  EXPECT_EQ(latencies(words + "sdr-5", {{0, {{sense}}}}).at(0),
            2 * (15 + 7 * 20) + 100 + 50'000 + 20 + 4096 * 20 + 100);
  EXPECT_EQ(latencies(words + "nv-ddr2", {{0, {{sense}}}}).at(0),
            2 * (20 + 7 * 25) + 100 + 50'000 + 20 + 4096 / 0.8 + 100);
}

TEST(OnfiSequence, TheModeGivesTadlUnlessItIsSet) {
  const auto program_time = [](const std::string& mode, const std::string& t_adl) {
    return latencies("onfi.mode=" + mode + " onfi.t_adl=" + t_adl, {{0, {{program}}}}).at(0);
  };
  for (const auto& [mode, t_adl] :
       {std::pair{"sdr-0", 400}, {"sdr-5", 400}, {"nv-ddr", 400}, {"nv-lpddr4", 150}})
    EXPECT_NEAR(program_time(mode, "mode") - program_time(mode, "70ns"), t_adl - 70, 1e-6) << mode;
  const std::string write = "tiny onfi.mode=sdr-3 workload.pattern=write workload.requests=1";
  EXPECT_EQ(simulate(write)["latency_us.all.max"],
            simulate(write + " onfi.t_adl=400ns")["latency_us.all.max"]);
}

const std::string plain_times =
    "nand.t_read=50us nand.t_program=600us nand.t_erase=3ms bus.rate=200MT/s nand.t_suspend=20us "
    "nand.t_resume=10us ";

TEST(Suspend, ReadsOvertakeAnEraseWhichStillGetsItsFullTime) {
  const std::vector<ScriptedRequest> load{
      {0, {{erase}}}, {500, {{sense, 0, 1}}}, {510, {{sense, 0, 1}}}, {1500, {{sense, 0, 1}}}};
  constexpr double read = 70'480;
  EXPECT_EQ(latencies(plain_times + "flash.suspend=erase", load),
            (std::vector<double>{3e6 + 3 * read + 2 * 30'000, 20'000 + read, 10'000 + 2 * read,
                                 20'000 + read}));
  EXPECT_EQ(attempt_script(plain_times + "flash.suspend=erase", load)["flash.suspends"], 2);
  const std::vector<double> waiting{3e6, 2.5e6 + read, 2.49e6 + 2 * read, 1.5e6 + 3 * read};
  EXPECT_EQ(latencies(plain_times, load), waiting);
  EXPECT_EQ(latencies(plain_times + "flash.suspend=program", load), waiting);
}

TEST(Suspend, ItsLimitsLetAProgramEndUnderAStreamOfReads) {
  const std::vector<ScriptedOp> reads(50, {sense, 0, 1});
  const auto result = latencies(
      plain_times + "flash.suspend=program flash.max_suspends=3 flash.reads_per_suspend=2",
      {{0, {{program}}}, {100, reads}});
  // Each suspension but the last is followed by the next at once, so only one resume is paid.
  EXPECT_EQ(result.at(0), 620'480 + 3 * (20'000 + 2 * 70'480) + 10'000);
}

TEST(Suspend, AReadEndsARunOfCachePrograms) {
  std::vector<ScriptedOp> pages;
  pages.reserve(8);
  for (std::uint32_t page = 0; page < 8; ++page) pages.push_back({program, 0, 0, page});
  const auto result =
      latencies(plain_times + "flash.suspend=program flash.cache_program=true nand.t_cbsy=12us",
                {{0, pages}, {100, {{sense, 0, 1}}}});
  // The second page is in the cache register by then, and is suspended as soon as it is in the
  // array.
  EXPECT_EQ(result.at(1), (20'480 + 612'000 + 12'000 - 100'000) + 20'000 + 70'480);
}

TEST(Schedulers, ReadsGoFirstUpToTheBoundOnStarvation) {
  const std::vector<ScriptedRequest> load{
      {0, {{erase, 0, 2}}}, {1, {{program}}}, {2, std::vector<ScriptedOp>(10, {sense, 0, 1})}};
  EXPECT_EQ(latencies(plain_times, load).at(1), 2'999'000 + 620'480);
  for (const std::string policy : {"read-first", "out-of-order"}) {
    EXPECT_EQ(
        latencies(plain_times + "flash.max_overtakes=4 flash.scheduler=" + policy, load).at(1),
        2'999'000 + 4 * 70'480 + 620'480);
  }
}

TEST(Schedulers, OutOfOrderFindsPairsThatAreNotNeighbours) {
  const std::vector<ScriptedRequest> load{
      {0, {{program, 0, 0, 0}, {program, 0, 0, 1}, {program, 1, 0, 0}, {program, 1, 0, 1}}}};
  const std::string planes = plain_times + "geometry.planes_per_die=2 flash.multi_plane=true ";
  EXPECT_EQ(latencies(planes, load).at(0), 4 * 620'480);
  EXPECT_EQ(latencies(planes + "flash.scheduler=out-of-order", load).at(0), 2 * 640'960);
  // The page that would pair up must not pass an earlier page of its block.
  EXPECT_EQ(attempt_script(planes + "flash.scheduler=out-of-order",
                           {{0, {{program, 0, 0, 1}, {program, 1, 0, 0}, {program, 1, 0, 1}}}})
                .status,
            0);
}

TEST(Arbiters, EachGrantsInItsOwnOrder) {
  // Die 0 holds the bus from 50 to 70.48 us; meanwhile dies 2, 3 and 1 ask for it, in that order.
  const std::vector<ScriptedRequest> load{{0, {{sense, 0}}},
                                          {1, {{sense, 2, 0, 0, Cause::gc}}},
                                          {2, {{sense, 3}}},
                                          {3, {{sense, 1, 0, 0, Cause::gc}}}};
  const auto turns = [&](const std::string& arbiter) {
    std::vector<double> places =
        latencies(plain_times + "geometry.dies_per_chip=4 bus.arbiter=" + arbiter, load);
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] = (places[i] + load[i].us * 1e3 - 70'480) / 20'480;
    return places;
  };
  EXPECT_EQ(turns("oldest-first"), (std::vector<double>{0, 1, 2, 3}));
  EXPECT_EQ(turns("round-robin"), (std::vector<double>{0, 2, 3, 1}));
  EXPECT_EQ(turns("priority"), (std::vector<double>{0, 2, 1, 3}));
}

TEST(CopyBack, ADieRefusesOneMoreThanItsLimit) {
  const std::vector<ScriptedRequest> load{{0, {{program}}},
                                          {1000, {{copy_back, 0, 1}}},
                                          {2000, {{copy_back, 0, 2}}},
                                          {3000, {{copy_back, 0, 3}}}};
  EXPECT_EQ(attempt_script("nand.copy_back_limit=3", load)["flash.copy_backs"], 3);
  const Result refused = attempt_script("nand.copy_back_limit=2", load);
  EXPECT_EQ(refused.status, 3);
  EXPECT_TRUE(refused.says("more copy-backs in a row")) << refused.err;
}

TEST(BadBlocks, ADieRefusesAMarkedBlockAndKeepsItsGuarantee) {
  std::vector<ScriptedOp> erase_all;
  erase_all.reserve(64);
  for (std::uint32_t block = 0; block < 64; ++block) erase_all.push_back({erase, 0, block});
  EXPECT_TRUE(attempt_script("nand.factory_bad_blocks=0.01", {{0, erase_all}}).says("marked bad"));
  const Result failing = attempt_script("nand.erase_failure_rate=1 nand.grown_bad_blocks=0.1",
                                        {{0, erase_all}, {1e6, erase_all}});
  EXPECT_EQ(failing["flash.erase_failures"], 2 * 7);
  EXPECT_TRUE(failing.says("failure rates do not act"));
}

TEST(Holes, AreCountedInTheDie) {
  const Result result =
      attempt_script("", {{0, {{program, 0, 0, 2}, {program, 0, 0, 7}, {erase}}}});
  EXPECT_EQ(result["flash.holes"], 2 + 4);
  EXPECT_EQ(result["flash.unused_pages_erased"], 62);
}

const std::string one_die_stream =
    "tiny ideal geometry.blocks_per_plane=256 workload.requests=4096 " + plain_times;

double us_per_page(const std::string& words) {
  return 1e6 / simulate(one_die_stream + words)["throughput.iops"];
}

TEST(FlashThroughput, TwoPlanesNearlyDoubleWritesAndProgramTheSamePages) {
  const std::string writes = one_die_stream + "workload.pattern=write geometry.planes_per_die=2 ";
  const Result single = simulate(writes);
  const Result paired = simulate(writes + "flash.multi_plane=true");
  EXPECT_NEAR(1e6 / single["throughput.iops"], 600 + 20.48, 0.01);
  EXPECT_NEAR(1e6 / paired["throughput.iops"], 600.0 / 2 + 20.48, 0.5);
  EXPECT_EQ(single["flash.programs.total"], 4096);
  EXPECT_EQ(paired["flash.programs.total"], 4096);
}

TEST(FlashThroughput, CacheCommandsHideTheShorterOfArrayAndTransfer) {
  EXPECT_NEAR(us_per_page("workload.pattern=read"), 50 + 20.48, 0.01);
  EXPECT_NEAR(us_per_page("workload.pattern=read flash.cache_read=true nand.t_rcbsy=3us"), 50 + 3,
              0.05);
  EXPECT_NEAR(
      us_per_page("workload.pattern=read flash.cache_read=true nand.t_rcbsy=3us bus.rate=50MT/s"),
      81.92 + 3, 0.05);
  EXPECT_NEAR(
      us_per_page(
          "workload.pattern=write flash.cache_program=true nand.t_cbsy=12us bus.rate=50MT/s"),
      600 + 12, 0.05);
}

TEST(FlashThroughput, PageTypesTakeTurns) {
  EXPECT_NEAR(us_per_page("workload.pattern=read nand.t_read=30us,50us,70us,130us"), 70 + 20.48,
              0.01);
  EXPECT_NEAR(us_per_page("workload.pattern=write nand.t_program=400us,1200us"), 800 + 20.48, 0.01);
}

TEST(FlashThroughput, StopsAtTheEccEngines) {
  EXPECT_NEAR(us_per_page("workload.pattern=read ecc.rate=20MB/s ecc.decode_latency=1ms"), 204.8,
              0.5);
  EXPECT_NEAR(us_per_page("workload.pattern=write ecc.rate=4MB/s"), 1024, 0.5);
}

TEST(ReadErrors, RetriesAndLossesFollowTheErrorRate) {
  const std::string reads =
      "tiny ideal ecc.codeword=4KiB workload.requests=20000 ecc.correctable_bits=2 "
      "ecc.max_read_retries=1 nand.retry_gain=0.5 ";
  const auto failing = [](double rate) {  // More than two errors, which are Poisson to within 1e-4.
    const double mean = rate * 4096 * 8;
    return 1 - std::exp(-mean) * (1 + mean + mean * mean / 2);
  };
  const auto expect_rate = [&](const std::string& words, double rate) {
    const Result result = simulate(reads + words);
    const double retried = 20'000 * failing(rate);
    const double lost = retried * failing(rate / 2);
    EXPECT_NEAR(result["ecc.read_retries"], retried, 4 * std::sqrt(retried));
    EXPECT_NEAR(result["ecc.uncorrectable_codewords"], lost, 4 * std::sqrt(lost));
    EXPECT_EQ(result["requests.read_errors"], result["ecc.uncorrectable_codewords"]);
    EXPECT_EQ(result["flash.reads.total"], 20'000 + result["ecc.read_retries"]);
  };
  expect_rate("nand.bit_error_rate=4e-5", 4e-5);
  expect_rate(
      "nand.bit_error_rate=4e-5 nand.endurance=3000 nand.error_growth=9 nand.initial_erases=1500",
      3 * 4e-5);
}

TEST(Energy, IsOperationsTimesTheirEnergyAndPowerTimesTime) {
  const Result result = attempt_script(
      plain_times +
          "energy.read=4.72uJ energy.program=38.04uJ energy.erase=527.68uJ energy.bus_byte=100pJ "
          "energy.die_idle_power=2mW energy.controller_power=0.5W energy.channel_power=0W "
          "energy.dram_byte=0pJ",
      {{0, {{program}, {sense}, {sense}, {erase}}}});
  constexpr double run_us = 620.48 + 2 * 70.48 + 3000;
  EXPECT_NEAR(result["energy_uj.total"],
              2 * 4.72 + 38.04 + 527.68 + 3 * 4096 * 100e-6 + 0.502 * run_us, 1e-6);
}

}  // namespace
}  // namespace ssdtlm::test
