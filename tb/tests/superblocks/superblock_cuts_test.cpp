// Power cuts at random moments, on drives of today that are drawn from a seed.

#include <cstdlib>
#include <map>

#include "hw/base/random.hpp"
#include "tb/tests/power/power_support.hpp"
#include "tb/tests/support/every_scheme.hpp"

namespace ssdtlm::test {
namespace {

std::string drawn_superblocks(const std::string& scheme, std::uint64_t seed) {
  Random random(seed, "cuts on superblocks of " + scheme);
  std::string words = fmt::format(
      "tiny ftl.scheme={} seed={} geometry.blocks_per_plane=40 geometry.pages_per_block=6 "
      "geometry.page_size=2KiB ftl.spare_factor=0.62 workload.pattern=randrw "
      "workload.read_fraction=0.2 workload.requests=1500 workload.alignment=512B "
      "workload.sizes=512B-2KiB:3,2KiB-8KiB:1 power.spacing=random power.max_cuts=10 "
      "power.cut_at_operation=2500 ",
      scheme, seed);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"geometry.channels=4 ftl.superblock_dies=4 ftl.parity_stripe=4",
        "geometry.channels=2 geometry.planes_per_die=2 ftl.superblock_dies=2 ftl.parity_stripe=4",
        "geometry.channels=4 ftl.superblock_dies=2 nvme.namespaces=2 ftl.reserved_namespaces=1"});
  pick({"gc.pace=paced", "gc.pace=paced", "gc.pace=threshold"});
  pick({"flash.one_shot=on", "flash.one_shot=on", ""});
  pick({"", "slc.cache=on slc.fixed=0.08 slc.when_full=fold", "slc.cache=on slc.borrowed=0.3",
        "slc.cache=on slc.fixed=0.08 slc.borrowed=0.1 slc.when_full=fold"});
  pick({"precondition.mode=full", "precondition.mode=steady"});
  pick({"", "ftl.mapping_unit=1KiB"});
  pick({"workload.queue_depth=4", "workload.arrivals=bursty workload.iops=100"});
  pick({"", "workload.trim_fraction=0.1 workload.flush_fraction=0.05"});
  pick({"", "buffer.size=32KiB workload.flush_fraction=0.02 workload.fua_fraction=0.1"});
  pick({"", "flash.multi_plane=true flash.suspend=both flash.scheduler=out-of-order"});
  pick({"", "", "gc.policy=fifo wear.static_gap=2", "gc.copy_to=current-block"});
  if (scheme == "page" || scheme == "across") return words;
  pick({"ftl.map_cache=4KiB", "ftl.map_cache=2560B power.directory_interval=16KiB"});
  return words;
}

class SuperblockCuts : public testing::TestWithParam<std::string> {};

/// SSDTLM_POWER_CUTS=1000 makes it the full trial.
TEST_P(SuperblockCuts, LoseNothing) {
  const char* asked = std::getenv("SSDTLM_POWER_CUTS");
  const double cuts = asked != nullptr ? std::stod(asked) : 80;
  std::map<std::string, double> sums;
  for (std::uint64_t seed = 1; sums["cuts"] < cuts; ++seed) {
    const Result result = simulate(drawn_superblocks(GetParam(), seed));
    ASSERT_GT(result["power.cuts"], 0);
    for (const char* field :
         {"cuts", "cuts_during.gc", "cuts_during.fold", "cuts_during.open_stripe",
          "cuts_during.recovery", "torn_pages", "sectors_checked"}) {
      sums[field] += result[std::string("power.") + field];
    }
  }
  for (const auto& [field, sum] : sums) {
    fmt::print("{} {}: {}\n", GetParam(), field, sum);
    EXPECT_GT(sum, 0) << field;
  }
}

INSTANTIATE_TEST_SUITE_P(PowerLoss, SuperblockCuts, testing::ValuesIn(recovering_schemes),
                         scheme_as_test_name);

}  // namespace
}  // namespace ssdtlm::test
