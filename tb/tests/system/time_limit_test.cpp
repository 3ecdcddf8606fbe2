// Runs near and beyond the end of the simulated clock.

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// A request holds one of the four cores for a million seconds, which is 11.6 days.
const std::string slow_cores =
    "tiny cycles.dispatch=1000000000 controller.frequency=1kHz controller.cores=4 "
    "workload.queue_depth=32 ";
constexpr double dispatch_us = 1e12;
constexpr double limit_us = 213 * 86400e6;

TEST(TimeLimit, ARunThatWouldPassItIsRefused) {
  for (const std::string& words : {
           slow_cores + "workload.requests=200",
           slow_cores + "workload.requests=19 workload.queue_depth=1",
           // One piece of work is longer than the clock.
           std::string("tiny cycles.map_lookup=1000000000 controller.frequency=1kHz "
                       "workload.request_size=128KiB workload.requests=1"),
           // Each phase fits, and their arrivals together do not.
           std::string("tiny workload.arrivals=fixed workload.iops=0.001 workload.requests=8000 "
                       "phases.0.workload.pattern=read phases.1.workload.pattern=read "
                       "phases.2.workload.pattern=read"),
           // Dies wait for the bus all the while, and each MiB takes 1,180 s.
           std::string("tiny geometry.dies_per_chip=2 geometry.page_size=1MiB bus.rate=1kT/s "
                       "workload.request_size=1MiB workload.span=8MiB workload.requests=16000"),
       }) {
    const Result result = attempt(words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_TRUE(result.says("limit of 213 days")) << words << "\n" << result.err;
    EXPECT_TRUE(result.json.is_null()) << words;
  }
}

TEST(TimeLimit, SumsOfTimesCanBeLongerThanTheClock) {
  const Result result = simulate(slow_cores + "workload.requests=40");
  const double run_us = result["simulated_time_us"];
  EXPECT_NEAR(run_us / dispatch_us, 10, 1e-3);
  EXPECT_NEAR(result["cores.utilization"], 1, 1e-3);
  EXPECT_NEAR(result["stages_us.all.firmware"] / dispatch_us, 1, 1e-3);
  EXPECT_GT(result["cores.wait_us"], limit_us);
  EXPECT_NEAR(result["cores.wait_us"] / (40 * result["stages_us.all.core_wait"]), 1, 1e-9);
  EXPECT_NEAR(result["energy_uj.idle"] / run_us, 1.001, 1e-9);
}

TEST(TimeLimit, SoCanTheWaitsForADieAndABus) {
  // Of n reads that come at once, the last waits for n - 1 others, which take 1,048.576 s each.
  const Result result = simulate(
      "tiny ideal geometry.dies_per_chip=2 geometry.page_size=1MiB bus.rate=1kT/s nand.t_read=0us "
      "workload.pattern=read workload.request_size=1MiB workload.span=512MiB "
      "workload.requests=512 workload.queue_depth=512 controller.command_slots=512");
  constexpr double page_us = 1048.576e6;
  EXPECT_NEAR((result["dies.0.wait_us"] + result["dies.1.wait_us"] + result["channels.0.wait_us"]) /
                  page_us,
              511 * 512 / 2.0, 1e-6);
  const auto& worst = result.json["channels"][0]["worst_waits"];
  ASSERT_EQ(worst.size(), 3);
  EXPECT_EQ(worst[2]["window"], "2ms..3ms");
  EXPECT_EQ(worst[2]["wait_us"], 1000);
}

TEST(TimeLimit, ARunMayEndJustBeforeIt) {
  const Result result = simulate(slow_cores + "workload.requests=18 workload.queue_depth=1");
  EXPECT_NEAR(result["simulated_time_us"] / dispatch_us, 18, 1e-3);
  EXPECT_NEAR(result["cores.utilization"], 0.25, 1e-9);
}

TEST(TimeLimit, ThePowerCanFailLateInTheRun) {
  const std::vector<Io> writes{{0, 'w', 0}, {150 * 86400e6, 'w', 4096}};
  const Result result = attempt("tiny power.cut_at_operation=2", writes);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result["power.torn_pages"], 1);
}

}  // namespace
}  // namespace ssdtlm::test
