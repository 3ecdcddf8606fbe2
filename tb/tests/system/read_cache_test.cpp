// Read-ahead against closed forms, and in races with everything that changes data.

#include <algorithm>

#include <gmock/gmock.h>

#include "hw/base/random.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// A page takes 100 us, on any of 8 dies.
const std::string cached_dies =
    "tiny ideal geometry.channels=8 nand.t_read=79.52us bus.rate=200MT/s read_cache.size=256KiB "
    "precondition.mode=full precondition.fill=0.25 workload.span=16MiB workload.queue_depth=1 ";
const std::string one_stream = cached_dies + "workload.pattern=read workload.requests=2000 ";

std::vector<Io> adjacent_reads(int count, double every_us) {
  std::vector<Io> trace(count);
  for (int i = 0; i < count; ++i) trace[i] = {i * every_us, 'r', 4096ULL * i};
  return trace;
}

TEST(ReadCache, OneReadAtATimeKeepsAllDiesBusy) {
  EXPECT_NEAR(simulate(one_stream + "read_cache.size=0B")["throughput.iops"], 10'000, 1);
  const Result run = simulate(one_stream);
  EXPECT_NEAR(run["throughput.iops"] / 80'000, 1, 0.04);
  EXPECT_EQ(run["flash.reads.host"], 3);
  EXPECT_EQ(run["read_cache.hits"], 2000 - 3);
  EXPECT_EQ(run["flash.reads.read_ahead"], run["read_cache.units_read_ahead"]);
  EXPECT_LE(run["flash.reads.total"], 2000 + 32);  // A stream's window is half of the cache.
}

TEST(ReadCache, AHitCostsOnlyTheLink) {
  const Result run =
      simulate(one_stream + "host.ideal_link=false pcie.lanes=1 pcie.lane_rate=100MB/s");
  // Doorbell, command, data and completion at 10 ns a byte, and four flights.
  constexpr double link_us = (28 + 88 + 16 * 280 + 40) * 0.01 + 4 * 0.4;
  EXPECT_NEAR(run["latency_us.all.min"], link_us, 1e-6);
  EXPECT_NEAR(run["latency_us.all.mean"] / link_us, 1, 0.01);
}

TEST(ReadCache, AReadThatIsTooEarlyWaitsInTheStagesOfTheReadAhead) {
  const Sandbox sandbox;
  std::vector<Io> trace = adjacent_reads(5, 1000);
  trace[3].us = 2030;  // The third read has begun to read its page at 2,000 us.
  const Result run = simulate(sandbox, cached_dies + "--vcd=w.vcd", trace);
  EXPECT_EQ(run.rows[3].at("latency_ns"), 70'000);
  EXPECT_EQ(run.rows[3].at("stage_transfer_ns"), 20'480);
  EXPECT_EQ(run.rows[3].at("stage_array_ns"), 70'000 - 20'480);
  EXPECT_EQ(run.rows[4].at("latency_ns"), 0);
  EXPECT_EQ(run["read_cache.waits"], 1);
  EXPECT_EQ(Vcd(sandbox.read("w.vcd")).signals.at("drive.firmware.read_cache.streams").back(),
            (Vcd::Change{2'000'000'000, "1"}));
  EXPECT_THAT(sandbox.ssdtlm({"explain", "out", "--request", "3"}).out,
              HasSubstr("reading ahead from unit 3"));
}

TEST(ReadCache, TheLastCommandSetsOffNoReadAhead) {
  EXPECT_EQ(simulate(cached_dies, adjacent_reads(3, 1000))["flash.reads.read_ahead"], 0);
  EXPECT_EQ(simulate(cached_dies, adjacent_reads(4, 1000))["flash.reads.read_ahead"], 1);
}

TEST(ReadCache, FollowsSeveralStreamsAmongRandomReads) {
  std::string flows = cached_dies + "workload.requests=500 flows.0.workload.queue_depth=4 ";
  for (int flow = 1; flow <= 3; ++flow) {
    flows += fmt::format(
        "flows.{0}.workload.pattern=read flows.{0}.workload.span=4MiB "
        "flows.{0}.workload.offset={1}MiB ",
        flow, 4 * flow);
  }
  const Result run = simulate(flows);
  EXPECT_EQ(run["read_cache.streams"], 3);
  EXPECT_GT(run["read_cache.hits"], 0.97 * 3 * 500);
}

TEST(ReadCache, RandomReadsNeitherPayNorGain) {
  const std::string random = cached_dies + "controller.frequency=100MHz workload.requests=3000 ";
  EXPECT_EQ(simulate(random).json["latency_us"],
            simulate(random + "read_cache.size=0B").json["latency_us"]);
  // Even where it could hold all 1,024 pages, a read hits only if it lands where a stream goes on.
  const Result narrow = simulate(random + "workload.span=4MiB read_cache.size=4MiB");
  EXPECT_LT(narrow["read_cache.hits"], 3000 * 8 / 1024);
}

TEST(ReadCache, RunsThatEndTooEarlyMakeItCautious) {
  std::vector<Io> trace;
  for (std::uint64_t read = 0; read < 3000; ++read)
    trace.push_back({200.0 * static_cast<double>(read), 'r', (read / 3 * 5 + read % 3) * 4096});
  // Each run of three would waste one page.
  EXPECT_LT(simulate(cached_dies, trace)["flash.reads.read_ahead"], 1000 / 20);
}

TEST(ReadCache, WhatEccCannotCorrectStaysAnError) {
  const Result run =
      simulate(one_stream + "workload.requests=100 nand.bit_error_rate=0.1 ecc.max_read_retries=0");
  EXPECT_EQ(run["read_cache.hits"], 97);
  EXPECT_EQ(run["requests.read_errors"], 100);
}

TEST(ReadCache, ItsDefaultYields) {
  const auto size_of = [](const std::string& words) {
    const Result run = simulate("defaults=modern workload.requests=1 " + words);
    return run.json.contains("read_cache") ? run["read_cache.size_bytes"] : 0;
  };
  EXPECT_EQ(size_of("flash.one_shot=off"), 2 * 128 * 16'384);
  EXPECT_EQ(size_of("memory.buffers=sram"), 1 << 20);
  for (const char* words : {"defaults=plain", "ideal", "tiny defaults=modern", "ftl.ram=1GiB"})
    EXPECT_EQ(size_of(words), 0) << words;
  EXPECT_THAT(attempt("tiny ftl.ram=64KiB read_cache.size=64KiB").err, HasSubstr("ftl.ram"));
  EXPECT_THAT(attempt("tiny read_cache.size=4KiB").err, HasSubstr("cannot hold two pages"));
}

/// A stream of odd sizes, with writes and trims just ahead of it.
std::vector<Io> raced_stream() {
  Random random(1, "raced stream");
  std::vector<Io> trace;
  double us = 0;
  for (std::uint64_t offset = 0; offset < 2U << 20U;) {
    us += static_cast<double>(random.below(10) == 0 ? 8000 : random.below(100));
    const std::uint64_t bytes = 512 * (1 + random.below(12));
    if (random.below(4) == 0) {
      trace.push_back({us, "wwutf"[random.below(5)], offset + 512 * random.below(64), 2 * bytes});
    } else {
      trace.push_back({us, 'r', offset, bytes});
      offset += bytes;
    }
  }
  return trace;
}

const std::string raced_drive =
    "tiny geometry.channels=2 geometry.dies_per_chip=2 geometry.pages_per_block=16 "
    "nand.t_program=100us nand.t_erase=200us precondition.mode=full read_cache.size=128KiB ";

class RacedReadAhead : public testing::TestWithParam<std::string> {};

TEST_P(RacedReadAhead, GivesNoStaleData) {
  for (const std::string buffer : {"0B", "32KiB"}) {
    const Result run =
        simulate(fmt::format("{}ftl.scheme={} buffer.size={}", raced_drive, GetParam(), buffer),
                 raced_stream());
    EXPECT_GT(run["read_cache.hits"], 50) << buffer;
    EXPECT_GT(run["read_cache.invalidated"], 5) << buffer;
    EXPECT_GT(run["flash.reads.read_ahead"], 50) << buffer;
  }
}

FOR_EVERY_SCHEME(RacedReadAhead);

TEST(ReadCache, APowerCutEmptiesIt) {
  for (const std::string scheme : {"page", "parallel-dftl", "s-ftl", "across"}) {
    const Result run =
        simulate(raced_drive +
                     "buffer.size=32KiB power.cut_after=120ms "
                     "power.spacing=random power.max_cuts=8 nand.t_read=10us ftl.scheme=" +
                     scheme,
                 raced_stream());
    EXPECT_EQ(run["power.cuts"], 8) << scheme;
    EXPECT_GT(run["read_cache.streams"], 2) << scheme;
  }
}

}  // namespace
}  // namespace ssdtlm::test
