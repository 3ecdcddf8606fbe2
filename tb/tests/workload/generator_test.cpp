// The generator's streams against the distributions that the settings and the papers state.

#include "tb/stimulus/workload/generator.hpp"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "tb/app/config/settings_file.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/workload/generated.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::uint64_t page_sectors = 16;

double share_of(const Generated& requests, HostOp op) {
  return mean_of(requests, [&](const Request& r) { return r.op == op; });
}

double across_share(const Generated& requests) {
  return mean_of(requests, [](const Request& r) {
    return r.sectors <= page_sectors &&
           r.sector / page_sectors != (r.sector + r.sectors - 1) / page_sectors;
  });
}

double sequential_share(const Generated& requests, HostOp op) {
  return mean_of(requests,
                 [&](const Request& r) {
                   if (&r == requests.data() || r.op != op) return false;
                   const Request& before = *(&r - 1);
                   return before.op == op && before.sector + before.sectors == r.sector;
                 }) /
         share_of(requests, op);
}

double mean_gap_ms(const Generated& requests) {
  return to_us(requests.back().arrival) / 1e3 / static_cast<double>(requests.size() - 1);
}

/// The squared coefficient of variation of the gaps.
double gap_variation(const Generated& requests) {
  const double mean = mean_gap_ms(requests);
  return mean_of(requests, [&](const Request& r) {
    if (&r == requests.data()) return 0.0;
    return std::pow(to_us(r.arrival - (&r - 1)->arrival) / 1e3 / mean - 1, 2);
  });
}

TEST(Generator, MakesTheSharesOfOperationsAsked) {
  const Generated requests = generate(
      "pattern=randrw read_fraction=0.25 trim_fraction=0.1 flush_fraction=0.3 fua_fraction=0.5");
  EXPECT_NEAR(share_of(requests, HostOp::trim), 0.1, 0.006);
  EXPECT_NEAR(share_of(requests, HostOp::flush), 0.3, 0.008);
  EXPECT_NEAR(share_of(requests, HostOp::read), 0.6 * 0.25, 0.006);
  EXPECT_NEAR(mean_of(requests, [](const Request& r) { return r.fua; }), 0.6 * 0.75 * 0.5, 0.008);
}

TEST(Generator, DrawsSizesByWeightAndStaysAlignedWithinTheSpan) {
  const Generated requests = generate(
      "pattern=randrw sizes=4KiB:3,16KiB-48KiB:1 write_sizes=1KiB offset=1MiB span=100KiB "
      "alignment=2KiB");
  std::map<std::uint32_t, double> shares;
  for (const Request& request : requests) {
    shares[request.sectors] += 1.0 / 40'000;
    ASSERT_EQ(request.sectors == 2, request.op == HostOp::write);
    ASSERT_EQ(request.sector % 4, 0);
    ASSERT_GE(request.sector, 2048);
    ASSERT_LE(request.sector + request.sectors, 2248);
  }
  ASSERT_EQ(shares.size(), 5);
  EXPECT_NEAR(shares[8], 0.5 * 0.75, 0.008);
  for (const std::uint32_t sectors : {32, 64, 96}) EXPECT_NEAR(shares[sectors], 0.125 / 3, 0.004);
}

TEST(Generator, ASequentialLoadWrapsAndFlushesLeaveNoHole) {
  std::uint64_t made = 0;
  for (const Request& request : generate("pattern=write span=14KiB flush_fraction=0.2")) {
    if (request.op == HostOp::flush) continue;
    ASSERT_EQ(request.sector, made++ % 3 * 8);
  }
}

TEST(Generator, RunsHaveTheirSharesAndKeepTheMix) {
  const Generated requests =
      generate("pattern=randrw read_fraction=0.4 sequential_reads=0.8 sequential_writes=0.1");
  EXPECT_NEAR(share_of(requests, HostOp::read), 0.4, 0.02);
  EXPECT_NEAR(sequential_share(requests, HostOp::read), 0.8, 0.01);
  EXPECT_NEAR(sequential_share(requests, HostOp::write), 0.1, 0.01);
}

TEST(Generator, ZipfFollowsItsLawOverEveryPlace) {
  for (const double theta : {0.0, 0.6, 1.0, 1.4}) {
    std::map<std::uint64_t, double> counts;
    for (const Request& request :
         generate("distribution=zipf span=120KiB zipf_theta=" + std::to_string(theta))) {
      ++counts[request.sector];
    }
    ASSERT_EQ(counts.size(), 30);
    std::vector<double> ranked;
    double harmonic = 0;
    for (const auto& [sector, count] : counts) {
      ranked.push_back(count);
      harmonic += std::pow(static_cast<double>(ranked.size()), -theta);
    }
    std::ranges::sort(ranked, std::greater());
    for (std::size_t rank = 1; rank <= ranked.size(); ++rank) {
      const double expected = 40'000 * std::pow(static_cast<double>(rank), -theta) / harmonic;
      EXPECT_NEAR(ranked[rank - 1], expected, 4 * std::sqrt(expected)) << theta << " " << rank;
    }
  }
}

TEST(Generator, TheHotPartGetsItsShare) {
  const Generated requests =
      generate("distribution=hot-cold hot_space=0.25 hot_share=0.7 span=4MiB");
  EXPECT_NEAR(mean_of(requests, [](const Request& r) { return r.sector < 2048; }), 0.7, 0.008);
  EXPECT_NEAR(mean_of(requests, [](const Request& r) { return r.sector >= 5120; }), 0.15, 0.008);
}

TEST(Generator, TheAcrossShareHoldsForAnySizesAndAlignment) {
  for (const std::string words :
       {"", "request_size=8KiB", "sizes=512B-20KiB", "pattern=write request_size=3KiB"}) {
    const Generated requests = generate("across_fraction=0.25 offset=5KiB span=50KiB " + words);
    EXPECT_NEAR(across_share(requests), 0.25, 0.008) << words;
    EXPECT_EQ(mean_of(requests,
                      [](const Request& r) { return r.sector < 10 || r.sector + r.sectors > 110; }),
              0);
  }
}

TEST(Generator, ArrivalsHaveTheirRateAndVariation) {
  const Generated even = generate("arrivals=fixed iops=3000");
  EXPECT_EQ(even[30'000].arrival, Time{10 * ps_per_second});
  const Generated poisson = generate("arrivals=poisson iops=500");
  EXPECT_NEAR(mean_gap_ms(poisson), 2, 0.04);
  EXPECT_NEAR(gap_variation(poisson), 1, 0.05);
  // In mean gaps: an exponential of 1/5, and one time in 10 another of 8. Their variances add up.
  const Generated bursty = generate("arrivals=bursty iops=500 burst_requests=10 burst_factor=5");
  EXPECT_NEAR(mean_gap_ms(bursty), 2, 0.12);
  EXPECT_NEAR(gap_variation(bursty), 0.04 + 0.1 * 2 * 64 - 0.64, 1);
}

TEST(Generator, RefusesWhatCannotBeMadeAndNamesTheKey) {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"sizes=4KiB:x", "workload.sizes: 'x' is not a number"},
           {"sizes=4KiB:0", "no size has a weight"},
           {"sizes=8KiB-4KiB", "ends below its start"},
           {"sizes=4", "has no unit"},
           {"sizes=1000B", "no multiple of 512B"},
           {"sizes=4KiB,1MiB span=64KiB", "workload.sizes: 1 MiB is more than"},
           {"offset=16GiB", "workload.offset"},
           {"offset=15GiB span=2GiB", "workload.span"},
           {"trim_fraction=0.6 flush_fraction=0.5", "add up to more than 1"},
           {"across_fraction=0.1 span=12KiB", "two whole pages"},
           {"arrivals=fixed iops=0.001", "workload.iops"}}) {
    EXPECT_THAT(refusal_of([&words = words] { generate(words); }), testing::HasSubstr(message));
  }
}

Generated recipe(const std::string& name, const std::string& words = "") {
  Settings settings;
  apply_config(settings, SSDTLM_SOURCE_DIR "/traces/recipes/" + name + ".json");
  return generate(words, settings);
}

TEST(Recipes, MatchThePublishedFigures) {
  struct Published {
    const char* name;
    double read_percent;
    double kib = 0;
    double gap_ms = 0;
    double across_percent = 0;
    double sequential_read_percent = 0;
  };
  for (const Published& paper :
       std::vector<Published>{{"dftl-financial", 9, 0, 133.5},
                              {"dftl-cello99", 35, 5.03, 41.01},
                              {"dftl-tpch", 95, 12.82, 155.56},
                              {"dftl-websearch", 99, 14.86, 9.97},
                              {"parallel-dftl-financial1", 9, 4.5, 19.9, 0, 0.2},
                              {"parallel-dftl-websearch1", 99, 15.14, 2.98},
                              {"parallel-dftl-exchange1", 30.8, 14.7, 1.18, 0, 0.25},
                              {"s-ftl-financial", 23.16, 9.85, 0, 0, 0.71},
                              {"s-ftl-msr", 18.45, 9.31, 0, 0, 13.86},
                              {"s-ftl-cello99", 57.34, 9.87, 0, 0, 2.6},
                              {"s-ftl-websearch", 99.98, 32.29, 0, 0, 6.47},
                              {"across-lun1", 38.5, 8.9, 0, 24.7},
                              {"across-lun2", 47.2, 11.3, 0, 16.4},
                              {"across-lun3", 49.4, 8.6, 0, 23.4},
                              {"across-lun4", 54.6, 11.2, 0, 18.7},
                              {"across-lun5", 58.9, 9.2, 0, 23.5},
                              {"across-lun6", 65.3, 7.6, 0, 27.5},
                              {"vpi-financial1", 22.1},
                              {"vpi-financial2", 82}}) {
    SCOPED_TRACE(paper.name);
    // Mix, sizes and times do not depend on the curves, and need more requests than addresses do.
    const Generated requests = recipe(
        paper.name,
        "span=2GiB requests=60000 reuse= write_reuse= region_reuse= area_reuse= "
        "write_region_reuse= write_sweeps= resumed_reads=0 resumed_writes=0 misalignment=0B");
    const bool has_places = paper.across_percent + paper.sequential_read_percent > 0;
    const Generated placed =
        has_places ? recipe(paper.name, "span=2GiB requests=10000 reuse_scale=0.0625") : requests;
    const auto expect = [](double measured, double published, double tolerance) {
      if (published == 0) return;
      EXPECT_NEAR(measured, published, tolerance);
    };
    expect(100 * share_of(requests, HostOp::read), paper.read_percent, 1);
    // The Across-FTL paper gives the size of writes alone.
    const Generated sized = paper.across_percent > 0 ? writes_among(requests) : requests;
    expect(mean_of(sized, [](const Request& r) { return r.sectors / 2.0; }), paper.kib,
           0.05 * paper.kib);
    expect(mean_gap_ms(requests), paper.gap_ms, 0.05 * paper.gap_ms);
    expect(100 * across_share(placed), paper.across_percent, 1.5);
    // A stream may be 16 requests ahead of this share.
    expect(100 * sequential_share(placed, HostOp::read), paper.sequential_read_percent,
           0.1 + 20 / paper.read_percent);
  }
}

TEST(Recipes, HitInAnLruCacheAsParallelDftlsTracesDo) {
  for (const auto& [name, published] : {std::pair{"websearch1", 0.646}, {"exchange1", 0.893}}) {
    // At a 32nd of the size, as `reproduce` shrinks them.
    const Generated requests = recipe(std::string("parallel-dftl-") + name,
                                      "requests=15625 span=256MiB reuse_scale=0.03125");
    EXPECT_NEAR(lru_hits(requests, 65'536 / 32), published, 0.015) << name;
  }
}

}  // namespace
}  // namespace ssdtlm::test
