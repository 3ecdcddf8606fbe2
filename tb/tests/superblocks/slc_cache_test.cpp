// The SLC cache: where its cliff is, the rates on both sides, and when it is folded.

#include "tb/tests/superblocks/superblock_support.hpp"

namespace ssdtlm::test {
namespace {

constexpr double slc_superblock = 8 * 32;  // Pages.
constexpr double in_slc = 8 / 100e-6;      // Pages a second.
constexpr double in_tlc = 8 * 3 / 1500e-6;

/// It exports 108 superblocks' worth, which is 324 in SLC mode.
const std::string cached_drive =
    only_arrays +
    "geometry.blocks_per_plane=144 nand.slc.t_program=100us "
    "nand.slc.t_read=20us slc.cache=on slc.fixed=0.031 slc.borrowed=0.093 ";
const std::string long_write = "workload.pattern=write workload.requests=24000 --requests-csv ";

struct Cliff {
  double pages;
  double rate_before;
  double rate_after;
};

/// Where the two straight lines of the pages written over time meet. The buffer holds 128 of them.
Cliff cliff_of(const Result& run, std::size_t early) {
  const std::vector<double> times = completion_times(run);
  const auto rate = [&](std::size_t from, std::size_t to) {
    return static_cast<double>(to - from) / (times[to] - times[from]);
  };
  const std::size_t late = 14'000;
  const double before = rate(500, early);
  const double after = rate(late, times.size() - 1);
  const double time = (late - after * times[late] - 500 + before * times[500]) / (before - after);
  return {500 + before * (time - times[500]) - 128, before, after};
}

TEST(SlcCache, TakesWritesAtItsOwnRateUntilItIsFull) {
  const Result run = simulate(cached_drive + long_write + "precondition.mode=none");
  EXPECT_EQ(run["slc.fixed_bytes"], 10 * slc_superblock * 4096);
  EXPECT_EQ(run["slc.borrowed_bytes"], 30 * slc_superblock * 4096);
  const Cliff cliff = cliff_of(run, 9000);
  EXPECT_NEAR(cliff.pages / (40 * slc_superblock), 1, 0.03);
  EXPECT_NEAR(cliff.rate_before / in_slc, 1, 0.03);
  EXPECT_NEAR(cliff.rate_after / in_tlc, 1, 0.03);
  EXPECT_EQ(run["flash.programs.fold"], 0);
}

TEST(SlcCache, AWarmUpCanEndWhilePagesWaitForTheFirstOfTheirSuperblock) {
  for (int warm_up = 250; warm_up < 300; warm_up += 7) {
    const Result run = simulate(
        fmt::format("{}precondition.mode=none workload.pattern=write workload.requests=600 "
                    "workload.queue_depth=1 warmup.requests={}",
                    cached_drive, warm_up + 256));
    EXPECT_NEAR(run["write_amplification"], 1, 0.1);
  }
}

TEST(SlcCache, BorrowsOnlyWhatIsFree) {
  const Result run = simulate(cached_drive + long_write + "precondition.mode=full");
  // Of 144 superblocks 108 are full and 10 are fixed. It leaves five of the others free.
  EXPECT_NEAR(cliff_of(run, 7000).pages / ((10 + 21) * slc_superblock), 1, 0.03);
}

TEST(SlcCache, FoldedWhenFullItCostsEachPageTwoProgramsAndARead) {
  const Result run =
      simulate(cached_drive + long_write + "precondition.mode=none slc.when_full=fold");
  const double read = 8 / 20e-6;
  EXPECT_NEAR(cliff_of(run, 9000).rate_after * (1 / in_slc + 1 / read + 1 / in_tlc), 1, 0.03);
}

TEST(SlcCache, IsFoldedWhileTheDriveIsIdleAndIsThenFastAgain) {
  constexpr std::uint64_t burst_bytes = 40 << 20;
  const auto second_burst = [](double after_us) {
    return simulate(cached_drive + "precondition.mode=none controller.idle_time=10ms",
                    {{0, 'w', 0, burst_bytes}, {after_us, 'w', burst_bytes, burst_bytes}});
  };
  const double pages = 40 * slc_superblock;
  const Result rested = second_burst(2e6);
  // The buffer has kept the end of the last superblock, so its 128 pages are not folded.
  EXPECT_EQ(rested["slc.blocks_folded"], 39);
  EXPECT_NEAR(rested.rows[1].at("latency_ns") / 1e9 / ((pages - 128) / in_slc + 128 / in_tlc), 1,
              0.03);
  const Result hurried = second_burst(130e3);
  EXPECT_NEAR(hurried.rows[1].at("latency_ns") / 1e9 * in_tlc / pages, 1, 0.03);
}

TEST(SlcCache, IsEmptyAfterPreconditioning) {
  const Result run = simulate(cached_drive +
                              "precondition.mode=full workload.pattern=randread "
                              "workload.queue_depth=1 workload.requests=2000");
  EXPECT_EQ(run["space.at_start.overhead_pages"], 0);
  EXPECT_NEAR(run["latency_us.read.min"], 30, 0.1);
}

}  // namespace
}  // namespace ssdtlm::test
