// Power cuts at random moments, on drives and loads that are drawn from a seed.

#include <cstdlib>
#include <map>

#include "hw/base/random.hpp"
#include "tb/tests/power/power_support.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

constexpr unsigned cuts_in_a_run = 10;

/// A small, full drive under a mixed load, all drawn from the seed.
std::string drawn_cuts(const std::string& scheme, std::uint64_t seed) {
  Random random(seed, "power cuts of " + scheme);
  std::string words = fmt::format(
      "tiny ftl.scheme={} seed={} geometry.blocks_per_plane=40 geometry.pages_per_block=8 "
      "geometry.page_size=2KiB ftl.spare_factor=0.4 workload.pattern=randrw "
      "workload.read_fraction=0.2 workload.requests=1500 workload.alignment=512B "
      "power.spacing=random power.max_cuts={} ",
      scheme, seed, cuts_in_a_run);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"power.cut_at_operation=1500", "power.cut_at_operation=2500", "power.cut_after=150ms"});
  pick({"geometry.channels=2 geometry.planes_per_die=2", "geometry.dies_per_chip=3",
        "geometry.blocks_per_plane=128"});
  pick({"precondition.mode=full", "precondition.mode=steady"});
  pick({"", "ftl.mapping_unit=1KiB"});
  pick({"workload.sizes=512B-2KiB:1", "workload.sizes=512B-2KiB:3,2KiB-8KiB:1"});
  pick({"workload.queue_depth=4", "workload.queue_depth=32"});
  pick({"", "workload.distribution=hot-cold"});
  pick({"", "workload.trim_fraction=0.1",
        "workload.trim_fraction=0.1 workload.flush_fraction=0.05"});
  pick({"", "buffer.size=32KiB workload.flush_fraction=0.02 workload.fua_fraction=0.1",
        "buffer.size=32KiB power.hold_up=10ms"});
  pick({"", "flash.multi_plane=true flash.cache_program=true flash.cache_read=true",
        "flash.suspend=both flash.scheduler=read-first"});
  pick({"", "", "gc.copy_back=true", "gc.policy=fifo wear.static_gap=2", "ftl.allocation=static",
        "nand.program_failure_rate=0.002 nand.erase_failure_rate=0.01 nand.grown_bad_blocks=0.05"});
  pick({"", "", "nand.factory_bad_blocks=0.02"});
  if (scheme == "page" || scheme == "across") return words;
  pick({"ftl.map_cache=2560B", "ftl.map_cache=4KiB"});
  pick({"", "power.directory_interval=16KiB", "power.directory_interval=256KiB"});
  return words;
}

class SeededCuts : public testing::TestWithParam<std::string> {};

/// SSDTLM_POWER_CUTS=1000 makes it the full trial.
TEST_P(SeededCuts, LoseNothing) {
  const char* asked = std::getenv("SSDTLM_POWER_CUTS");
  const double cuts = asked != nullptr ? std::stod(asked) : 60;
  std::map<std::string, double> sums;
  for (std::uint64_t seed = 1; sums["cuts"] < cuts; ++seed) {
    const Result result = simulate(drawn_cuts(GetParam(), seed));
    ASSERT_GT(result["power.cuts"], 0);
    for (const char* field :
         {"cuts", "cuts_during.gc", "cuts_during.map_write", "cuts_during.recovery", "torn_pages",
          "torn_blocks", "sectors_checked", "erases_forgotten", "bad_blocks_forgotten"})
      sums[field] += result[std::string("power.") + field];
  }
  for (const auto& [field, sum] : sums) {
    fmt::print("{} {}: {}\n", GetParam(), field, sum);
    if (field.ends_with("forgotten")) continue;
    const bool map_in_ram = GetParam() == "page" || GetParam() == "across";
    EXPECT_EQ(sum == 0, map_in_ram && field == "cuts_during.map_write") << field;
  }
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, SeededCuts, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

TEST(PowerLoss, WithTheSpareAreasAloneNoWriteIsLostAndNoRecordIsWritten) {
  for (const std::string& scheme : recovering_schemes) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Result result = simulate(drawn_cuts(scheme, seed) + " ftl.recovery=oob-only");
      EXPECT_GT(result["power.cuts"], 0);
      EXPECT_FALSE(result.json["ftl"].contains("records"));
    }
  }
}

}  // namespace
}  // namespace ssdtlm::test
