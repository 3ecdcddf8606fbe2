// The layouts of the page-mapped schemes: across, sub-page and hot-cold, and all compositions.

#include <algorithm>
#include <array>

#include "firmware/page_mapped/map_design.hpp"
#include "hw/base/random.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::uint64_t kib = 1024;
const std::string filled_8k =
    "tiny ideal geometry.page_size=8KiB precondition.mode=full trace.address_policy=error "
    "trace.queue_depth=1 ";

/// Reads and programs of data at the dies.
using Operations = std::array<double, 2>;

Operations data_operations(const Result& result) {
  return {result["flash.reads.host"] + result["flash.reads.rmw"], result["flash.programs.host"]};
}

/// What the last request of the trace adds.
Operations cost_of_last(const std::string& drive, std::vector<Io> trace) {
  const Operations all = data_operations(simulate(drive, trace));
  trace.pop_back();
  const Operations before = trace.empty() ? Operations{} : data_operations(simulate(drive, trace));
  return {all[0] - before[0], all[1] - before[1]};
}

Io in_kib(char op, std::uint64_t from, std::uint64_t to) {
  return {0, op, from * kib, (to - from) * kib};
}

const std::string across_drive = filled_8k + "ftl.scheme=across ";
const Io paper_write = in_kib('w', 1028, 1034);

TEST(Across, TheWritesOfFigure6) {
  const Io merge = in_kib('w', 1030, 1036);
  const Io rollback = in_kib('w', 1030, 1038);
  const Io merged = in_kib('r', 1028, 1036);
  EXPECT_EQ(cost_of_last(across_drive, {paper_write}), (Operations{0, 1}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, merge}), (Operations{1, 1}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, merge, merged}), (Operations{1, 0}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, rollback}), (Operations{3, 2}));

  const Result result = simulate(across_drive, {paper_write, merge, in_kib('w', 1029, 1030),
                                                rollback, in_kib('r', 1024, 1040)});
  for (const std::string once :
       {"direct_writes", "profitable_merges", "unprofitable_merges", "rollbacks"}) {
    EXPECT_EQ(result["across." + once], 1) << once;
  }
  EXPECT_EQ(result["across.areas"], 0);
  EXPECT_EQ(result["space.at_end.valid_pages"], result["space.at_start.valid_pages"]);
}

TEST(Across, TheReadsOfFigure7) {
  const Io direct = in_kib('r', 1030, 1034);
  const Io merged = in_kib('r', 1030, 1036);
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, direct}), (Operations{1, 0}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, merged}), (Operations{2, 0}));
  const Result result = simulate(across_drive, {paper_write, direct, merged, merged});
  EXPECT_EQ(result["across.direct_reads"], 1);
  EXPECT_EQ(result["across.merged_reads"], 2);
}

TEST(Across, OverwritesAndTrimsSaveOnlyWhatTheyLeaveOfAnArea) {
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, in_kib('w', 1024, 1040)}), (Operations{0, 2}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, in_kib('t', 1024, 1040)}), (Operations{0, 0}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, in_kib('w', 1024, 1032)}), (Operations{2, 2}));
  EXPECT_EQ(cost_of_last(across_drive, {paper_write, in_kib('t', 1032, 1040)}), (Operations{2, 1}));
  // A page that lies wholly in the areas at its two ends needs no read of its own.
  EXPECT_EQ(cost_of_last(across_drive, {in_kib('w', 1028, 1036), in_kib('w', 1036, 1044),
                                        in_kib('r', 1032, 1040)}),
            (Operations{2, 0}));
}

TEST(Across, HalvesTheOperationsOfStraddlingRequests) {
  std::vector<Io> trace;
  for (const char op : {'w', 'r'}) {
    for (std::uint64_t k = 0; k < 300; ++k) trace.push_back(in_kib(op, 16 * k + 4, 16 * k + 12));
  }
  const Result page = simulate(filled_8k, trace);
  const Result across = simulate(across_drive, trace);
  EXPECT_EQ(page["flash.programs.total"], 600);
  EXPECT_EQ(page["flash.reads.host"], 600);
  EXPECT_EQ(across["flash.programs.total"], 300);
  EXPECT_EQ(across["flash.reads.host"], 300);
  EXPECT_EQ(across["flash.reads.rmw"], 0);
  EXPECT_EQ(simulate(across_drive + "buffer.size=64KiB", trace)["flash.programs.total"], 300);
}

TEST(Across, IsThePageMapForAlignedPages) {
  const std::string load =
      "tiny ideal geometry.channels=2 precondition.mode=full workload.pattern=randrw "
      "workload.request_size=8KiB workload.requests=6000 ftl.scheme=";
  const Result page = simulate(load + "page");
  const Result across = simulate(load + "across");
  EXPECT_GT(page["gc.victims"], 0);
  EXPECT_EQ(across.json["flash"], page.json["flash"]);
  EXPECT_EQ(across.json["latency_us"], page.json["latency_us"]);
}

TEST(Across, AFullDriveSurvivesAWriteAcrossEveryBoundary) {
  std::vector<Io> trace;
  for (std::uint64_t page = 1; page < 3072; ++page)
    trace.push_back(in_kib('w', 8 * page - 2, 8 * page + 2));
  trace.push_back(in_kib('r', 0, 8 * 3072));
  const Result result = simulate(across_drive + "trace.queue_depth=16", trace);
  // 62 blocks can each hold 64 valid pages, less one in all: 895 more than the drive exports.
  EXPECT_EQ(result["across.areas"], 895 / 2);
  EXPECT_EQ(result["across.refused"], 3071 - 895 / 2);
  EXPECT_GT(result["gc.victims"], 0);
}

const std::string mrsm_drive = filled_8k + "ftl.scheme=mrsm ";

TEST(Mrsm, WritesAQuarterPageWithoutReadingAndPacksTheParts) {
  EXPECT_EQ(cost_of_last(mrsm_drive, {in_kib('w', 1026, 1028)}), (Operations{0, 1}));
  EXPECT_EQ(cost_of_last(mrsm_drive, {paper_write}), (Operations{0, 1}));
  EXPECT_EQ(cost_of_last(mrsm_drive, {in_kib('w', 1026, 1027)}), (Operations{1, 1}));
  std::vector<Io> scattered;
  for (std::uint64_t page = 0; page < 40; ++page)
    scattered.push_back(in_kib('w', 80 * page, 80 * page + 2));
  EXPECT_EQ(data_operations(simulate(mrsm_drive + "buffer.size=32KiB", scattered)),
            (Operations{0, 10}));
}

TEST(Mrsm, WritesBackEachDirtyVictimByItself) {
  std::vector<Io> pages;
  for (std::uint64_t page = 0; page < 12; ++page)
    pages.push_back(in_kib('w', 8 * page, 8 * page + 8));
  const std::string four_entries = mrsm_drive + "ftl.map_cache=32B ";
  EXPECT_EQ(simulate(four_entries, pages)["map.page_writes.write_back"], 12 - 4);
  EXPECT_EQ(
      simulate(four_entries + "ftl.keep_written_back=on", pages)["map.page_writes.write_back"],
      (12 - 4) / 4);
}

TEST(Mrsm, ItsGranularityFollowsTheWrites) {
  const auto extra_entries = [](std::vector<Io> trace) {
    trace.push_back(in_kib('r', 1024, 1032));
    return simulate(mrsm_drive, trace)["mrsm.entries"] - 3072;
  };
  const Io quarter = in_kib('w', 1026, 1028);
  EXPECT_EQ(extra_entries({in_kib('w', 1028, 1032)}), 1);
  EXPECT_EQ(extra_entries({quarter}), 2);
  EXPECT_EQ(extra_entries({quarter, in_kib('w', 1030, 1032)}), 3);
  EXPECT_EQ(extra_entries({quarter, in_kib('w', 1024, 1028)}), 1);
  EXPECT_EQ(extra_entries({quarter, in_kib('w', 1024, 1032)}), 0);
}

TEST(Asa, LowersAmplificationOnlyUnderSkew) {
  const auto against_page = [](const std::string& distribution) {
    const std::string load =
        "tiny ideal geometry.blocks_per_plane=256 geometry.pages_per_block=32 "
        "ftl.spare_factor=0.15 "
        "precondition.mode=full workload.pattern=randwrite workload.queue_depth=2 "
        "workload.requests=50000 workload.distribution=" +
        distribution;
    const double ratio = simulate(load + " ftl.scheme=asa")["write_amplification"] /
                         simulate(load)["write_amplification"];
    RecordProperty(distribution, fmt::format("{:.3f}", ratio));
    return ratio;
  };
  EXPECT_LT(against_page("hot-cold"), 0.85);
  EXPECT_NEAR(against_page("uniform"), 1, 0.07);
}

/// It begins within a page before a boundary, and half of it crowds into a few pages.
std::vector<Io> boundary_load(Random& random, std::uint64_t pages, std::uint64_t page) {
  std::vector<Io> load(2500);
  for (Io& io : load) {
    const std::uint64_t boundary = (1 + random.below(random.chance(0.5) ? 8 : pages - 6)) * page;
    const std::uint64_t first = boundary - random.below(page + 1);
    const std::uint64_t sectors = 1 + random.below(random.chance(0.8) ? page : 4 * page);
    const double draw = random.fraction();
    const char write = draw < 0.08 ? 't' : 'w';
    io = {0, draw < 0.65 ? write : 'r', first * 512, sectors * 512};
  }
  load.push_back({0, 'r', 0, pages * page * 512});
  return load;
}

class Composition : public testing::TestWithParam<std::string> {};

TEST_P(Composition, ReturnsWhatWasWrittenUnderConstantCollection) {
  Random random(1, GetParam());
  const auto any = [&](const std::vector<std::string>& choices) {
    return choices[random.below(choices.size())];
  };
  for (const std::string& store : Registry<MapStoreFactory>::names()) {
    for (const std::string scheduling : {"serial", "multi-queue"}) {
      const std::string drive = fmt::format(
          "tiny geometry.channels=2 geometry.blocks_per_plane=80 geometry.pages_per_block=8 "
          "geometry.page_size=2KiB ftl.spare_factor=0.3 precondition.mode=full "
          "trace.address_policy=error ftl.layout={} ftl.map_store={} ftl.translation={} "
          "ftl.map_cache={} ftl.mapping_unit={} buffer.size={} gc.copy_back={} "
          "trace.queue_depth={}",
          GetParam(), store, scheduling, store == "page-cache" ? "2KiB" : "128B",
          GetParam() == "sub-page" ? "512B" : any({"auto", "auto", "1KiB"}),
          any({"0B", "0B", "8KiB"}), any({"true", "false"}), any({"4", "32"}));
      const Result result = simulate(drive, boundary_load(random, 896, 4));
      EXPECT_GT(result["gc.victims"], 100) << drive;
      EXPECT_EQ(result["check.sectors_checked"] * 512, result["requests.bytes_read"]) << drive;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Layout, Composition,
                         testing::Values("plain", "across", "sub-page", "hot-cold"));

}  // namespace
}  // namespace ssdtlm::test
