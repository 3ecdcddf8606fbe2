// Loads with locality against plain LRU caches and closed forms, and the fit of a model to a trace.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "hw/base/util/text.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/stimulus/workload/lru_stack.hpp"
#include "tb/stimulus/workload/reuse_curve.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sandbox.hpp"
#include "tb/tests/workload/generated.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t endless_cache = ~std::size_t{0};

TEST(LruStack, AgreesWithAList) {
  LruStack stack(100'000);
  std::vector<std::uint32_t> order;  // The latest first.
  Random random(1, "keys");
  for (int use = 0; use < 8000; ++use) {
    const auto key = static_cast<std::uint32_t>(97 * random.below(1 + random.below(900)));
    const auto found = std::ranges::find(order, key);
    const std::uint64_t depth = found == order.end() ? LruStack::never : found - order.begin() + 1;
    ASSERT_EQ(stack.depth_of(key), depth);
    ASSERT_EQ(stack.use({key, 0}), depth);
    std::erase(order, key);
    order.insert(order.begin(), key);
    const std::size_t place = random.below(order.size());
    ASSERT_EQ(stack.near_depth(place + 1, 0, 0).key, order[place]);
  }
}

TEST(Locality, GivesLruCachesTheHitRatiosAsked) {
  const std::string curve = " reuse=256KiB:20,4MiB:50,32MiB:80";
  for (const std::string shape :
       {"", "pattern=randrw sizes=512B-8KiB:8,64KiB:1 sequential_reads=0.3 resumed_writes=0.3"}) {
    const Generated requests = generate(shape + curve);
    EXPECT_NEAR(lru_hits(requests, 64), 0.2, 0.005) << shape;
    EXPECT_NEAR(lru_hits(requests, 1024), 0.5, 0.005) << shape;
    EXPECT_NEAR(lru_hits(requests, 8192), 0.8, 0.01) << shape;
  }
  // Between two points the logarithm of the distance is uniform: 1 MiB is half way.
  EXPECT_NEAR(lru_hits(generate(curve), 256), 0.35, 0.01);
  EXPECT_LT(lru_hits(generate(""), 8192), 0.005);
}

TEST(Locality, MeetsTheCurvesOfWritesAndRegionsAtOnce) {
  const Generated requests = generate(
      "pattern=randrw reuse=1MiB:40 write_reuse=1MiB:15 region_reuse=4MiB:50,128MiB:85 "
      "area_reuse=64MiB:60,1GiB:95 write_region_reuse=2MiB:35 write_region_size=256KiB");
  EXPECT_NEAR(lru_hits(requests, 256), 0.4, 0.01);
  EXPECT_NEAR(lru_hits(requests, 4, 2048), 0.5, 0.01);
  EXPECT_NEAR(lru_hits(requests, 128, 2048), 0.85, 0.01);
  EXPECT_NEAR(lru_hits(requests, 4, 32768), 0.6, 0.01);
  EXPECT_NEAR(lru_hits(requests, 64, 32768), 0.95, 0.01);
  EXPECT_NEAR(lru_hits(writes_among(requests), 256), 0.15, 0.01);
  EXPECT_NEAR(lru_hits(writes_among(requests), 8, 512), 0.35, 0.01);
}

TEST(Locality, KeepsItsHitRatiosAtAnyLengthWhileTheFootprintGrowsToTheSpan) {
  for (const int requests : {10'000, 60'000}) {
    const std::string load = fmt::format("reuse=1MiB:50,4MiB:75 requests={}", requests);
    // First touches are a quarter of the requests.
    EXPECT_NEAR(lru_hits(generate(load), endless_cache), 0.75, 0.005);
    const Generated confined = generate(load + " offset=1GiB span=8MiB");
    EXPECT_NEAR(lru_hits(confined, 256), 0.5, 0.01);
    EXPECT_NEAR(lru_hits(confined, 1024), 0.75, 0.01);
    const auto [lowest, highest] = std::ranges::minmax(confined, {}, &Request::sector);
    EXPECT_GE(lowest.sector, 1U << 21U);
    EXPECT_LE(highest.sector + 8, (1U << 21U) + (1U << 14U));
  }
}

TEST(Locality, ReachesDistancesAsLongAsItsFootprint) {
  // Three passes over 16 MiB: all of it must be touched before anything is reused.
  const Generated requests = generate("reuse=15MiB:0,16MiB:66.67 requests=12288");
  EXPECT_LT(lru_hits(requests, 3840), 0.01);
  EXPECT_NEAR(lru_hits(requests, 4096), 2.0 / 3, 0.01);
}

TEST(Locality, ScalesLongDistancesAndLeavesShortOnes) {
  const Generated requests = generate("reuse=64KiB:20,8MiB:30,32MiB:80 reuse_scale=0.125");
  EXPECT_NEAR(lru_hits(requests, 16), 0.2, 0.005);
  EXPECT_NEAR(lru_hits(requests, 256), 0.3, 0.005);
  EXPECT_NEAR(lru_hits(requests, 1024), 0.8, 0.005);
}

TEST(Locality, SweepsAsFarAsAsked) {
  const auto share_beyond_second = [](const std::string& words) {
    std::uint64_t end = 0;
    std::uint64_t length = 0;
    return mean_of(generate("pattern=randwrite sequential_writes=0.9 " + words),
                   [&](const Request& write) {
                     length = write.sector == end ? length + 1 : 1;
                     end = write.sector + write.sectors;
                     return length > 2;
                   });
  };
  // Runs have geometric lengths, unless the curve asks for many single writes and a few long
  // sweeps.
  EXPECT_NEAR(share_beyond_second(""), 0.81, 0.01);
  EXPECT_NEAR(share_beyond_second("write_sweeps=4KiB:10,8KiB:11,4MiB:100"), 0.89, 0.01);
}

TEST(Locality, ResumesRunsAndMisalignsAsAsked) {
  const Generated requests =
      generate("sequential_reads=0.2 resumed_reads=0.3 misalignment=0B:1,3584B:3");
  std::set<std::uint64_t> ends;
  double sequential = 0;
  double resumed = 0;
  std::uint64_t last_end = 0;
  for (const Request& request : requests) {
    if (ends.erase(request.sector) != 0) (request.sector == last_end ? sequential : resumed) += 1;
    ends.insert(last_end = request.sector + request.sectors);
  }
  EXPECT_NEAR(sequential / 40'000, 0.2, 0.005);
  EXPECT_NEAR(resumed / 40'000, 0.3, 0.005);
  EXPECT_NEAR(mean_of(requests, [](const Request& r) { return r.sector % 8 == 7; }), 0.75, 0.01);
}

TEST(Locality, FollowsTheSeedAndRewinds) {
  const std::string load =
      "pattern=randrw requests=3000 reuse=1MiB:40 region_reuse=8MiB:70 resumed_writes=0.2 "
      "write_sweeps=64KiB:60";
  const auto sectors = [](const Generated& requests) {
    std::vector<std::uint64_t> all;
    for (const Request& request : requests) all.push_back(request.sector);
    return all;
  };
  const auto generator = generator_of(load);
  const auto first = sectors(requests_from(*generator));
  generator->rewind();
  EXPECT_EQ(sectors(requests_from(*generator)), first);
  Settings other;
  other.set("seed", "2");
  EXPECT_NE(sectors(generate(load, other)), first);
}

TEST(Locality, NamesWhatItCannotMake) {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"reuse=1MiB", "workload.reuse: '1MiB' is not a size with a percentage"},
           {"reuse=2MiB:10,1MiB:20", "the sizes must rise"},
           {"region_reuse=1MiB:20,2MiB:10", "workload.region_reuse: '2MiB:10' is below"},
           {"reuse=1MiB:101", "workload.reuse: "},
           {"reuse=1MiB:5 reuse_unit=1000B", "workload.reuse_unit: 1000B is no multiple"},
           {"misalignment=4KiB", "not below the alignment"},
           {"resumed_reads=0.6 sequential_reads=0.5", "add up to more than 1"},
           {"reuse=1MiB:5 random_map=true", "workload.random_map"}}) {
    EXPECT_THAT(refusal_of([&words = words] { generate(words); }), HasSubstr(message));
  }
  EXPECT_THAT(generator_of("reuse=1MiB:20,1GiB:90 span=32MiB")->warnings(),
              testing::ElementsAre(HasSubstr("workload.reuse: 35% of its distances exceed")));
  EXPECT_THAT(generator_of("reuse=1MiB:20,1GiB:90")->warnings(), testing::IsEmpty());
}

class TraceModel : public testing::Test {
 protected:
  std::string model_text(const std::string& file, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"trace", "model", file, "model.json"});
    const Outcome outcome = sandbox_.ssdtlm(options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    model_ = {};
    apply_config(model_, sandbox_.path("model.json"));
    return sandbox_.read("model.json");
  }

  void fit_to_generated(const std::string& words) {
    std::vector<std::string> command{"trace", "generate", "made.csv"};
    for (const std::string_view word : split(words, ' ')) {
      command.push_back(fmt::format("--set=workload.{}", word));
    }
    ASSERT_EQ(sandbox_.ssdtlm(command).status, 0);
    model_text("made.csv");
  }

  template <class Value = double>
  [[nodiscard]] Value fitted(const std::string& name) const {
    return std::get<Value>(model_.value("workload." + name));
  }

  [[nodiscard]] double fitted_hits(const ReuseKind& kind, std::uint64_t depth) const {
    const ReuseCurve curve(model_, kind, most_grains);
    const std::size_t band = curve.band_of(depth);
    const double below = band == 0 ? 0 : curve.points()[band - 1].hit_ratio;
    if (band == curve.points().size()) return below;
    return below + curve.share_within(band, depth) * (curve.points()[band].hit_ratio - below);
  }

  /// Four passes of writes over 2048 pages.
  std::string loops_from(std::uint64_t offset) {
    std::string text = "time_us,op,offset,size\n";
    for (int i = 0; i < 8192; ++i) {
      text += fmt::format("{},write,{},4096\n", 100 * i, offset + std::uint64_t{4096} * (i % 2048));
    }
    return sandbox_.write("loops.csv", text);
  }

  Sandbox sandbox_;
  Settings model_;
};

TEST_F(TraceModel, RecoversTheSettingsOfAGeneratedTrace) {
  fit_to_generated(
      "requests=30000 pattern=randrw read_fraction=0.3 flush_fraction=0.1 fua_fraction=0.2 "
      "sizes=8KiB write_sizes=4KiB:3,16KiB:1 alignment=4KiB misalignment=1KiB "
      "sequential_reads=0.2 resumed_writes=0.1 reuse=256KiB:20,8MiB:60 region_reuse=16MiB:70 "
      "arrivals=bursty iops=500 burst_requests=10 burst_factor=5");
  EXPECT_EQ(fitted<std::uint64_t>("requests"), 30'000U);
  EXPECT_NEAR(fitted("read_fraction"), 0.3, 0.01);
  EXPECT_NEAR(fitted("flush_fraction"), 0.1, 0.01);
  EXPECT_NEAR(fitted("fua_fraction"), 0.2, 0.01);
  EXPECT_EQ(fitted<std::string>("sizes"), "8KiB:100");
  EXPECT_THAT(fitted<std::string>("write_sizes"),
              testing::MatchesRegex("4KiB:7[45][.0-9]*,16KiB:2[45][.0-9]*"));
  EXPECT_EQ(fitted<std::uint64_t>("alignment"), 4096U);
  EXPECT_EQ(fitted<std::string>("misalignment"), "1KiB:100");
  EXPECT_NEAR(fitted("sequential_reads"), 0.2, 0.01);
  EXPECT_NEAR(fitted("resumed_writes"), 0.1, 0.01);
  EXPECT_NEAR(fitted_hits(reuse_kinds()[0], 64), 0.2, 0.015);
  EXPECT_NEAR(fitted_hits(reuse_kinds()[0], 2048), 0.6, 0.015);
  EXPECT_NEAR(fitted_hits(reuse_kinds()[2], 16), 0.7, 0.015);
  EXPECT_EQ(fitted<std::string>("arrivals"), "bursty");
  EXPECT_NEAR(fitted("iops"), 500, 30);
  EXPECT_NEAR(fitted("burst_requests"), 10, 1);
  EXPECT_NEAR(fitted("burst_factor"), 5, 0.4);

  fit_to_generated("requests=3000 arrivals=poisson");
  EXPECT_EQ(fitted<std::string>("arrivals"), "poisson");
  EXPECT_EQ(fitted<std::string>("pattern"), "randread");
}

TEST_F(TraceModel, FindsTheCliffOfALoopAndShowsNoAddress) {
  const std::string text = model_text(loops_from(0));
  EXPECT_EQ(fitted_hits(reuse_kinds()[1], 1900), 0);
  EXPECT_EQ(fitted_hits(reuse_kinds()[1], 2048), 0.75);
  EXPECT_NEAR(fitted_hits(sweep_kind(), 512), 0.25, 0.01);
  EXPECT_EQ(fitted<std::string>("arrivals"), "fixed");
  EXPECT_EQ(fitted("iops"), 10'000);
  EXPECT_THAT(text, testing::Not(HasSubstr("loops")));
  EXPECT_EQ(model_text(loops_from(std::uint64_t{12345} << 24U)), text);
  EXPECT_EQ(sandbox_.ssdtlm({"trace", "model", "loops.csv"}).out, text);

  const Generated again = generate("requests=8192", model_);
  EXPECT_LT(lru_hits(again, 1900), 0.03);
  // The model has only four jumps, and each that is a little off costs the hits of many requests.
  EXPECT_NEAR(lru_hits(again, 2048), 0.75, 0.15);
}

TEST_F(TraceModel, TakesTheOptionsOfTracesAndRefusesWhatHasNoTransfer) {
  model_text(loops_from(0), {"--set=trace.requests=4096", "--set=workload.reuse_unit=8KiB"});
  // Each piece is written twice running, in two passes.
  EXPECT_EQ(fitted<std::uint64_t>("reuse_unit"), 8192U);
  EXPECT_EQ(fitted_hits(reuse_kinds()[0], 1), 0.5);
  EXPECT_EQ(fitted_hits(reuse_kinds()[0], 1024), 0.75);

  EXPECT_EQ(sandbox_.ssdtlm({"trace", "model", "loops.csv", "loops.csv"}).status, 2);
  sandbox_.write("flushes.csv", "time_us,op,offset,size\n0,flush,0,0\n5,trim,0,4096\n");
  const Outcome refused = sandbox_.ssdtlm({"trace", "model", "flushes.csv"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("flushes.csv: it has no read or write"));
}

}  // namespace
}  // namespace ssdtlm::test
