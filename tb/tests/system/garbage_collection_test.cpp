#include <algorithm>
#include <cmath>

#include "firmware/space/gc/victim_policy.hpp"
#include "tb/tests/support/amplification.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

double greedy_amplification(double a, double pages_per_block) {
  const double c = 1 + 1 / (2 * pages_per_block);
  return fifo_amplification(c * a) / c;
}

const std::string one_large_plane =
    "tiny ideal geometry.blocks_per_plane=2048 workload.pattern=randwrite workload.queue_depth=4";

/// Physical over logical pages, without the reserved block and the two open ones.
double usable_ratio(double spare) { return (2048.0 - 3) / (2048 * (1 - spare)); }

TEST(Amplification, TheFormulasGiveThePublishedTable) {
  EXPECT_NEAR(fifo_amplification(1 / 0.9), 5.18, 0.005);
  EXPECT_NEAR(fifo_amplification(1 / 0.8), 2.69, 0.005);
  EXPECT_NEAR(greedy_amplification(1 / 0.9, 64), 4.82, 0.005);
  EXPECT_NEAR(greedy_amplification(1 / 0.8, 64), 2.60, 0.005);
}

class SteadyAmplification : public testing::TestWithParam<double> {};

TEST_P(SteadyAmplification, FollowsTheFormulas) {
  const auto measure = [&](const char* policy) {
    const double measured = simulate(fmt::format(
        "{} precondition.mode=steady workload.requests=200000 ftl.spare_factor={} gc.policy={}",
        one_large_plane, GetParam(), policy))["write_amplification"];
    RecordProperty(policy, fmt::format("{:.3f}", measured));
    return measured;
  };
  const double greedy = measure("greedy");
  const double fifo = measure("fifo");
  EXPECT_NEAR(greedy / greedy_amplification(usable_ratio(GetParam()), 64), 1, 0.05);
  EXPECT_NEAR(fifo / fifo_amplification(usable_ratio(GetParam())), 1, 0.05);
  EXPECT_LT(greedy, fifo);
}

INSTANTIATE_TEST_SUITE_P(Spare, SteadyAmplification, testing::Values(0.1, 0.2));

TEST(Amplification, IsOneInOrderAndRisesAtRandom) {
  const std::string full = one_large_plane + " ftl.spare_factor=0.2 precondition.mode=full";
  const Result sequential = simulate(full + " workload.pattern=write workload.requests=150000");
  const Result at_random = simulate(full + " workload.requests=600000");
  EXPECT_GT(sequential["flash.erases.gc"], 0);
  EXPECT_EQ(sequential["write_amplification"], 1);
  EXPECT_NEAR(at_random["write_amplification"] / greedy_amplification(usable_ratio(0.2), 64), 1,
              0.05);
  EXPECT_LT(at_random["throughput.iops"], sequential["throughput.iops"] / 2);
  EXPECT_EQ(at_random["flash.programs.host"], 600'000);
  EXPECT_EQ(at_random["flash.programs.gc"], at_random["gc.slots_moved"]);
}

TEST(Space, TooLittleSpareIsRefusedAndTheLeastNamedWorks) {
  for (const std::string drive : {"tiny",
                                  "tiny geometry.pages_per_block=6 geometry.channels=3 "
                                  "ftl.mapping_unit=1KiB gc.policy=fifo"}) {
    const Result refused = attempt(drive + " ftl.spare_factor=0");
    ASSERT_EQ(refused.status, 2);
    ASSERT_TRUE(refused.says("ftl.spare_factor"));
    const double least = std::stod(refused.err.substr(refused.err.rfind(' ')));
    EXPECT_EQ(attempt(fmt::format("{} ftl.spare_factor={}", drive, least - 1e-6)).status, 2);

    const std::string tight = fmt::format(
        "{} ftl.spare_factor={} precondition.mode=full workload.pattern=randwrite", drive, least);
    const double pages = simulate(tight + " workload.requests=1")["drive.capacity_bytes"] / 4096;
    EXPECT_GT(
        simulate(fmt::format("{} workload.requests={}", tight, 5 * pages))["flash.erases.total"],
        0);
  }
  EXPECT_TRUE(attempt("tiny geometry.blocks_per_plane=2").says("geometry.blocks_per_plane"));
}

TEST(Space, WritesStallAndResume) {
  constexpr std::uint64_t data_blocks = 60;
  std::vector<Io> trace;
  for (std::uint64_t i = 0; i < 2000; ++i)
    trace.push_back({0, 'w', (i % data_blocks * 64 + i / data_blocks) * 4096});
  const Result result =
      simulate("tiny ftl.spare_factor=0.0625 precondition.mode=full trace.queue_depth=64", trace);
  EXPECT_EQ(result["requests.completed"], 2000);
  EXPECT_GT(result["gc.write_stalls"], 0);
  EXPECT_GT(result["stages_us.all.space_wait"], 0);
}

TEST(Space, AWriteOvertakesTheMoveOfItsPage) {
  // FIFO's first victim holds pages 0 to 63. The writes fill the spare blocks until the collector
  // starts; page 0 is overwritten after it has been copied, and before the map follows the copy.
  std::vector<Io> trace;
  for (std::uint64_t i = 0; i <= 14 * 64; ++i)
    trace.push_back({static_cast<double>(i) * 1000, 'w', (1000 + i) * 4096});
  const double gc_start = trace.back().us;
  trace.insert(trace.end(),
               {{gc_start + 6000, 'w', 0}, {gc_start + 6001, 'r', 0}, {gc_start + 1e6, 'r', 0}});
  const Result result = simulate("tiny precondition.mode=full gc.policy=fifo", trace);
  EXPECT_EQ(result["gc.outdated_copies"], 1);
  EXPECT_EQ(result["check.sectors_checked"], 16);
}

TEST(Space, AShortRunWarnsThatNoBlockWasReclaimed) {
  for (const std::string policy : {"greedy", "fifo"}) {
    const Result result = simulate("gc.policy=" + policy, {{0, 'w', 0}, {100, 'r', 0}});
    EXPECT_TRUE(result.says("say nothing about garbage collection"));
    EXPECT_TRUE(result.says("precondition.mode=steady"));
    EXPECT_EQ(result.json["warnings"].size(), 1);
  }
  EXPECT_TRUE(
      simulate("tiny precondition.mode=steady workload.pattern=randwrite workload.requests=1000")
          .json["warnings"]
          .empty());
}

/// Fails the run unless a scan of the plane agrees with every choice of another policy.
class ScanChecked final : public VictimPolicy {
 public:
  ScanChecked(std::unique_ptr<VictimPolicy> checked, const BlockTable& blocks)
      : checked_(std::move(checked)), blocks_(blocks) {}

  void add(std::uint32_t block) override { checked_->add(block); }
  void invalidated(std::uint32_t block) override { checked_->invalidated(block); }
  void remove(std::uint32_t block) override { checked_->remove(block); }

  std::uint32_t choose(std::uint64_t& examined) override {
    const std::uint32_t victim = checked_->choose(examined);
    for (const BlockInfo& block : blocks_) {
      if (block.state == BlockInfo::State::candidate && block.valid < blocks_[victim].valid)
        throw Fault("an emptier block was passed over");
    }
    return victim;
  }

 private:
  std::unique_ptr<VictimPolicy> checked_;
  const BlockTable& blocks_;
};

TEST(Space, AScanAgreesWithEveryGreedyVictim) {
  for (const std::string policy : {"greedy", "fifo"}) {
    Registry<VictimPolicyFactory>::add(
        {"scanned-" + policy, "", [policy](FirmwareContext& context, const BlockTable& blocks) {
           return std::make_unique<ScanChecked>(
               Registry<VictimPolicyFactory>::find(policy).make(context, blocks), blocks);
         }});
  }
  const std::string load =
      "tiny geometry.planes_per_die=2 precondition.mode=full workload.pattern=randwrite "
      "workload.requests=30000";
  EXPECT_GT(simulate(load + " gc.policy=scanned-greedy")["gc.victims"], 500);
  EXPECT_TRUE(attempt(load + " gc.policy=scanned-fifo").says("an emptier block"));
}

TEST(Preconditioning, EachModeLeavesItsOwnState) {
  const std::vector<Io> trace{{0, 'r', 0}, {1000, 'r', 11 << 20}, {2000, 'w', 0, 1 << 20}};
  EXPECT_EQ(simulate("tiny precondition.mode=none", trace)["requests.unmapped_reads"], 2);
  EXPECT_EQ(simulate("tiny precondition.mode=full precondition.fill=0.5",
                     trace)["requests.unmapped_reads"],
            1);
  for (const std::string mode : {"footprint", "full", "steady"}) {
    const Result result = simulate("tiny precondition.mode=" + mode, trace);
    EXPECT_EQ(result["requests.unmapped_reads"], 0) << mode;
    EXPECT_EQ(result["flash.programs.host"], 256) << mode;
    EXPECT_EQ(result["flash.erases.total"] > 0, mode == "steady") << mode;
    EXPECT_EQ(result.rows[0].at("arrival_ns"), 0) << mode;
    EXPECT_EQ(result.rows[0].at("stage_die_wait_ns"), 0) << mode;
  }
}

}  // namespace
}  // namespace ssdtlm::test
