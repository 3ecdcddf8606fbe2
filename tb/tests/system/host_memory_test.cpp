// The host memory buffer against closed forms.

#include <gmock/gmock.h>

#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// A byte takes 1 ns on the link, and a round trip 1,000 ns besides its bytes.
const std::string lending_host =
    "tiny ideal host.ideal_link=false pcie.lanes=1 pcie.lane_rate=1GB/s memory.tables=host "
    "host.link_latency=400ns host.memory_latency=200ns sram.latency=0ns sram.rate=unlimited ";
/// A request is a header, and its response a header and 32 bytes.
constexpr double lookup_out_ns = 24;
constexpr double lookup_back_ns = 24 + 32;
constexpr double lone_lookup_ns = 1000 + lookup_out_ns + lookup_back_ns;

TEST(HostMemory, ALookupIsOneRoundTrip) {
  const Sandbox sandbox;
  const Result run = simulate(sandbox, lending_host + "--vcd=w.vcd", {Io{}});
  EXPECT_EQ(run.rows[0].at("stage_host_memory_ns"), lone_lookup_ns);
  EXPECT_EQ(run["host.memory.lookups"], 1);
  EXPECT_EQ(run["sram.lookups"], 0);
  EXPECT_EQ(Vcd(sandbox.read("w.vcd")).ns_at("drive.host.memory_busy", "1"), lone_lookup_ns);
  EXPECT_THAT(sandbox.ssdtlm({"explain", "out", "--slowest"}).out, HasSubstr("host memory buffer"));
}

TEST(HostMemory, TheLookupsOfAThreadShareRoundTrips) {
  for (const auto& [at_once, trips] : {std::pair{1, 16}, {5, 4}, {16, 1}}) {
    const Result run = simulate(fmt::format("{}nvme.host_memory_reads={}", lending_host, at_once),
                                {{0, 'r', 0, 16 * 4096}});
    EXPECT_EQ(run.rows[0].at("stage_host_memory_ns"),
              trips * 1000 + 16 * (lookup_out_ns + lookup_back_ns));
  }
}

TEST(HostMemory, ItsPacketsTakeBandwidthAndPassTheQueuedData) {
  const Result run = simulate(lending_host +
                              "geometry.channels=8 nand.t_read=1us workload.request_size=512B "
                              "workload.requests=5000 workload.queue_depth=64");
  constexpr double to_host_ns = 2 * 280 + 40 + lookup_out_ns;  // Data, completion and lookup.
  EXPECT_NEAR(run["throughput.iops"] * to_host_ns / 1e9, 1, 0.01);
  EXPECT_GT(run["stages_us.all.host_memory"] * 1000, lone_lookup_ns + 250);
  EXPECT_LT(run["stages_us.all.host_memory"] * 1000, lone_lookup_ns + 2 * 280);
}

TEST(HostMemory, TheWriteBuffersIndexStaysInSram) {
  const Result run = simulate(lending_host + "buffer.size=64KiB", {{0, 'w'}, {100, 'r'}});
  for (const Row& row : run.rows) EXPECT_EQ(row.at("stage_host_memory_ns"), 0);
  EXPECT_EQ(run["sram.lookups"], 2);
}

TEST(HostMemory, ATranslationPageMovesByDma) {
  // Random writes leave pages of over half their size, so the cache holds one.
  const Result run = simulate(lending_host +
                                  "ftl.scheme=s-ftl ftl.map_cache=4KiB ftl.dirty_area=0 "
                                  "precondition.mode=steady",
                              {{0, 'w', 0}, {100'000, 'r', 4 << 20}, {200'000, 'r', 4 << 20}});
  // The first has come back with one entry changed, which adds at most two heads of 4 bytes.
  const double first_page = run["host.memory.bytes_stored"] - run["map.cache_used_bytes"];
  EXPECT_GT(first_page, 2048);
  EXPECT_NEAR(run["host.memory.bytes_fetched"], first_page, 2 * 4);
  EXPECT_LT(run["host.memory.lookups"], 12);
  EXPECT_EQ(run.rows[2].at("stage_host_memory_ns"), lone_lookup_ns);
}

TEST(HostMemory, AMapCacheTakesWhatTheOtherTablesLeave) {
  for (const std::string scheme : {"dftl", "parallel-dftl", "s-ftl"}) {
    const Result run = simulate(
        lending_host + "nvme.host_memory=10KiB ftl.ram=64KiB ftl.scheme=" + scheme, {Io{}});
    EXPECT_EQ(run["map.ram_bytes"], 10 * 1024) << scheme;
    EXPECT_EQ(run["buffer.size_bytes"], 64 * 1024) << scheme;
  }
}

TEST(HostMemory, WhatCannotWorkIsRefused) {
  for (const auto& [words, reason] :
       {std::pair{"nvme.host_memory=8KiB", "tables need 12KiB, not 8KiB"},
        {"ftl.scheme=dftl ftl.map_cache=64MiB", "nvme.host_memory"},
        {"host.interface=sata", "a SATA drive cannot reach"},
        {"power.hold_up=10ms", "do not keep up the host's memory"}}) {
    const Result refused = attempt(lending_host + words);
    EXPECT_EQ(refused.status, 2) << words;
    EXPECT_THAT(refused.err, HasSubstr(reason));
  }
}

TEST(HostMemory, ASnapshotKnowsThatItHasSizedTheCache) {
  const Sandbox sandbox;
  const std::string drive = small_aged_drive + "ftl.scheme=dftl nvme.host_memory=4KiB ";
  for (const auto& [saved, used] : {std::pair{"host", "sram"}, {"sram", "host"}}) {
    save_drive(sandbox, drive + "memory.tables=" + saved);
    simulate(sandbox, drive + "--snapshot=aged memory.tables=" + saved);
    EXPECT_THAT(attempt(sandbox, drive + "--snapshot=aged memory.tables=" + used).err,
                HasSubstr("memory.tables is"));
  }
}

TEST(HostMemory, ACutLosesNothingDurable) {
  for (const std::string scheme : {"page", "dftl", "parallel-dftl", "s-ftl"}) {
    const Result run = simulate(
        "tiny memory.tables=host nvme.host_memory=16KiB precondition.mode=full buffer.size=32KiB "
        "workload.pattern=randrw workload.requests=600 workload.flush_fraction=0.05 "
        "workload.trim_fraction=0.1 power.cut_after=400ms power.spacing=random power.max_cuts=3 "
        "ftl.scheme=" +
        scheme);
    EXPECT_GT(run["power.sectors_checked"], 0) << scheme;
  }
}

class DramlessPreset : public testing::TestWithParam<std::string> {};

TEST_P(DramlessPreset, RunsASchemeOrSaysWhyNot) {
  const Result run = attempt(
      "dramless-nvme defaults=modern workload.pattern=randrw "
      "workload.span=64MiB workload.requests=200 ftl.scheme=" +
      GetParam());
  if (run.status == 0) {
    EXPECT_GT(run["host.memory.lookups"], 0);
    EXPECT_LE(run["map.ram_bytes"], 64 << 20);
    return;
  }
  EXPECT_THAT(GetParam(), testing::Not(testing::AnyOf("dftl", "parallel-dftl", "s-ftl")));
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("nvme.host_memory"));
}

FOR_EVERY_SCHEME(DramlessPreset);

}  // namespace
}  // namespace ssdtlm::test
