// The SystemVerilog arbiter beside the behavioural round-robin one.

#include <deque>

#include <gmock/gmock.h>

#include "hw/channel/arbiter.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

constexpr Time rtl_period{2000};

const std::string one_busy_channel =
    "tiny geometry.chips_per_channel=4 geometry.dies_per_chip=2 geometry.blocks_per_plane=24 "
    "geometry.pages_per_block=8 ftl.spare_factor=0.4 nand.t_read=20us nand.t_program=100us "
    "nand.t_erase=300us bus.rate=133MT/s ";

class RtlArbiterTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!Registry<ArbiterFactory>::all().contains("rtl")) GTEST_SKIP() << "built without Verilator";
  }
};

/// The rounds, of 5,000 with random requests, in which `rtl` and `other` grant different dies.
int disagreements_with(const std::string& other, std::uint32_t dies) {
  const auto rtl = Registry<ArbiterFactory>::find("rtl").make({});
  const auto behavioural = Registry<ArbiterFactory>::find(other).make({});
  Random random(dies, "requests");
  std::vector<Tenure> tenures(dies);
  int disagreements = 0;
  for (int round = 0; round < 5000; ++round) {
    const Time transfer{random.below(2)};
    const double share = random.fraction();
    std::vector<const Tenure*> waiting;
    while (waiting.empty()) {
      for (std::uint32_t die = 0; die < dies; ++die) {
        if (!random.chance(share + 0.01)) continue;
        tenures[die].die = die;
        tenures[die].transfer_time = transfer;
        waiting.push_back(&tenures[die]);
        std::swap(waiting.back(), waiting[random.below(waiting.size())]);
      }
    }
    disagreements += rtl->choose(waiting) != behavioural->choose(waiting) ? 1 : 0;
  }
  return disagreements;
}

TEST_F(RtlArbiterTest, ChoosesAsTheBehaviouralOneFromAnyRequests) {
  for (const std::uint32_t dies : {2, 3, 33, 64})
    EXPECT_EQ(disagreements_with("round-robin", dies), 0) << dies;
  EXPECT_GT(disagreements_with("oldest-first", 3), 0);
}

/// A drive under random writes and reads, with a log of its bus.
struct WatchedBus : tlm::tlm_analysis_if<Grant> {
  struct Entry {
    std::uint32_t die;
    Time requested;
    Time start;
    Time end;
    bool operator==(const Entry&) const = default;
  };

  explicit WatchedBus(const std::string& words)
      : drive(sc_core::sc_gen_unique_name("drive"), checked_settings(one_busy_channel + words)) {
    drive.hardware().grants.bind(*this);
    host.start([this] {
      Random random(1, "load");
      for (int count = 0; count < 4000; ++count) {
        host.post(sent.emplace_back(
            random.chance(0.6) ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND,
            4096 * random.below(drive.capacity() / 4096), std::string(4096, '\0')));
      }
      host.wait_for_responses();
    });
  }

  void write(const Grant& grant) override {
    const Tenure& tenure = grant.tenure;
    log.push_back({tenure.die, tenure.requested, tenure.start(), tenure.end()});
  }

  /// Grants that did not come at the first edge at which the bus was free and some die waited.
  [[nodiscard]] int off_the_first_edge() const {
    int count = 0;
    Time first_request = Time::max();
    for (std::size_t index = log.size(); index-- > 0;) {
      first_request = std::min(first_request, log[index].requested);
      const Time possible = std::max(first_request, index == 0 ? Time{} : log[index - 1].end);
      const Time start = log[index].start;
      if (start % rtl_period != Time{} || start < possible || start >= possible + rtl_period)
        ++count;
    }
    return count;
  }

  DriveModel drive;
  PlatformHost host{sc_core::sc_gen_unique_name("host"), drive.host};
  std::deque<Transfer> sent;
  std::vector<Entry> log;
};

TEST_F(RtlArbiterTest, GrantsInTheSameOrderAndAtTheFirstEdgeOfItsClock) {
  const WatchedBus rtl("bus.arbiter=rtl");
  const WatchedBus clocked("bus.arbiter=round-robin bus.arbiter_clock=500MHz");
  const WatchedBus unclocked("bus.arbiter=round-robin");
  const WatchedBus other("bus.arbiter=oldest-first bus.arbiter_clock=500MHz");
  sc_core::sc_start();
  RecordProperty("grants", static_cast<int>(rtl.log.size()));
  EXPECT_TRUE(rtl.host.finished());
  EXPECT_GT(rtl.drive.statistics().count("flash.programs.gc"), 0);
  EXPECT_TRUE(rtl.log == clocked.log);
  EXPECT_FALSE(rtl.log == other.log);
  EXPECT_EQ(rtl.off_the_first_edge(), 0);
  EXPECT_GT(unclocked.off_the_first_edge(), 0);
}

TEST_F(RtlArbiterTest, DelaysABurstByLessThanAPeriodForEachGrant) {
  constexpr std::size_t burst = 8;
  constexpr double grants_in_a_burst = 2 * burst;  // A read's command, and its output.
  std::vector<Io> reads;
  for (std::uint64_t count = 0; count < 50 * burst; ++count) {
    const std::uint64_t burst_number = count / burst;
    reads.push_back({.us = 1000.0 * static_cast<double>(burst_number), .offset = 4096 * count});
  }
  const Result rtl = simulate(one_busy_channel + "bus.arbiter=rtl", reads);
  const Result behavioural = simulate(one_busy_channel + "bus.arbiter=round-robin", reads);
  double most = 0;
  for (std::size_t row = 0; row < reads.size(); ++row) {
    const double later = rtl.rows[row].at("latency_ns") - behavioural.rows[row].at("latency_ns");
    EXPECT_GE(later, 0);
    most = std::max(most, later);
  }
  RecordProperty("most_ps", static_cast<int>(1000 * most));
  EXPECT_GT(behavioural["stages_us.all.bus_wait"], 30);
  EXPECT_GT(most, 0);
  EXPECT_LT(most, grants_in_a_burst * to_ns(rtl_period));
}

TEST_F(RtlArbiterTest, MatchesAnUnclockedArbiterWhereAllTimesFallOnItsEdges) {
  const std::string words = one_busy_channel +
                            "ideal bus.rate=100MT/s precondition.mode=steady --requests-csv "
                            "workload.pattern=randrw workload.requests=2000 bus.arbiter=";
  const Result rtl = simulate(words + "rtl");
  ASSERT_EQ(rtl.rows.size(), 2000);
  EXPECT_TRUE(rtl.rows == simulate(words + "round-robin").rows);
  EXPECT_FALSE(rtl.rows == simulate(words + "oldest-first").rows);
}

TEST_F(RtlArbiterTest, RefusesMoreDiesThanItHasRequestLines) {
  const Result result = attempt("tiny geometry.chips_per_channel=65 bus.arbiter=rtl");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, testing::HasSubstr("at most 64 dies"));
}

}  // namespace
}  // namespace ssdtlm::test
