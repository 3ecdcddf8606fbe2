// Each wait is followed to what its holder waits for.

#include <numeric>

#include <gmock/gmock.h>

#include "hw/base/latency/root_history.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// A page crosses the bus in 20.48 us.
const std::string one_die =
    "tiny ideal nand.t_read=50us nand.t_program=200us nand.t_erase=2ms bus.rate=200MT/s ";

void expect_roots(const Row& row, const std::map<std::string, double>& nanoseconds) {
  for (const std::string_view name : root_cause_names) {
    const auto expected = nanoseconds.find(std::string(name));
    EXPECT_NEAR(row.at(fmt::format("root_{}_ns", name)),
                expected == nanoseconds.end() ? 0 : expected->second, 0.01)
        << name;
  }
}

TEST(RootCauses, AWaitForADieThatIsOnTheBusIsOneForTheBus) {
  expect_roots(simulate(one_die, {{0, 'w', 0}, {10, 'r', 8192}}).rows[1],
               {{"bus", 10'480 + 20'480}, {"dies", 200'000 + 50'000}});
}

TEST(RootCauses, AWaitForALockOrASlotOrTheQueueIsWhatItsHolderDoes) {
  // The first read loads a translation page, and the second finds its entry cached.
  const std::map<std::string, double> both{
      {"map", 70'480}, {"dies", 2 * 50'000}, {"bus", 2 * 20'480}};
  for (const char* full : {"controller.command_slots=1", "host.queue_depth=1"}) {
    SCOPED_TRACE(full);
    const Row second =
        simulate(one_die + "ftl.scheme=dftl " + full, {{0, 'r', 0}, {0, 'r', 0}}).rows[1];
    EXPECT_EQ(second.at("stage_host_queue_ns"), 2 * 70'480);
    expect_roots(second, both);
  }
  const Row write = simulate(one_die + "ftl.scheme=dftl", {{0, 'r', 0}, {0, 'w', 0}}).rows[1];
  EXPECT_EQ(write.at("stage_lock_wait_ns"), 2 * 70'480);
  expect_roots(write, {{"map", 70'480}, {"dies", 50'000 + 200'000}, {"bus", 2 * 20'480}});
}

TEST(RootCauses, OnlyWhatALocksHolderDoesDuringTheWaitCounts) {
  expect_roots(simulate(one_die + "ftl.scheme=dftl", {{0, 'r', 0}, {60, 'w', 0}}).rows[1],
               {{"map", 10'480}, {"dies", 50'000 + 200'000}, {"bus", 2 * 20'480}});
}

TEST(RootCauses, AWaitForTheBufferIsWhatWritingItOutTakes) {
  const Row second = simulate(one_die + "buffer.size=4KiB", {{0, 'w', 0}, {0, 'w', 4096}}).rows[1];
  EXPECT_EQ(second.at("stage_buffer_wait_ns"), 220'480);
  expect_roots(second, {{"dies", 200'000}, {"bus", 20'480}});
}

const std::string four_dies =
    "defaults=modern check.protocol=false geometry.channels=2 geometry.chips_per_channel=2 "
    "geometry.blocks_per_plane=64 geometry.pages_per_block=48 ftl.spare_factor=0.2 "
    "workload.requests=2000 ";
const std::string aged_writes =
    "precondition.mode=steady workload.pattern=randwrite workload.requests=5000 ";

// A writer waits only for the end of some program. That program's earlier wait for GC must count.
TEST(RootCauses, BehindTheBufferGcHasAtLeastItsShareOfThePrograms) {
  const Result result = simulate(four_dies + aged_writes + "workload.queue_depth=4");
  EXPECT_EQ(result.json["bottleneck"]["largest_stage"], "buffer_wait");
  EXPECT_GT(result["root_causes_us.all.gc"] / result["latency_us.all.mean"],
            0.9 * result["flash.programs.gc"] / result["flash.programs.total"]);
}

TEST(RootCauses, AFlowWaitsInItsQueueOnlyForItsOwnRequests) {
  const Result result =
      simulate(one_die +
               "geometry.channels=2 host.queue_depth=1 nvme.namespaces=2 "
               "workload.requests=50 workload.arrivals=fixed workload.iops=1000000 bus.rate=20MT/s "
               "nand.t_program=20ms flows.0.name=reader flows.1.name=writer "
               "flows.1.workload.pattern=randwrite "
               "flows.1.workload.requests=1 ftl.superblock_dies=1 ftl.reserved_namespaces=2");
  const nlohmann::json& roots = result.json["flows"][0]["root_causes_us"]["all"];
  EXPECT_NEAR(roots["bus"].get<double>() / roots["dies"].get<double>(), 204.8 / 50, 1e-3);
}

struct Limited {
  std::string root;
  std::string drive;
  std::string cure;  ///< It lifts that limit alone.
};

void PrintTo(const Limited& limited, std::ostream* out) { *out << limited.root; }

class LimitedDrive : public testing::TestWithParam<Limited> {};

TEST_P(LimitedDrive, HasItsLimitAsTheFirstRootCauseBehindAFullQueueToo) {
  const auto& [root, drive, cure] = GetParam();
  const std::string closed = four_dies + drive + " workload.queue_depth=16 ";
  const Result alone = simulate(closed);
  ASSERT_GT(simulate(closed + cure)["throughput.iops"], 2 * alone["throughput.iops"]);
  const Result behind_slots =
      simulate(closed + "workload.queue_depth=512 controller.command_slots=16");
  const Result behind_queue =
      simulate(four_dies + drive +
               " workload.arrivals=poisson workload.iops=5000000 host.queue_depth=32 "
               "controller.command_slots=16");
  for (const Result* result : {&alone, &behind_slots, &behind_queue}) {
    const nlohmann::json& bottleneck = result->json["bottleneck"];
    EXPECT_EQ(bottleneck["largest_stage"] == "host_queue", result != &alone);
    EXPECT_EQ(bottleneck["root_cause"], root);
    EXPECT_EQ(bottleneck["tail_root_cause"], root);
    EXPECT_GT(bottleneck["root_cause_share"], 0.5);
    EXPECT_THAT(result->out, testing::ContainsRegex("\nRoot causes [^\n]*\n  " + root + " "));
  }
}

INSTANTIATE_TEST_SUITE_P(
    By, LimitedDrive,
    testing::Values(Limited{"gc", aged_writes, "precondition.mode=none"},
                    Limited{"map", "ftl.scheme=dftl ftl.map_cache=4KiB", "ftl.scheme=page"},
                    Limited{"bus", "bus.rate=50MT/s", "bus.rate=1200MT/s"},
                    Limited{"cores", "controller.cores=1 controller.frequency=50MHz",
                            "controller.cores=8"},
                    Limited{"link", "pcie.lanes=1 pcie.generation=1", "pcie.lanes=8"},
                    Limited{"dies", "nand.t_read=300us", "nand.t_read=50us"}),
    testing::PrintToStringParamName());

// Whoever has the turn in the map waits for dies that program for the host, yet most dies are idle.
TEST(RootCauses, ADriveLimitedByTheMapNamesItUnderWritesToo) {
  const std::string writes =
      "tiny precondition.mode=full geometry.channels=4 geometry.dies_per_chip=4 "
      "workload.pattern=randwrite workload.queue_depth=64 workload.requests=3000 ";
  const Result result = simulate(writes + "ftl.scheme=dftl ftl.map_cache=16KiB");
  ASSERT_GT(result["map.translation.utilization"], 0.95);
  ASSERT_GT(simulate(writes + "ftl.scheme=page")["throughput.iops"], 2 * result["throughput.iops"]);
  EXPECT_EQ(result.json["bottleneck"]["root_cause"], "map");
  EXPECT_GT(result["bottleneck.root_cause_share"], 0.5);
}

TEST(RootCauses, ReadsAndWritesHaveTailsOfTheirOwn) {
  const Sandbox sandbox;
  const std::string drive = one_die + "nand.t_read=10us";
  const Result mixed = simulate(sandbox, drive, {{0, 'r', 0}, {1000, 'w', 4096}});
  EXPECT_NEAR(mixed["root_causes_us.slowest_1pct_of_reads.dies"], 10, 1e-9);
  EXPECT_NEAR(mixed["root_causes_us.slowest_1pct_of_reads.bus"], 20.48, 1e-9);
  EXPECT_NEAR(mixed["root_causes_us.slowest_1pct_of_writes.dies"], 200, 1e-9);
  EXPECT_EQ(mixed.json["bottleneck"]["read_tail_root_cause"], "bus");
  EXPECT_EQ(mixed.json["bottleneck"]["write_tail_root_cause"], "dies");
  const Result reads = simulate(sandbox, drive, {{0, 'r', 0}});
  EXPECT_TRUE(reads.json["bottleneck"].at("write_tail_root_cause").is_null());
}

// Bursts of writes to a few addresses, on a drive that is idle for most of the run.
TEST(RootCauses, TheBottleneckIsGcAndNotTheLocksThatPassItOn) {
  std::vector<Io> trace;
  for (std::uint64_t write = 0; write < 400; ++write)
    trace.push_back({write < 200 ? 0 : 100e6, 'w', write % 2 * 4096});
  const Result result = simulate(one_die + "precondition.mode=steady", trace);
  EXPECT_EQ(result.json["bottleneck"]["largest_stage"], "lock_wait");
  EXPECT_EQ(result.json["bottleneck"]["kind"], "gc");
  EXPECT_THAT(result.json["bottleneck"]["text"], testing::StartsWith("garbage collection"));
}

TEST(RootCauses, APicosecondTooManyIsCaught) {
  Row row = simulate(one_die, {{0, 'r', 0}}).rows[0];
  row["root_gc_ns"] += 0.001;
  EXPECT_EQ(flaw_in_stages(row), "the root causes miss latency_ns");
}

TEST(RootHistory, FindsAnOldStretchToWithinASixteenthOfItsAge) {
  constexpr std::uint64_t steps = 100'000;
  RootHistory history;
  RootTimes totals{};
  for (std::uint64_t step = 1; step <= steps; ++step) {
    totals.of(step <= steps - 1000 ? RootCause::gc : RootCause::bus) += Time{1};
    history.note(Time{step}, totals);
  }
  for (const std::uint64_t age : {10, 1000, 3000, 90'000}) {
    const auto length = static_cast<double>(age);
    for (const RootMix& mix : {history.growth(Time{steps - age}, Time{steps}),
                               history.steps_since(Time{steps - age + 1})}) {
      EXPECT_NEAR(mix.of(RootCause::bus), std::min(length, 1000.0), length / 16) << age;
      EXPECT_NEAR(std::accumulate(mix.begin(), mix.end(), 0.0), length, length / 16) << age;
    }
  }
}

}  // namespace
}  // namespace ssdtlm::test
