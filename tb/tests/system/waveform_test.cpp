// Cases worked out by hand. scripts/tests/ has outside readers open the files.

#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

using Changes = std::vector<Vcd::Change>;

const std::string two_dies =
    "tiny ideal geometry.dies_per_chip=2 nand.t_read=50us bus.rate=200MT/s --vcd=w.vcd";
const std::vector<Io> two_reads{{0, 'r', 0}, {0, 'r', 4096}};
const std::string gc_load =
    "tiny geometry.channels=2 geometry.dies_per_chip=3 precondition.mode=steady "
    "workload.pattern=randrw workload.requests=2000";

TEST(Waveform, ShowsTwoReadsTakingTurnsOnTheBus) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, two_reads);
  const Vcd vcd(sandbox.read("w.vcd"));
  EXPECT_EQ(vcd.signals.at("drive.channel0.chip0.die1.state"),
            (Changes{{0, "reading"}, {50'000'000, "idle"}}));
  EXPECT_EQ(vcd.signals.at("drive.channel0.phase"),
            (Changes{{0, "idle"}, {50'000'000, "data_out"}, {90'960'000, "idle"}}));
  EXPECT_EQ(vcd.signals.at("drive.channel0.owner"),
            (Changes{{0, "z"}, {50'000'000, "0.0"}, {70'480'000, "0.1"}, {90'960'000, "z"}}));
  EXPECT_EQ(vcd.signals.at("drive.channel0.request"),
            (Changes{{0, "z"}, {50'000'000, "0"}, {70'480'000, "1"}, {90'960'000, "z"}}));
  EXPECT_EQ(vcd.signals.at("drive.channel0.waiting"),
            (Changes{{0, "0"}, {50'000'000, "1"}, {70'480'000, "0"}}));
  EXPECT_EQ(
      vcd.signals.at("drive.channel0.chip0.die1.bus"),
      (Changes{
          {0, "idle"}, {50'000'000, "waiting"}, {70'480'000, "holding"}, {90'960'000, "idle"}}));
}

TEST(Waveform, AWindowBeginsWithTheValuesOfItsStart) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies + " --window=60us..80us", two_reads);
  const Vcd vcd(sandbox.read("w.vcd"));
  EXPECT_EQ(vcd.signals.at("drive.channel0.owner"),
            (Changes{{60'000'000, "0.0"}, {70'480'000, "0.1"}}));
  EXPECT_EQ(vcd.end_ps, 80'000'000);
}

TEST(Waveform, AgreesWithTheResultsAndChangesNone) {
  const Sandbox sandbox;
  const Result result =
      simulate(sandbox, gc_load + " --vcd=w.vcd --fst=w.fst --pins --perfetto=w.json");
  EXPECT_EQ(result.comparable(), simulate(gc_load).comparable());
  const Vcd vcd(sandbox.read("w.vcd"));
  const double run_ns = result["simulated_time_us"] * 1e3;
  EXPECT_NEAR(vcd.ns_at("drive.channel1.busy", "1") / run_ns, result["channels.1.utilization"],
              1e-9);
  EXPECT_GT(result["dies.5.erases"], 0);
  EXPECT_EQ(vcd.ns_at("drive.channel1.chip0.die2.state", "erasing"), result["dies.5.erases"] * 5e6);
}

TEST(Waveform, RefusesOptionsThatMakeNoSense) {
  for (const auto& [options, message] : std::map<std::string, std::string>{
           {"--channels=0", "needs --vcd, --fst or --perfetto"},
           {"--window=1ms..", "needs --vcd, --fst or --perfetto"},
           {"--perfetto=w.json --pins", "needs --vcd or --fst"},
           {"--vcd=w --channels=2", "no channel '2'; its last is 1"},
           {"--vcd=w --channels=0-99999999999", "no channel '99999999999'"},
           {"--vcd=w --channels=1-0", "not a list"},
           {"--vcd=w --channels=0,,1", "not a list"},
           {"--vcd=w --channels=one", "not a list"},
           {"--vcd=w --fst=./w", "'w' and './w' name the same file"},
           {"--fst=missing/w.fst", "cannot write 'missing/w.fst'"}}) {
    const Result result = attempt("tiny geometry.channels=2 " + options);
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_TRUE(result.says(message)) << result.err;
  }
}

TEST(Waveform, AWindowAfterTheRunIsEmptyAndSaysSo) {
  const Sandbox sandbox;
  EXPECT_TRUE(simulate(sandbox, two_dies + " --window=1s..2s", two_reads).says("run ended at 91"));
  EXPECT_EQ(Vcd(sandbox.read("w.vcd")).signals.at("drive.channel0.phase"),
            (Changes{{1'000'000'000'000, "idle"}}));
}

TEST(Waveform, ReplacesItsOwnSaveFileButNotTheUsers) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, two_reads);
  simulate(sandbox, two_dies + " --window=60us..", two_reads);
  EXPECT_NE(sandbox.read("w.gtkw").find("[timestart] 60000000\n"), std::string::npos);
  sandbox.write("w.gtkw", "[*]\n[*] GTKWave Analyzer\n");
  simulate(sandbox, two_dies, two_reads);
  EXPECT_EQ(sandbox.read("w.gtkw"), "[*]\n[*] GTKWave Analyzer\n");
}

}  // namespace
}  // namespace ssdtlm::test
