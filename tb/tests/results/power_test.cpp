// The controller's power, beside the formulas of docs/modules/controller.md.

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::string paced_reads =
    "tiny workload.requests=50 workload.arrivals=fixed workload.iops=1000 ";

TEST(ControllerPower, FollowsCoresClockAndCycles) {
  const Result result = simulate(paced_reads +
                                 "controller.cores=3 controller.frequency=2GHz "
                                 "energy.voltage_slope=0.5 energy.core_idle_power=100mW "
                                 "energy.core_cycle=1nJ");
  double cycles = 0;
  for (const auto& step : result.json["cycles"]) cycles += step.get<double>();
  ASSERT_GT(cycles, 50 * 1200);
  EXPECT_NEAR(result["energy_uj.cores"],
              1.5 * 1.5 * (3 * 0.1 * result["simulated_time_us"] + cycles / 1000), 1e-6);
}

TEST(ControllerPower, MoreCoresOrAFasterClockUseMoreForTheSameLoad) {
  const Result usual = simulate(paced_reads);
  for (const char* more : {"controller.cores=8", "controller.frequency=2GHz"}) {
    const Result result = simulate(paced_reads + more);
    EXPECT_GT(result["power_w.controller"], usual["power_w.controller"]) << more;
    EXPECT_GT(result["energy_uj.total"], usual["energy_uj.total"]) << more;
  }
}

TEST(ControllerPower, IsTheSumOfItsPartsOverTheRun) {
  const Result result = simulate(
      paced_reads +
      "geometry.channels=2 controller.frequency=unlimited accelerators.map_lookup.enabled=true "
      "energy.controller_power=0.5W energy.channel_power=100mW energy.accelerator_idle_power=30mW "
      "energy.accelerator_item=1uJ energy.dram_byte=1nJ memory.tables=sram energy.sram_byte=0pJ "
      "energy.read=7uJ energy.bus_byte=0pJ energy.die_idle_power=5mW");
  const double run_us = result["simulated_time_us"];
  // A read is one item, and its data passes the DRAM twice.
  const double controller = 0.5 + 2 * 0.1 + 0.03 + 50 * (1 + 2 * 4.096) / run_us;
  const double flash = 2 * 0.005 + 50 * 7 / run_us;
  EXPECT_NEAR(result["power_w.controller"], controller, 1e-9);
  EXPECT_NEAR(result["power_w.flash"], flash, 1e-9);
  EXPECT_NEAR(result["power_w.total"], controller + flash, 1e-9);
  EXPECT_NEAR(result["energy_uj.total"], (controller + flash) * run_us, 1e-6);
}

}  // namespace
}  // namespace ssdtlm::test
