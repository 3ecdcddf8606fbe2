// Random demand-paged drives, nearly full, under random loads: all data must come back right.

#include <array>

#include "hw/base/random.hpp"
#include "hw/base/util/text.hpp"
#include "tb/tests/demand_map/least_spare.hpp"

namespace ssdtlm::test {
namespace {

class RandomDemandMap : public testing::TestWithParam<int> {
 protected:
  /// Picks one value for each KEY=A|B|C.
  std::string draw(const std::string& choices) {
    std::string words;
    for (const std::string_view word : split(choices, ' ')) {
      const std::size_t start = word.find('=') + 1;
      const auto values = split(word.substr(start), '|');
      words += fmt::format("{}{} ", word.substr(0, start), values[random_.below(values.size())]);
    }
    return words;
  }

  /// Small pages, so that even this drive has many translation pages.
  std::string draw_drive() {
    return draw(fmt::format(
        "buffer.size=0B|16KiB controller.frequency=1GHz|unlimited geometry.channels=1|2 "
        "geometry.chips_per_channel=1 "
        "geometry.dies_per_chip=1 geometry.planes_per_die=1|2 geometry.blocks_per_plane=130 "
        "geometry.pages_per_block=3|4|7 geometry.page_size={}B ftl.mapping_unit=512B|auto "
        "gc.policy=greedy|fifo|cost-benefit gc.batch_pages=1|3|8 gc.copy_back=true|false "
        "ftl.allocation=dynamic|static wear.dynamic=true|false wear.static_gap=off|2 "
        "nand.factory_bad_blocks=0|0.03 nand.grown_bad_blocks=0.04 "
        "nand.program_failure_rate=0|0.0005 nand.erase_failure_rate=0|0.002",
        page_));
  }

  std::string draw_map() {
    static const std::array schemes{"dftl", "parallel-dftl", "s-ftl"};
    const int scheme = GetParam() % 3;
    return draw(fmt::format(
        "ftl.scheme={} ftl.map_cache={}|1MiB ftl.translation=scheme|scheme|multi-queue "
        "ftl.map_replacement=scheme|lru|parallel-lru ftl.batch_update=true|false "
        "ftl.lazy_copying=true|false ftl.map_prefetch=0|5 ftl.bitmap_bits=1|2|auto "
        "ftl.dirty_area=0|50 "
        "ftl.queue_depth=auto|auto|1|3 ftl.unloaded_share=0.25|1 ftl.map_spare_factor=0|0.5 "
        "gc.copy_to=current-block|own-block ftl.map_blocks=shared|shared|fixed "
        "ftl.keep_written_back=on|off ftl.clean_first=on|off ftl.short_batches=true|false",
        schemes[scheme], scheme == 2 ? fmt::format("{}B|{}B", page_, 2 * page_) : "8B|24B|800B"));
  }

  /// Unaligned, with some requests that can cover a whole translation page.
  std::string draw_load() {
    return draw(fmt::format(
        "workload.sizes=512B-2KiB:300,{}B:300,4KiB-16KiB:10,132KiB:1 workload.alignment=512B "
        "workload.pattern=randrw workload.read_fraction=0.4 workload.requests=2500 "
        "workload.flush_fraction=0.01 workload.fua_fraction=0.05 workload.trim_fraction=0.01|0.1 "
        "workload.distribution=uniform|zipf workload.queue_depth=2|16|64 "
        "precondition.mode=footprint|full seed={}",
        page_, GetParam()));
  }

  /// Half of the drives have the least spare that is accepted.
  std::string draw_spare(const std::string& words) {
    const double least = least_spare_factor(words);
    return fmt::format("ftl.spare_factor={:.6f}", least + (random_.chance(0.5) ? 0 : 0.1));
  }

 private:
  Random random_{static_cast<std::uint64_t>(GetParam()), "demand map"};
  std::uint64_t page_ = random_.chance(0.5) ? 512 : 1024;
};

TEST_P(RandomDemandMap, ReturnsWhatWasWritten) {
  std::string words = draw_drive();
  words += draw_map();
  words += draw_load();
  words += draw_spare(words);
  const Result result = simulate(words);
  EXPECT_EQ(result["requests.completed"], 2500);
  EXPECT_EQ(result["check.sectors_checked"] * 512, result["requests.bytes_read"]);
  EXPECT_GT(result["gc.victims"], 0) << words;
  if (GetParam() < 3) {
    EXPECT_EQ(simulate(words).comparable(), result.comparable());
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomDemandMap, testing::Range(0, 36));

}  // namespace
}  // namespace ssdtlm::test
