// Translation pages lie evenly on the dies, however often sequential writes have rewritten each.

#include <algorithm>
#include <vector>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

// A translation page of 2 KiB has 512 entries, so a cache of 2 KiB, at 8 bytes each, holds half.
const std::string drive_with_8_dies =
    "tiny ideal geometry.channels=4 geometry.chips_per_channel=2 geometry.page_size=2KiB "
    "geometry.pages_per_block=32 geometry.blocks_per_plane=128 ";

/// The least of the dies' reads, over the most.
double evenness_of_reads(const std::string& words) {
  const Result result = simulate(drive_with_8_dies + words);
  std::vector<double> reads;
  for (const auto& die : result.json["dies"]) reads.push_back(die["reads"]);
  return std::ranges::min(reads) / std::ranges::max(reads);
}

// Nearly every read loads one translation page and one of data. With 6 translation pages a die, one
// more or less gives (6 + 5) / (6 + 7) = 0.85; all on half of the dies gives 1 / 3.
constexpr double within_one_page = 0.8;

class TranslationPlacement : public testing::TestWithParam<std::string> {};

TEST_P(TranslationPlacement, IsEvenAfterASequentialFill) {
  const std::string load =
      "precondition.mode=full workload.pattern=randread workload.request_size=512B "
      "workload.requests=8000 ftl.map_cache=2KiB ";
  for (const char* scheme : {"dftl", "parallel-dftl"}) {
    EXPECT_GT(evenness_of_reads(load + GetParam() + " ftl.scheme=" + scheme), within_one_page)
        << scheme;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Drives, TranslationPlacement,
    testing::Values("", "ftl.map_cache=1KiB", "ftl.map_cache=512B",
                    "geometry.channels=3 ftl.map_cache=1400B",
                    "geometry.planes_per_die=2 ftl.allocation_order=pdwc ftl.map_cache=1KiB",
                    "ftl.mapping_unit=1KiB buffer.size=64KiB", "ftl.batch_update=false"));

TEST(TranslationSweep, LeavesThePagesEvenInATimedRunToo) {
  EXPECT_GT(
      evenness_of_reads("ftl.scheme=dftl ftl.map_cache=2KiB precondition.mode=none "
                        "phases.0.workload.pattern=write phases.0.workload.request_size=32KiB "
                        "phases.0.workload.queue_depth=1 phases.0.workload.requests=1536 "
                        "warmup.requests=1536 phases.1.workload.pattern=randread "
                        "phases.1.workload.request_size=512B phases.1.workload.requests=8000"),
      within_one_page);
}

}  // namespace
}  // namespace ssdtlm::test
