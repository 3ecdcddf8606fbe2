// Generators on zones and with handles, and the states from which they start.

#include <map>
#include <set>

#include <gmock/gmock.h>

#include "hw/base/random.hpp"
#include "hw/base/util/errors.hpp"
#include "tb/stimulus/workload/generator.hpp"
#include "tb/stimulus/workload/handles.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"

namespace ssdtlm::test {
namespace {

constexpr double zone_bytes = 100 * 1024;
/// Zones of 100KiB, which lie 128KiB apart.
const std::string drive_of_zones =
    "tiny geometry.channels=2 geometry.pages_per_block=16 geometry.blocks_per_plane=32 "
    "ftl.superblock_dies=2 ftl.spare_factor=0.4 buffer.size=128KiB zns.namespaces=1 "
    "zns.zone_capacity=100KiB zns.max_open=4 ";

TEST(ZonedLoad, AWriterFillsEachZoneAndResetsOnlyWhenNoneIsEmpty) {
  // Eight writes of 12KiB and one of 4KiB fill a zone.
  for (const std::string how : {"write", "randwrite", "write workload.zone_append=true"}) {
    const Result result = simulate(drive_of_zones + "workload.span=512KiB workload.requests=90 " +
                                   "workload.request_size=12KiB workload.pattern=" + how);
    EXPECT_EQ(result["requests.bytes_written"], 10 * zone_bytes) << how;
    EXPECT_EQ(result["zones.resets"], 10 - 4);
    EXPECT_EQ(result["zones.at_end.full"], 4);
    EXPECT_EQ(result["requests.refused"], 0);
  }
}

TEST(ZonedLoad, AWriterKeepsAsManyZonesOpenAsItIsTold) {
  const Result result = simulate(
      drive_of_zones + "workload.pattern=write workload.open_zones=3 workload.requests=30");
  EXPECT_EQ(result["zones.at_end.implicitly_opened"], 3);
}

TEST(ZonedLoad, ReadersStayInTheirSpanAndOnData) {
  for (const std::string pattern : {"read", "randread"}) {
    const Result result =
        simulate(drive_of_zones + "--requests-csv workload.offset=256KiB workload.span=128KiB " +
                 "workload.requests=250 workload.pattern=" + pattern);
    std::set<double> offsets;
    for (const Row& row : result.rows) offsets.insert(row.at("offset"));
    EXPECT_EQ(offsets.size(), 25) << pattern;
    EXPECT_EQ(*offsets.begin(), 256 * 1024);
    EXPECT_EQ(*offsets.rbegin(), 256 * 1024 + zone_bytes - 4096);
    EXPECT_EQ(result["zones.at_end.full"], 1);
    EXPECT_EQ(result["requests.unmapped_reads"], 0);
  }
}

TEST(ZonedLoad, ALaterPhaseReadsWhatAnEarlierOneWrote) {
  const Result result =
      simulate(drive_of_zones + "workload.requests=40 phases.0.workload.pattern=write " +
               "phases.1.workload.pattern=randread phases.2.workload.pattern=read "
               "phases.3.workload.pattern=write");
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
  EXPECT_EQ(result["zones.at_end.full"], 3);  // The last phase goes on in the open zone.
  EXPECT_EQ(result["zones.at_end.implicitly_opened"], 1);
}

std::string drawn_flows(Random& random) {
  const auto any = [&](const std::vector<std::string>& words) {
    return words[random.below(words.size())];
  };
  std::string words = "workload.requests=300 zns.read_only_zones=2 precondition.mode=" +
                      any({"none", "footprint", "full precondition.fill=0.7"}) + " " +
                      any({"", "workload.span=640KiB", "host.submit_time=3us"});
  for (const std::string flow : {" flows.0.workload.", " flows.1.workload."}) {
    words += flow + "pattern=" + any({"write", "randwrite", "rw", "randrw"}) + flow +
             "open_zones=" + any({"1", "2"}) + flow + "zone_append=" + any({"true", "false"}) +
             flow + "sizes=" + any({"4KiB", "512B-40KiB", "256KiB"}) + flow +
             any({"queue_depth=1", "queue_depth=16", "arrivals=poisson"}) + flow +
             "flush_fraction=" + any({"0", "0.05"});
  }
  return words + " flows.2.workload.pattern=" + any({"read", "randread"});
}

TEST(ZonedLoad, FlowsThatShareANamespaceAreNeverRefused) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed, "flows");
    const std::string words = drawn_flows(random);
    const Result result = simulate(drive_of_zones + words);
    EXPECT_EQ(result["requests.refused"] + result["zones.closed_by_drive"], 0) << words;
    EXPECT_EQ(result["requests.reads"] + result["requests.writes"] + result["requests.flushes"],
              900);
  }
}

TEST(ZonedLoad, AfterAPowerCutAWriterFindsItsPointersAgain) {
  for (const std::string append : {"false", "true"}) {
    const Result result =
        simulate(drive_of_zones + "workload.pattern=write workload.requests=1000 " +
                 "workload.queue_depth=4 zns.max_open=1 power.cut_at_operation=210 " +
                 "workload.zone_append=" + append);
    EXPECT_EQ(result["power.cuts"], 1);
    EXPECT_GE(result["requests.refused"], 1) << append;
    EXPECT_LE(result["requests.refused"], 4);
  }
}

// Recovery's copies, wear levelling and the journal's checkpoints then share three superblocks.
TEST(ZonedLoad, PowerCutsLoseNothingOnAFullDriveWithoutSpare) {
  const Result result = simulate(
      drive_of_zones + "ftl.spare_factor=0 geometry.blocks_per_plane=10 geometry.channels=4 " +
      "ftl.superblock_dies=4 ftl.parity_stripe=4 zns.zone_capacity=auto wear.static_gap=1 " +
      "precondition.mode=full workload.pattern=randrw workload.open_zones=3 " +
      "workload.sizes=512B-24KiB workload.fua_fraction=0.3 workload.requests=3000 " +
      "power.cut_at_operation=1000 power.spacing=random power.max_cuts=8");
  EXPECT_EQ(result["zones.count"], 10 - 3);
  EXPECT_EQ(result["power.cuts"], 8);
  EXPECT_GT(result["wear.blocks_levelled"], 0);
  EXPECT_GT(result["power.sectors_checked"], 0);
}

TEST(ZonedLoad, OneThatCannotSuitItsNamespaceIsRefusedWithTheWayOut) {
  for (const auto& [words, advice] : std::map<std::string, std::string>{
           {"workload.trim_fraction=0.1", "host_log.enabled=true"},
           {"workload.open_zones=5", "raise zns.max_open"},
           {"workload.open_zones=3 flows.1.name=b", "keep 6 zones open"},
           {"workload.open_zones=3 phases.1.workload.offset=1MiB", "raise zns.max_active"},
           {"workload.span=128KiB flows.1.name=b", "2 zones of a span that has 1"},
           {"workload.open_zones=3 zns.zone_capacity=1MiB", "3 zones of a span that has 2"},
           {"workload.span=64KiB", "a multiple of 128KiB"},
           {"workload.offset=100KiB workload.span=4KiB", "no zone can hold data"},
           {"host.span=200KiB", "the size of a zone"},
           {"workload.placement_handle=1", "host_log.handles"},
           {"zns.namespaces=0 workload.placement_handle=1", "fdp.handles"},
           {"precondition.mode=aged", "precondition.fill"}}) {
    const Result result = attempt(drive_of_zones + "workload.pattern=write " + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, testing::HasSubstr(advice));
  }
}

TEST(ZonedLoad, BothPartsOfAMixedDriveAreFilledAndASnapshotGivesTheSameRun) {
  const std::string mixed =
      drive_of_zones + "geometry.blocks_per_plane=64 nvme.namespaces=2 workload.requests=200 " +
      "flows.0.workload.pattern=randrw flows.1.workload.pattern=randread " +
      "flows.1.workload.span=384KiB ";
  for (const std::string mode :
       {"footprint", "steady", "full precondition.method=writes", "workload"}) {
    const Sandbox sandbox;
    const std::string words = mixed + "precondition.mode=" + mode;
    const Result result = simulate(sandbox, words);
    EXPECT_EQ(result["requests.unmapped_reads"], 0);
    EXPECT_EQ(result["zones.at_end.full"], mode == "footprint" ? 3 : result["zones.count"]);
    save_drive(sandbox, words);
    EXPECT_EQ(simulate(sandbox, words + " --snapshot=aged").comparable(), result.comparable());
    if (mode != "footprint") continue;
    EXPECT_TRUE(attempt(sandbox, words + " --snapshot=aged flows.1.workload.span=512KiB")
                    .says("give the load that it was saved with"));
  }
}

TEST(ZonedLoad, ItsGeneratedTraceIsOneThatTheDriveTakes) {
  const Sandbox sandbox;
  const Outcome made = with_settings(
      sandbox, {"trace", "generate", "zones.csv"},
      drive_of_zones + "workload.pattern=randwrite workload.span=256KiB workload.requests=110");
  ASSERT_EQ(made.status, 0) << made.err;
  const Result result = simulate(sandbox, drive_of_zones + "trace.file=zones.csv");
  EXPECT_EQ(result["requests.refused"], 0);
  EXPECT_EQ(result["zones.resets"], 3);
}

TEST(Handles, ASnapshotThatTheLoadHasAgedNeedsTheSameOnes) {
  const Sandbox sandbox;
  const std::string words = drive_of_zones +
                            "zns.namespaces=0 fdp.handles=2 ftl.spare_factor=0.5 " +
                            "workload.pattern=randwrite workload.requests=50 precondition.mode=";
  for (const std::string mode : {"steady", "workload"}) {
    save_drive(sandbox, words + mode);
    const Result other =
        attempt(sandbox, words + mode + " --snapshot=aged workload.placement_handle=1");
    EXPECT_EQ(other.status, mode == "steady" ? 0 : 2) << other.err;
  }
}

TEST(Handles, AWriteNamesThatOfItsRange) {
  Settings settings;
  settings.set("workload.pattern", "randrw");
  settings.set("workload.requests", "500");
  settings.set("workload.placement_handle", "1");
  settings.set("workload.reclaim_group", "1");
  settings.set("workload.handle_ranges", "16KiB, 32KiB");
  DriveShape drive{.capacity = 65536, .page_size = 4096, .fdp = {.handles = 4, .groups = 2}};
  const auto load = with_handles(make_generator(settings, drive), settings, drive);
  for (Request request; load->next(request);) {
    const auto handle =
        static_cast<std::uint16_t>(1 + std::min<std::uint64_t>(request.sector / 32, 2));
    const PlacementId expected =
        request.op == HostOp::write ? PlacementId{handle, 1} : PlacementId{};
    ASSERT_EQ(request.placement.id, expected);
  }
  for (const FdpLayout lesser :
       {FdpLayout{.handles = 3, .groups = 2}, FdpLayout{.handles = 4, .groups = 1}}) {
    drive.fdp = lesser;
    EXPECT_THROW(with_handles(make_generator(settings, drive), settings, drive), InputError);
  }
}

}  // namespace
}  // namespace ssdtlm::test
