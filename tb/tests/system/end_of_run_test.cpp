// What the drive does after the last command, and what of it counts in write amplification.

#include <vector>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

const std::string short_run =
    "tiny geometry.channels=2 precondition.mode=steady workload.pattern=randwrite "
    "workload.requests=200 ";

TEST(EndOfRun, IdleCollectionAddsNothingToALoadWithoutPauses) {
  for (const char* load :
       {"", "controller.idle_time=1ns", "buffer.size=64KiB",
        "workload.requests=auto workload.duration=50ms",
        "flows.0.workload.requests=20 flows.1.workload.requests=150", "power.cut_after=10s"}) {
    const Result without = simulate(short_run + load);
    const Result with = simulate(short_run + load + " gc.idle_threshold=0.2");
    EXPECT_EQ(with["write_amplification"], without["write_amplification"]) << load;
    EXPECT_EQ(with["simulated_time_us"], without["simulated_time_us"]) << load;
    EXPECT_EQ(with["controller.idle_periods"], 0) << load;
  }
}

TEST(EndOfRun, APauseOfOneFlowOrPhaseIsStillIdleTime) {
  const std::string slow = "workload.arrivals=poisson ";
  for (const std::string list : {"flows", "phases"}) {
    const Result result = simulate(fmt::format(
        "{0}{1}gc.idle_threshold=0.2 {2}.0.workload.requests=1 {2}.1.workload.requests=5 "
        "workload.iops=0.1",
        short_run, slow, list));
    EXPECT_GE(result["controller.idle_periods"], 4) << list;
    EXPECT_GT(result["gc.idle_victims"], 0) << list;
  }
}

TEST(EndOfRun, CollectionDoesNotGoOnToTheStopThreshold) {
  // The last write takes the plane below the start threshold, and one empty victim restores that.
  const Result result = simulate(
      "tiny ideal geometry.pages_per_block=16 precondition.mode=full workload.pattern=write "
      "workload.queue_depth=1 workload.requests=129 gc.threshold=0.125 gc.stop_threshold=0.1875");
  EXPECT_EQ(result["gc.victims"], 1);
}

TEST(EndOfRun, ParkedMapEntriesStayParked) {
  std::vector<Io> load{{0, 'w', 0, 2048}};
  for (std::uint64_t page = 1; page < 40; ++page) load.push_back({1, 'r', page << 20U, 2048});
  const Result result = simulate(
      "tiny ideal geometry.channels=4 geometry.page_size=2KiB geometry.blocks_per_plane=128 "
      "precondition.mode=full "
      "trace.address_policy=error ftl.scheme=s-ftl ftl.map_cache=2KiB ftl.second_chance=false",
      load);
  EXPECT_EQ(result["map.pages.parked"], 1);
  EXPECT_EQ(result["write_amplification"], 1);
}

TEST(EndOfRun, EachByteWrittenThroughABufferCountsOnce) {
  // A new drive programs each page of a sequential write once, whenever that leaves the buffer.
  const std::string load =
      "tiny geometry.channels=4 precondition.mode=none workload.pattern=write "
      "workload.queue_depth=1 workload.requests=2000 ";
  for (const std::string drive : {"buffer.size=1MiB", "buffer.size=1MiB ftl.mapping_unit=1KiB",
                                  "buffer.size=1MiB ftl.scheme=fast", "ftl.scheme=vbp-fast"}) {
    for (const int warm_up : {0, 100, 1900}) {
      const Result result = simulate(fmt::format("{}{} warmup.requests={}", load, drive, warm_up));
      EXPECT_EQ(result["write_amplification"], 1) << drive << ", after " << warm_up;
    }
  }
}

}  // namespace
}  // namespace ssdtlm::test
