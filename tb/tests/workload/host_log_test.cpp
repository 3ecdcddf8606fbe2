#include "tb/stimulus/host_log/host_log.hpp"

#include <map>
#include <sstream>

#include <gmock/gmock.h>

#include "tb/app/run/simulation.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/amplification.hpp"

namespace ssdtlm::test {
namespace {

/// 24 zones of 32 blocks, of which the load has 16 zones' worth.
const std::string logged_drive =
    "defaults=plain geometry.channels=2 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
    "geometry.planes_per_die=1 geometry.page_size=4KiB geometry.pages_per_block=16 "
    "geometry.blocks_per_plane=48 ftl.superblock_dies=2 ftl.capacity=3MiB buffer.size=128KiB "
    "zns.namespaces=1 host_log.enabled=true host_log.capacity=2MiB precondition.mode=full ";

TEST(HostLog, SequentialWritesNeedNoCopies) {
  const Result result = simulate(logged_drive + "workload.pattern=write workload.requests=2048");
  EXPECT_EQ(result["host_log.bytes_copied"], 0);
  EXPECT_EQ(result["host_log.write_amplification"], 1);
  // It has opened 64 zones, and of the 8 that were empty 3 still are.
  EXPECT_EQ(result["host_log.zones_cleaned"], 64 - 8 + 3);
  EXPECT_EQ(result["host_log.ram_bytes"], 4 * (512 + 768 + 24 + 2));
}

TEST(HostLog, UniformWritesCostWhatGreedyCleaningMust) {
  const Result result = simulate(
      logged_drive + "geometry.blocks_per_plane=160 ftl.capacity=16MiB check.protocol=false " +
      "host_log.capacity=12MiB precondition.mode=steady precondition.passes=2 " +
      "workload.pattern=randwrite workload.requests=10000 workload.queue_depth=8");
  // Desnoyers' correction of FIFO for greedy. Two zones are empty, and two half written.
  const double more = 1 + 1.0 / (2 * 32);
  const double expected = fifo_amplification((128 - 3) / 96.0 * more) / more;
  EXPECT_NEAR(result["host_log.write_amplification"], expected, 0.04 * expected);
  EXPECT_NEAR(result["write_amplification"],
              result["host_log.write_amplification"] * result["host_log.drive_write_amplification"],
              1e-9);
  EXPECT_NEAR(result["write_amplification_parts.host_log"],
              result["host_log.write_amplification"] - 1, 1e-9);
  EXPECT_EQ(result["requests.writes"], 10000);
  EXPECT_GT(result["stages_us.all.space_wait"], 0);
}

TEST(HostLog, APartOfABlockIsReadFirstAndATrimFreesWholeOnes) {
  const Result result = simulate(logged_drive, {{0, 'w', 3584, 5120},
                                                {1000, 't', 16384, 8192 + 512},
                                                {2000, 'r', 16384, 8192},
                                                {3000, 'r', 0, 32768},
                                                {4000, 'f', 0, 0}});
  EXPECT_EQ(result["host_log.partial_block_reads"], 2 + 1);
  EXPECT_EQ(result["host_log.bytes_written"], (3 + 1) * 4096);
  EXPECT_EQ(result["check.sectors_checked"], 16 + 64);
  EXPECT_EQ(result.rows.at(2).at("latency_ns"), 0);
  EXPECT_GT(result.rows.at(4).at("latency_ns"), 0);
}

TEST(HostLog, DrawnLoadsReadBackWhatTheyWrote) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed, "log");
    const auto any = [&](const std::vector<std::string>& words) {
      return words[random.below(words.size())] + " ";
    };
    const std::string words =
        fmt::format("seed={} --requests-csv workload.pattern=randrw workload.requests=400 ", seed) +
        "workload.trim_fraction=0.05 workload.flush_fraction=0.02 workload.fua_fraction=0.1 " +
        "workload.alignment=512B workload.sizes=" + any({"512B-24KiB", "512B-24KiB:20,300KiB:1"}) +
        any({"workload.queue_depth=32", "workload.arrivals=poisson host.queue_depth=4"}) +
        any({"", "workload.distribution=zipf",
             "flows.1.workload.span=320KiB host.submit_time=2us"}) +
        any({"", "host_log.block_size=16KiB", "host_log.block_size=1KiB"}) +
        any({"", "host_log.empty_zones=1", "zns.zone_capacity=96KiB host_log.cleaning_depth=1"}) +
        any({"", "host_log.handles=3 workload.handle_ranges=64KiB,1MiB"});
    const Result result = simulate(logged_drive + words);
    EXPECT_GT(result["host_log.bytes_copied"], 0) << words;
    EXPECT_EQ(result["check.sectors_checked"] * 512, result["requests.bytes_read"]);
    EXPECT_EQ(result["host_log.bytes_accepted"], result["requests.bytes_written"]);
  }
}

/// Damages the log's map after the first request.
class MapDamage final : public CompletionListener {
 public:
  explicit MapDamage(const HostLog& log) : map_(const_cast<LogMap&>(log.map())) {}

  /// The map forgets a block, or names a place for it before the data is there.
  void completed(const Completion& completion) override {
    if (completion.command.id != 0) return;
    if (forgets) return map_.drop(7);
    map_.room(0, 1);
    map_.append(0, 7);
  }

  bool forgets = false;

 private:
  LogMap& map_;
};

TEST(HostLog, AFaultInItsMapIsCaught) {
  for (const bool forgets : {true, false}) {
    const Outcome outcome = Sandbox().in_child([&] {
      Settings settings;
      std::istringstream words(logged_drive + "workload.pattern=read workload.queue_depth=1");
      for (std::string word; words >> word;)
        settings.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
      Simulation simulation(settings);
      MapDamage damage(*simulation.host().log());
      damage.forgets = forgets;
      simulation.listen(damage);
      simulation.run();
      fmt::print(stderr, "{}", simulation.fault().value_or("no fault"));
      return 0;
    });
    EXPECT_THAT(outcome.err, testing::HasSubstr("sector 56 must hold what preconditioning wrote"));
  }
}

TEST(HostLog, ASnapshotGivesTheSameRunAndExplainFollowsARequestThroughIt) {
  const Sandbox sandbox;
  const std::string words = logged_drive + "precondition.mode=steady workload.pattern=randrw " +
                            "workload.requests=300 workload.request_size=6KiB";
  save_drive(sandbox, words);
  const Result restored = simulate(sandbox, words + " --snapshot=aged");
  EXPECT_EQ(simulate(sandbox, words).comparable(), restored.comparable());
  for (const char* op : {"read", "write"}) {
    const Outcome told = sandbox.ssdtlm({"explain", "out", "--slowest", "--op", op});
    EXPECT_EQ(told.status, 0) << told.err;
  }
}

TEST(HostLog, WhatItCannotDoIsRefused) {
  for (const auto& [words, advice] : std::map<std::string, std::string>{
           {"zns.namespaces=0", "zns.namespaces=1"},
           {"host_log.capacity=3MiB", "host_log.capacity=2560KiB"},
           {"host_log.block_size=12KiB", "divide a zone's 128KiB"},
           {"host_log.handles=4 zns.max_open=4", "keeps 5 zones open"},
           {"workload.placement_handle=1", "host_log.handles"},
           {"power.cut_after=1ms", "power cuts"},
           {"precondition.method=computed", "has to be written"}}) {
    const Result result = attempt(logged_drive + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, testing::HasSubstr(advice));
  }
}

TEST(HostLog, AnUnknownHandleOrAZoneCommandNeverReachesIt) {
  const Sandbox sandbox;
  for (const std::string line : {"0,write,0,4096,50", "0,append,0,4096,", "0,reset,0,0,"}) {
    sandbox.write("t.csv", "time_us,op,offset,size,handle\n" + line + "\n");
    const std::string words = logged_drive + "precondition.mode=none trace.file=t.csv";
    EXPECT_TRUE(attempt(sandbox, words).says("t.csv, line 2")) << line;
    EXPECT_TRUE(attempt(sandbox, words + " trace.send_invalid=true").says("stands before it"));
  }
}

}  // namespace
}  // namespace ssdtlm::test
