// The papers' worked examples, one flash operation at a time. A translation page has 512 entries.

#include <algorithm>

#include "tb/tests/demand_map/bench.hpp"

namespace ssdtlm::test {
namespace {

/// Six translation pages' worth of data, and a cold cache.
void fill_six_pages(Bench& bench) {
  for (std::uint32_t unit = 0; unit < 6 * 512; unit += 64) bench.write(unit, 64);
  bench.go_cold();
}

/// Repeats a step until it erases a block, and returns its operations up to the erase.
template <class Step>
Lines until_erase(Step step) {
  for (std::uint32_t round = 0; round < 10000; ++round) {
    Lines lines = step(round);
    const auto erase = std::ranges::find(lines, "erase");
    if (erase != lines.end()) return {lines.begin(), erase + 1};
  }
  return {};
}

Lines last(const Lines& lines, std::size_t count) {
  return {lines.end() - static_cast<std::ptrdiff_t>(std::min(count, lines.size())), lines.end()};
}

TEST(Dftl, Figure8TheWorstMissCostsTwoReadsAndAWrite) {
  Bench bench("dftl", "ftl.map_cache=32B");
  fill_six_pages(bench);
  EXPECT_EQ(bench.write(1), (Lines{"read map 0", "program data 1"}));
  const PageAddress old_page = bench.addresses[0];
  for (const std::uint32_t unit : {3, 10, 11}) bench.read(unit);

  EXPECT_EQ(bench.read(1280),
            (Lines{"read map 0", "program map 0", "read map 2", "read data 1280"}));
  EXPECT_EQ(bench.addresses[0], old_page);
  const PageAddress new_page = bench.addresses[1];
  EXPECT_EQ(bench.read(1280), Lines{"read data 1280"});
  // Entry 1 has left the cache, the next victim is clean, and the directory leads to the new page.
  EXPECT_EQ(bench.read(1), (Lines{"read map 0", "read data 1"}));
  EXPECT_EQ(bench.addresses[0], new_page);
}

TEST(Dftl, Figure9CollectsATranslationBlock) {
  Bench bench("dftl",
              "ftl.map_cache=8B gc.policy=fifo geometry.pages_per_block=4 ftl.map_blocks=fixed "
              "geometry.blocks_per_plane=512");
  // The first translation block gets pages 0 and 2, and then two versions of page 1.
  bench.write(0);
  bench.write(1024);
  const Lines lines = until_erase([&](std::uint32_t round) { return bench.write(512 + round); });
  EXPECT_EQ(last(lines, 5),
            (Lines{"read map 0", "read map 2", "program map 0", "program map 2", "erase"}));
  const PageAddress copy = bench.addresses[lines.size() - 2];
  bench.go_cold();
  EXPECT_EQ(bench.read(1024), (Lines{"read map 2", "read data 1024"}));
  EXPECT_EQ(bench.addresses[0], copy);
}

/// The first data block ends up with the valid units 0 and 1, of which `cached` are in the cache.
Lines collect_data_block(const std::string& words, std::uint32_t cached) {
  Bench bench("dftl", "gc.policy=fifo geometry.pages_per_block=4 " + words);
  bench.write(0, 4);
  bench.go_cold();
  for (std::uint32_t unit = 0; unit < cached; ++unit) bench.read(unit);
  Lines lines = until_erase([&](std::uint32_t round) { return bench.write(2 + round % 2); });
  lines.erase(lines.begin(), std::ranges::find(lines, "read data 0"));
  EXPECT_EQ(bench.read(0).size(), cached > 0 ? 1 : 2);
  bench.go_cold();
  for (const std::uint32_t unit : {0, 1, 2, 3}) bench.read(unit);
  return lines;
}

TEST(Dftl, Figure10CollectsADataBlock) {
  const Lines with_map{"read data 0", "read data 1",   "program data 0", "program data 1",
                       "read map 0",  "program map 0", "erase"};
  EXPECT_EQ(collect_data_block("", 0), with_map);  // One batch update for both.
  EXPECT_EQ(collect_data_block("", 1), with_map);
  EXPECT_EQ(collect_data_block("ftl.lazy_copying=false", 2), with_map);
  EXPECT_EQ(collect_data_block("", 2),
            (Lines{"read data 0", "read data 1", "program data 0", "program data 1", "erase"}));
}

TEST(Dftl, Figure10CopiesToTheCurrentDataBlock) {
  for (const std::string where : {"scheme", "own-block"}) {
    Bench bench("dftl", "gc.policy=fifo geometry.pages_per_block=4 gc.copy_to=" + where);
    bench.write(0, 4);
    const Lines lines =
        until_erase([&](std::uint32_t round) { return bench.write(2 + round % 2); });
    const auto copy = std::ranges::find(lines, "program data 0") - lines.begin();
    PageAddress after_host = bench.addresses.at(0);
    ++after_host.page;
    EXPECT_EQ(bench.addresses.at(copy) == after_host, where == "scheme");
  }
}

TEST(Dftl, ABatchUpdateLeavesTheOtherEntriesCachedAndClean) {
  for (const bool batch : {true, false}) {
    Bench bench("dftl", fmt::format("ftl.map_cache=24B ftl.map_replacement=lru ftl.batch_update={}",
                                    batch));
    fill_six_pages(bench);
    bench.write(5, 3);
    EXPECT_EQ(bench.read(600).size(), 4);
    EXPECT_EQ(bench.read(7), Lines{"read data 7"});
    const double written = bench["map.page_writes.write_back"];
    bench.read(601);
    EXPECT_EQ(bench["map.page_writes.write_back"] - written, batch ? 0 : 1);
  }
}

TEST(Dftl, PrefetchEndsWithTheTranslationPage) {
  Bench bench("dftl", "ftl.map_cache=64B ftl.map_prefetch=2");
  fill_six_pages(bench);
  std::vector<std::size_t> operations;
  for (std::uint32_t unit = 507; unit < 514; ++unit) operations.push_back(bench.read(unit).size());
  EXPECT_EQ(operations, (std::vector<std::size_t>{2, 1, 1, 2, 1, 2, 1}));
}

TEST(ParallelDftl, AWholePageWriteLoadsNothingAndCleanVictimsGoFirst) {
  Bench bench("parallel-dftl", "ftl.map_cache=16B");
  fill_six_pages(bench);
  EXPECT_EQ(bench.write(1), Lines{"program data 1"});
  EXPECT_EQ(bench.read(600), (Lines{"read map 1", "read data 600"}));
  EXPECT_EQ(bench.write(2), Lines{"program data 2"});
  EXPECT_EQ(bench.read(1), Lines{"read data 1"});
}

TEST(ParallelDftl, Algorithm4WaitsForKEvictionsOrARead) {
  const std::string words = "ftl.map_cache=16B ftl.write_back_batch=3 ";
  Bench bench("parallel-dftl", words);
  Bench eager("parallel-dftl", words + "ftl.short_batches=true");
  for (Bench* each : {&bench, &eager}) {
    fill_six_pages(*each);
    each->write(1, 2);
  }
  EXPECT_EQ(eager.write(1100), (Lines{"program data 1100", "read map 0", "program map 0"}));
  EXPECT_EQ(bench.write(1100), Lines{"program data 1100"});
  EXPECT_EQ(bench.write(1600), Lines{"program data 1600"});
  EXPECT_EQ(bench.write(2100), (Lines{"program data 2100", "read map 0", "program map 0",
                                      "read map 2", "program map 2"}));
  EXPECT_EQ(bench.read(600), (Lines{"read map 3", "program map 3", "read map 1", "read data 600"}));
}

/// The write-backs for four victims, when two translation pages have four dirty entries each.
double write_backs_of_a_batch(const std::string& words, double& left_clean) {
  Bench bench("parallel-dftl", "ftl.map_cache=64B ftl.write_back_batch=4 " + words);
  for (const std::uint32_t unit : {0, 512, 1, 513, 2, 514, 3, 515}) bench.write(unit);
  bench.write(1024, 4);
  left_clean = bench["map.batched_entries"];
  const double written = bench["map.page_writes.write_back"];
  bench.go_cold();
  for (const std::uint32_t unit : {0, 512, 1, 513, 2, 514, 3, 515}) bench.read(unit);
  return written;
}

TEST(ParallelDftl, WritesBackOnlyItsVictims) {
  double left_clean = 0;
  for (const auto& [words, writes] :
       std::map<std::string, double>{{"ftl.map_replacement=parallel-lru", 1},
                                     {"ftl.lru_window=4", 2},
                                     {"ftl.map_replacement=lru", 2},
                                     {"ftl.map_replacement=lru ftl.batch_update=false", 4}}) {
    EXPECT_EQ(write_backs_of_a_batch(words, left_clean), writes) << words;
    EXPECT_EQ(left_clean, 0) << words;
  }
  EXPECT_EQ(write_backs_of_a_batch("ftl.map_replacement=lru ftl.keep_written_back=on", left_clean),
            2);
  EXPECT_EQ(left_clean, 4);
}

TEST(ParallelDftl, CollectionNeitherLosesNorRevivesTheOldSlotOfAnUnloadedWrite) {
  Bench bench("parallel-dftl", "gc.policy=fifo geometry.pages_per_block=4");
  bench.write(0, 4);
  bench.go_cold();
  EXPECT_EQ(bench.write(0), Lines{"program data 0"});
  const Lines lines = until_erase([&](std::uint32_t) { return bench.write(3); });
  EXPECT_EQ(std::ranges::count(lines, "read data 0"), 1);
  EXPECT_EQ(bench["gc.outdated_copies"], 2);  // Of units 0 and 3.
  bench.go_cold();
  for (const std::uint32_t unit : {0, 1, 2, 3}) bench.read(unit);
}

TEST(SFtl, Figure2CachesTheWholePageOfAMiss) {
  Bench bench("s-ftl", "");
  fill_six_pages(bench);
  EXPECT_EQ(bench.read(512 + 1), (Lines{"read map 1", "read data 513"}));
  EXPECT_EQ(bench["map.cache_used_bytes"], 70);
  EXPECT_EQ(bench.read(1023), Lines{"read data 1023"});
  EXPECT_EQ(bench.read(511), (Lines{"read map 0", "read data 511"}));
}

/// Writes `count` units of a translation page so that each is a run of its own.
void scatter(Bench& bench, std::uint32_t page, std::uint32_t count) {
  for (std::uint32_t index = count; index-- > 0;) bench.write(page * 512 + index);
}

TEST(SFtl, TheFormChangesAbove90AndBelow80Percent) {
  Bench bench("s-ftl", "");
  fill_six_pages(bench);
  // 66 bytes and 4 a head: 444 heads are the most within 90% of 2048, and 393 the most under 80%.
  scatter(bench, 0, 443);
  EXPECT_EQ(bench["map.cache_used_bytes"], 66 + 4 * 444);
  bench.write(511);
  EXPECT_EQ(bench["map.cache_used_bytes"], 2048);
  bench.write(0, 52);
  EXPECT_EQ(bench["map.pages.mean_heads"], 394);
  EXPECT_EQ(bench["map.cache_used_bytes"], 2048);
  bench.write(52);
  EXPECT_EQ(bench["map.cache_used_bytes"], 66 + 4 * 393);
}

TEST(SFtl, ASmallPageGetsOneSecondChance) {
  for (const bool chance : {true, false}) {
    Bench bench("s-ftl", fmt::format("ftl.map_cache=4200B ftl.second_chance={}", chance));
    fill_six_pages(bench);
    for (const std::uint32_t page : {1, 2, 3, 4, 5}) scatter(bench, page, 512);
    bench.go_cold();
    for (const std::uint32_t page : {0, 1, 2, 3}) bench.read(page * 512);
    EXPECT_EQ(bench.read(0).size(), chance ? 1 : 2);
    for (const std::uint32_t page : {4, 5, 1, 2, 3}) bench.read(page * 512);
    EXPECT_EQ(bench.read(0).size(), 2);
  }
}

TEST(SFtl, SparseVictimsParkUntilTheAreaIsFull) {
  Bench bench("s-ftl", "ftl.map_cache=2KiB");
  fill_six_pages(bench);
  scatter(bench, 5, 512);
  bench.go_cold();
  // Page 5 takes the whole cache. 25 entries are under 5% of 512, and 26 are not.
  const auto evict = [&](std::uint32_t page, std::uint32_t dirty) {
    bench.write(page * 512, dirty);
    const Lines lines = bench.read(5 * 512);
    return std::ranges::count(lines, fmt::format("program map {}", page)) == 0 ? "parked"
                                                                               : "written";
  };
  EXPECT_STREQ(evict(0, 26), "written");
  EXPECT_STREQ(evict(1, 25), "parked");
  EXPECT_STREQ(evict(2, 25), "parked");
  EXPECT_STREQ(evict(3, 1), "written");
  EXPECT_EQ(bench.read(512), Lines{"read data 512"});
  // They rejoin their page, which makes it 26.
  bench.write(512 + 100);
  EXPECT_STREQ(evict(1, 1), "written");
  EXPECT_EQ(bench.go_cold(), (Lines{"read map 2", "program map 2"}));
  for (const std::uint32_t unit : {512, 536, 612, 1024, 1048, 1049}) bench.read(unit);
}

}  // namespace
}  // namespace ssdtlm::test
