#include <string>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// The protocol monitors keep a run on the kernel's clock.
TEST(RunningAhead, GivesTheResultsOfTheKernelsClock) {
  for (const char* drive : {"tiny precondition.mode=steady power.cut_after=300ms",
                            "dramless-nvme defaults=modern precondition.mode=steady io-uring",
                            "sata defaults=modern workload.arrivals=bursty workload.iops=3000 "
                            "flash.status_polling=5us"}) {
    const std::string words =
        std::string(drive) + " workload.pattern=randrw workload.requests=1500 --requests-csv ";
    const Result ahead = simulate(words + "check.protocol=false");
    const Result in_step = simulate(words);
    EXPECT_EQ(ahead.rows, in_step.rows) << drive;
    EXPECT_EQ(ahead.json["flash"], in_step.json["flash"]) << drive;
    EXPECT_LT(ahead["simulator.kernel_activations"], 0.7 * in_step["simulator.kernel_activations"]);
  }
}

}  // namespace
}  // namespace ssdtlm::test
