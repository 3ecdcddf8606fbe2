// Flushes that capacitors make free.

#include <cstdlib>

#include <gmock/gmock.h>

#include "hw/base/random.hpp"
#include "tb/tests/power/power_support.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// A program takes 200 us.
const std::string with_capacitors =
    "tiny ideal nand.t_program=200us bus.rate=unlimited buffer.size=64KiB power.hold_up=enough "
    "power.free_flush=auto ";
const std::vector<Io> flush_and_fua{{0, 'w', 0}, {10, 'w', 4096}, {20, 'f'}, {1000, 'u', 8192}};

TEST(FreeFlush, FlushAndFuaWaitForNoFlash) {
  const Result run = simulate(with_capacitors, flush_and_fua);
  EXPECT_EQ(run["latency_us.all.max"], 0);
  EXPECT_EQ(run["ftl.free_flushes"], 2);
  EXPECT_EQ(run["flash.programs.host"], 3);  // At the end of the run.
  EXPECT_FALSE(run.says("no effect"));
}

TEST(FreeFlush, OnlyAHoldUpThatIsReliedOnMakesItFree) {
  for (const char* words : {"power.free_flush=off", "power.hold_up=1s", "power.hold_up=0s"}) {
    const Result run = simulate(with_capacitors + words, flush_and_fua);
    EXPECT_EQ(run.rows[2].at("latency_ns"), 2 * 200'000) << words;
    EXPECT_EQ(run.rows[3].at("latency_ns"), 200'000) << words;
  }
  EXPECT_THAT(attempt("tiny power.free_flush=on").err, HasSubstr("give power.hold_up"));
}

TEST(FreeFlush, PreconditioningStillEmptiesTheBuffer) {
  const std::string drive = small_blocks + "buffer.size=4MiB precondition.mode=steady ";
  EXPECT_EQ(simulate(drive + "power.hold_up=enough power.free_flush=on").json["flash"],
            simulate(drive).json["flash"]);
}

TEST(FreeFlush, EnoughLastsAsLongAsTheBufferTakes) {
  const Result run =
      simulate(with_capacitors + "ftl.recovery=oob-only power.cut_after=2ms", flush_and_fua);
  EXPECT_EQ(run["power.longest_hold_up_us"], 3 * 200);
  EXPECT_EQ(run["power.buffers_saved"], 1);
}

TEST(FreeFlush, AHoldUpThatIsTooShortIsReported) {
  const std::string cut =
      with_capacitors + "ftl.recovery=oob-only power.cut_after=2ms power.free_flush=on ";
  EXPECT_FALSE(simulate(cut + "power.hold_up=601us", flush_and_fua).says("power.hold_up ended"));
  const Result checked = attempt(cut + "power.hold_up=599us", flush_and_fua);
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.err, HasSubstr("lost in a power cut"));
  EXPECT_TRUE(simulate(cut + "power.hold_up=599us check.data=false", flush_and_fua)
                  .says("power.hold_up ended"));
}

TEST(FreeFlush, AWriteWithFuaThatIsUnderWayAtTheCutGoesToFlash) {
  // It is larger than the buffer, so its end enters that after the capacitors' flush has begun.
  const Result run = simulate(with_capacitors + "power.cut_after=100us", {{0, 'u', 0, 20 * 4096}});
  EXPECT_EQ(run["power.cuts"], 1);
  EXPECT_GT(run.rows[0].at("stage_outage_ns"), 0);
}

std::string drawn_capacitor_cuts(const std::string& scheme, std::uint64_t seed) {
  Random random(seed, "capacitors of " + scheme);
  std::string words = fmt::format(
      "tiny ftl.scheme={} seed={} geometry.blocks_per_plane=40 geometry.pages_per_block=8 "
      "geometry.page_size=2KiB ftl.spare_factor=0.4 precondition.mode=steady "
      "workload.pattern=randrw workload.read_fraction=0.2 workload.requests=1000 "
      "workload.alignment=512B workload.sizes=512B-2KiB:3,2KiB-8KiB:1 workload.trim_fraction=0.1 "
      "workload.flush_fraction=0.1 workload.fua_fraction=0.3 power.hold_up=enough "
      "power.free_flush=auto power.spacing=random power.max_cuts=10 power.cut_at_operation=1500 ",
      scheme, seed);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"geometry.channels=2 geometry.planes_per_die=2", "geometry.dies_per_chip=3"});
  pick({"buffer.size=0B", "buffer.size=8KiB", "buffer.size=64KiB"});
  pick({"", "ftl.mapping_unit=1KiB"});
  pick({"workload.queue_depth=2", "workload.queue_depth=32"});
  pick({"", "workload.distribution=hot-cold"});
  pick({"", "nand.program_failure_rate=0.002 nand.grown_bad_blocks=0.05"});
  return scheme == "page" || scheme == "across" ? words : words + "ftl.map_cache=2560B";
}

class CutsWithFreeFlushes : public testing::TestWithParam<std::string> {};

TEST_P(CutsWithFreeFlushes, LoseNothing) {
  const char* asked = std::getenv("SSDTLM_POWER_CUTS");
  const double wanted = asked != nullptr ? std::stod(asked) : 40;
  double cuts = 0;
  for (std::uint64_t seed = 1; cuts < wanted; ++seed) {
    const Result run = simulate(drawn_capacitor_cuts(GetParam(), seed));
    ASSERT_GT(run["power.cuts"], 0);
    EXPECT_GT(run["ftl.free_flushes"], 0);
    EXPECT_EQ(run["power.buffers_saved"], run["power.cuts"] - run["power.cuts_during.recovery"]);
    cuts += run["power.cuts"];
  }
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, CutsWithFreeFlushes, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

}  // namespace
}  // namespace ssdtlm::test
