// Real capacities: nothing overflows, memory follows the footprint, and what cannot fit says so.

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include <gmock/gmock.h>

#include "hw/base/util/text.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/app/run/memory_estimate.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;

class PagesOfKib : public testing::TestWithParam<std::uint64_t> {};

TEST_P(PagesOfKib, TheLastSectorOfFourTerabytesIsItsOwn) {
  // 512 planes of 1024 blocks of 10 MiB are 5 TiB, and a fifth of that is spare.
  constexpr std::uint64_t capacity = 4ULL << 40U;
  const std::string drive = fmt::format(
      "enterprise-4tb geometry.page_size={0}KiB ftl.mapping_unit={0}KiB "
      "geometry.pages_per_block={1} geometry.blocks_per_plane=1024 ftl.spare_factor=0.2 "
      "buffer.size=0B trace.address_policy=error ",
      GetParam(), 10240 / GetParam());
  // The last sector, and those that it would be in 32 bits of sectors or of bytes.
  std::vector<Io> trace;
  for (const char op : {'w', 'r'}) {
    for (const std::uint64_t end : {capacity, capacity / 2, std::uint64_t{1} << 32U})
      trace.push_back({1e4 * static_cast<double>(trace.size()), op, end - 512, 512});
  }
  for (const char* scheme : {"page", "dftl"}) {
    const Result result = simulate(drive + "ftl.scheme=" + scheme, trace);
    EXPECT_EQ(result["drive.capacity_bytes"], capacity);
    EXPECT_EQ(result["check.sectors_checked"], 3);
    EXPECT_EQ(result.rows[0].at("offset"), capacity - 512);
  }
  EXPECT_EQ(attempt(drive, {{0, 'r', capacity, 512}}).status, 2);
}

INSTANTIATE_TEST_SUITE_P(Scale, PagesOfKib, testing::Values(2, 4, 8, 16, 32));

class MemoryUse : public testing::Test, public Sandbox {
 protected:
  /// On the 4 TB drive, with so much more address space than the test has now. It prints its peak.
  [[nodiscard]] Outcome run_within(std::uint64_t room, const std::string& settings) const {
    std::vector<std::string> words{"run", "-c", "enterprise-4tb", "--out", "out"};
    for (const std::string_view setting : split(settings, ' '))
      words.push_back("--set=" + std::string(setting));
    return in_child([&] {
      std::uint64_t pages = 0;
      std::ifstream("/proc/self/statm") >> pages;
      const rlim_t bytes = pages * static_cast<std::uint64_t>(getpagesize()) + room;
      const rlimit limit{.rlim_cur = bytes, .rlim_max = bytes};
      setrlimit(RLIMIT_AS, &limit);
      const int status = run_command_line(words);
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      std::ofstream(path("peak_kib")) << usage.ru_maxrss;
      return status;
    });
  }

  [[nodiscard]] double peak_mib(const std::string& settings) const {
    const Outcome outcome = run_within(4096 * mebibyte, settings);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return std::stod(read("peak_kib")) / 1024;
  }
};

TEST_F(MemoryUse, IsFlatInTheLengthOfARunThatOverwrites) {
  // The longer run programs 1.4 million more units, which would be 33 MiB if they were kept.
  const std::string load =
      "buffer.size=0B geometry.channels=1 geometry.blocks_per_plane=4096 "
      "geometry.pages_per_block=64 workload.span=16MiB workload.pattern=randwrite "
      "workload.request_size=64KiB workload.requests=";
  EXPECT_LT(peak_mib(load + "100000"), peak_mib(load + "10000") + 4);
}

TEST_F(MemoryUse, DoesNotKeepOutdatedTranslationPages) {
  // No translation block fills. Each further write makes a new version of one of the map's sectors,
  // which would be 44 MiB if they were kept, as they are where they serve a stripe.
  const std::string load =
      "buffer.size=0B ftl.parity_stripe=off ftl.scheme=dftl ftl.map_cache=1KiB "
      "workload.span=256MiB "
      "workload.pattern=randwrite workload.request_size=4KiB workload.requests=";
  EXPECT_LT(peak_mib(load + "100000"), peak_mib(load + "10000") + 44);
}

TEST_F(MemoryUse, ADriveThatCannotBeFilledIsRefusedWithAnEstimate) {
  const Outcome outcome =
      run_within(512 * mebibyte, "precondition.mode=full precondition.method=writes");
  EXPECT_EQ(outcome.status, 2);
  // 81% of 512 x 768 x 768 pages, of 4 units each.
  EXPECT_THAT(outcome.err, testing::ContainsRegex(
                               "the 978447236 mapping units that it writes need [0-9.]+ GiB"));
}

TEST_F(MemoryUse, ARunThatOutgrowsItEndsWithAnEstimate) {
  const Outcome outcome =
      run_within(192 * mebibyte,
                 "precondition.mode=none workload.pattern=randwrite workload.request_size=128KiB "
                 "workload.requests=10000000");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("out of memory at [0-9.]+ MiB, after [0-9]+ of "
                                                  "10000000 requests; .* all need [0-9.]+ GiB"));
}

TEST(MemoryWatch, ObjectsOnlyToItsOwnGrowthAndExtendsIt) {
  MemoryWatch watch({.used = 100 * mebibyte, .left = 900 * mebibyte});
  EXPECT_FALSE(watch.runs_out({.used = 600 * mebibyte, .left = 400 * mebibyte}));
  EXPECT_FALSE(watch.runs_out({.used = 600 * mebibyte, .left = mebibyte}));
  EXPECT_TRUE(watch.runs_out({.used = 612 * mebibyte, .left = mebibyte}));
  // 512 MiB for a quarter of the requests, and 100 MiB before.
  EXPECT_THAT(watch.estimate({.used = 612 * mebibyte}, 250, 1000), testing::HasSubstr("2.10 GiB"));
}

TEST(ProcessMemory, WhatIsLeftIsTheLeastThatAnyLimitAllows) {
  const Sandbox root;
  const auto put = [&](const std::string& name, const std::string& content) {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, content);
    return ProcessMemory::now(root.path("")).left;
  };
  put("proc/self/status", "Name:\tssdtlm\nVmRSS:\t    1024 kB\n");
  EXPECT_EQ(put("proc/meminfo", "MemAvailable: 8192 kB\nSwapFree: 1024 kB\n"), 9 * mebibyte);
  put("proc/self/cgroup", "4:memory:/batch\n3:cpu:/other\n0::/job/step\n");
  EXPECT_EQ(put("sys/fs/cgroup/job/step/memory.max", "max\n"), 9 * mebibyte);
  EXPECT_EQ(put("sys/fs/cgroup/job/memory.max", "8388608\n"), 7 * mebibyte);
  EXPECT_EQ(put("sys/fs/cgroup/memory/batch/memory.limit_in_bytes", "4194304\n"), 3 * mebibyte);
}

}  // namespace
}  // namespace ssdtlm::test
