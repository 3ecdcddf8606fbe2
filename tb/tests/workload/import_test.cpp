// Loads that come from fio, and the generator's own output as a trace.

#include <cmath>
#include <cstdlib>
#include <set>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

TEST(TraceGenerate, WritesTheRequestsThatARunMakes) {
  const Sandbox sandbox;
  sandbox.write("load.json", R"({
    "workload": {"pattern": "randrw", "sizes": "512B-8KiB", "arrivals": "poisson", "iops": 500,
                 "requests": 200, "trim_fraction": 0.1, "flush_fraction": 0.1},
    "flows": [{}, {"workload.distribution": "zipf"}]})");
  const Outcome made =
      sandbox.ssdtlm({"trace", "generate", "t.csv", "-c", "tiny", "-c", "load.json"});
  ASSERT_EQ(made.status, 0) << made.err;
  const Result direct = simulate(sandbox, "tiny load.json --requests-csv");
  const Result replayed =
      simulate(sandbox, "tiny --trace=t.csv trace.address_policy=error --requests-csv");
  ASSERT_EQ(replayed.rows.size(), 400);
  for (std::size_t i = 0; i < 400; ++i) {
    for (const char* column : {"offset", "size", "arrival_ns"}) {
      ASSERT_NEAR(replayed.rows[i].at(column), direct.rows[i].at(column), 1) << i << column;
    }
  }
  EXPECT_EQ(replayed.json["requests"]["trims"], direct.json["requests"]["trims"]);
}

TEST(TraceGenerate, SaysThatAClosedLoopHasNoTimes) {
  const Outcome made = Sandbox().ssdtlm({"trace", "generate", "-", "--to", "five-column", "--set",
                                         "workload.pattern=write", "--set", "workload.requests=2"});
  EXPECT_EQ(made.out, "0 0 0 8 0\n100000 0 8 8 0\n");
  EXPECT_THAT(made.err, HasSubstr("trace.queue_depth=32"));
}

}  // namespace
}  // namespace ssdtlm::test
