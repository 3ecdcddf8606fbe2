#include <cmath>
#include <string>

#include "tb/tests/snapshot/snapshot_support.hpp"

namespace ssdtlm::test {
namespace {

const std::string settling_drive =
    "tiny ideal geometry.blocks_per_plane=128 geometry.pages_per_block=16 ftl.spare_factor=0.3 ";
const std::string settling_writes = settling_drive + "workload.pattern=randwrite ";

nlohmann::json verdict_on(const std::string& words) {
  return simulate(words).json["steady_state"]["settled"];
}

TEST(RunLength, ALoadWithoutOneLeavesTheBuffersFillingOutAndEndsOnceSettled) {
  const Result run = simulate(settling_writes + "precondition.mode=steady buffer.size=256KiB");
  EXPECT_EQ(run.json["steady_state"]["settled"], true);
  EXPECT_EQ(run.json["steady_state"]["open_ended"], true);
  EXPECT_GT(run["warmup.requests"], 64);
  EXPECT_LT(run["requests.completed"], 110'000);
  EXPECT_LT(run["steady_state.ci95.iops"], 0.02 * run["throughput.iops"]);
  EXPECT_NE(run.out.find("Steady state  settled; with 95% confidence"), std::string::npos);
}

TEST(RunLength, OneThatCannotSettleEndsAtItsLimitAndSaysSo) {
  const Result run =
      simulate(settling_writes +
               "precondition.mode=steady buffer.size=16MiB steady_state.max_requests=3000");
  EXPECT_EQ(run["warmup.requests"] + run["requests.completed"], 3000);
  EXPECT_EQ(run.json["steady_state"]["settled"], false);
  EXPECT_TRUE(run.says("had not settled when the run reached its limit"));
}

TEST(RunLength, AGivenOneIsKept) {
  const Result run = simulate(settling_writes + "precondition.mode=steady workload.requests=20000");
  EXPECT_EQ(run["requests.completed"], 20'000);
  EXPECT_EQ(run.json["steady_state"]["open_ended"], false);
  EXPECT_EQ(run.json["steady_state"]["settled"], true);
}

TEST(Settling, SeesTheCliffOfADriveThatWasNotAged) {
  EXPECT_EQ(verdict_on(settling_writes + "precondition.mode=full workload.requests=2000"), false);
}

TEST(RunLength, IsFixedIfAnEventIsSetForSomeMoment) {
  const Result run =
      simulate("tiny precondition.mode=steady power.cut_after=10ms check.protocol=false");
  EXPECT_EQ(run["warmup.requests"], 0);
  EXPECT_EQ(run["power.cuts"], 1);
}

TEST(Settling, IsNotClaimedForALoadThatHasOnlyBegunToChangeTheDrive) {
  const Result run = simulate(settling_drive +
                              "geometry.blocks_per_plane=20000 precondition.mode=steady "
                              "workload.pattern=write workload.requests=10000");
  EXPECT_EQ(run.json["steady_state"]["settled"], false);
  EXPECT_TRUE(run.says("set precondition.mode=workload"));
}

TEST(Settling, OneFastBatchDoesNotBlowUpTheInterval) {
  // The first tenth goes into the buffer at once. Of ten times, one is then 0 and the others 1.
  const Result run = simulate(settling_writes +
                              "geometry.blocks_per_plane=4000 precondition.mode=steady "
                              "buffer.size=4000KiB workload.requests=10000");
  EXPECT_NEAR(run["steady_state.ci95.iops"] / run["throughput.iops"], 2.262 * 0.1 / 0.9, 0.04);
}

TEST(Settling, HasNoVerdictWhereItCannotMatter) {
  EXPECT_TRUE(verdict_on(settling_drive + "workload.requests=500").is_null());
  EXPECT_TRUE(simulate(settling_drive + "precondition.mode=steady", {Io{}})
                  .json["steady_state"]["settled"]
                  .is_null());
}

TEST(Settling, ItsIntervalCoversTheRateOfPoissonArrivals) {
  // The rate of n arrivals has a standard deviation of one part in the root of n.
  constexpr int runs = 20;
  int covered = 0;
  double width = 0;
  for (int seed = 1; seed <= runs; ++seed) {
    const Result run = simulate(
        fmt::format("{}workload.arrivals=poisson workload.iops=100 workload.requests=2500 seed={}",
                    settling_drive, seed));
    covered += std::abs(run["throughput.iops"] - 100) <= run["steady_state.ci95.iops"] ? 1 : 0;
    width += run["steady_state.ci95.iops"] / runs;
  }
  EXPECT_GE(covered, 17);
  EXPECT_NEAR(width, 2.262 * 100 / 50, 0.7);
}

const std::string hot_and_cold = settling_writes +
                                 "workload.distribution=hot-cold workload.hot_share=0.9 "
                                 "workload.hot_space=0.1 gc.policy=cost-benefit ";

TEST(AgeingByTheLoad, LeadsWhereALongRunOfItDoes) {
  const std::string words =
      hot_and_cold + "geometry.blocks_per_plane=1024 ftl.spare_factor=0.15 workload.queue_depth=1 ";
  const auto amplification = [&](const char* more) {
    return simulate(words + more)["write_amplification"];
  };
  const double at_last =
      amplification("precondition.mode=steady warmup.requests=40000 workload.requests=60000");
  EXPECT_NEAR(amplification("precondition.mode=workload workload.requests=6000") / at_last, 1,
              0.04);
  EXPECT_GT(amplification("precondition.mode=steady workload.requests=6000") / at_last, 1.1);
}

TEST(AgeingByTheLoad, RepeatsATraceAndThenPlaysItFromItsStart) {
  std::vector<Io> sweep;
  for (std::uint64_t page = 0; page < 1400; ++page)
    sweep.push_back({1e3 * static_cast<double>(page), 'w', page * 4096});
  const std::string words = settling_drive + "trace.address_policy=error precondition.mode=";
  const Result run = simulate(words + "workload", sweep);
  EXPECT_EQ(run.rows.front().at("offset"), 0);
  EXPECT_EQ(run["write_amplification"], 1) << "writes in order leave whole blocks stale";
  EXPECT_GT(simulate(words + "steady", sweep)["write_amplification"], 1.3);
}

TEST(AgeingByTheLoad, EndsForALoadThatNeverWritesOrThatTheBufferHolds) {
  const std::string words = settling_drive + "precondition.mode=workload workload.requests=100 ";
  EXPECT_EQ(simulate(words + "workload.pattern=randread")["requests.reads"], 100);
  EXPECT_EQ(
      simulate(words +
               "workload.pattern=write workload.span=4KiB buffer.size=64KiB")["requests.writes"],
      100);
}

TEST(AgeingByTheLoad, ItsSnapshotIsRefusedForAnotherLoad) {
  const Sandbox sandbox;
  const std::string words = hot_and_cold + "precondition.mode=workload workload.requests=500 ";
  save_drive(sandbox, words);
  EXPECT_TRUE(attempt(sandbox, words + "workload.hot_share=0.5 --snapshot=aged")
                  .says("give the load that it was saved with"));
}

}  // namespace
}  // namespace ssdtlm::test
