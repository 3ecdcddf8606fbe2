// The demand-paged schemes in a whole drive, against closed forms.

#include "firmware/page_mapped/demand_map/translation_image.hpp"
#include "hw/nand/nand_die.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/observe/results/bandwidth_model.hpp"
#include "tb/tests/demand_map/bench.hpp"
#include "tb/tests/demand_map/least_spare.hpp"

namespace ssdtlm::test {
namespace {

/// The drive of Parallel-DFTL's Table 3: a page takes 100 us on the bus.
const std::string eight_dies =
    "tiny ideal geometry.channels=8 geometry.blocks_per_plane=128 nand.t_read=25us "
    "nand.t_program=200us bus.rate=40.96MT/s ";
const std::string small_pages =
    "tiny ideal geometry.channels=4 geometry.page_size=2KiB workload.request_size=2KiB ";

TEST(DftlDrive, HitsAsOftenAsItsCacheCoversTheSpan) {
  for (const int entries : {768, 1536, 2304}) {
    const std::string words =
        fmt::format("tiny ftl.scheme=dftl workload.span=12MiB ftl.map_cache={}B ", entries * 8);
    const Result warm_up = simulate(words + "workload.requests=30000");
    const Result all = simulate(words + "workload.requests=50000");
    EXPECT_NEAR((all["map.read_hits"] - warm_up["map.read_hits"]) / 20000, entries / 3072.0, 0.02);
    EXPECT_EQ(all["flash.reads.map"], all["map.read_misses"]);
    EXPECT_EQ(all["map.requests.read_misses"], all["map.read_misses"]);
    EXPECT_EQ(all["map.first_touch_misses"], 3072);
    EXPECT_EQ(all["map.evictions.clean"], all["map.read_misses"] - entries);
    EXPECT_FALSE(all.says("never filled"));
  }
}

TEST(DftlDrive, WithAWarmCacheOfTheWholeMapReadsAsThePageMapDoes) {
  const std::string words = "tiny workload.span=1MiB workload.requests=";
  const Result warm_up = simulate(words + "5000 ftl.scheme=dftl");
  const Result all = simulate(words + "8000 ftl.scheme=dftl");
  EXPECT_EQ(all["flash.reads.total"] - warm_up["flash.reads.total"],
            simulate(words + "3000")["flash.reads.total"]);
  EXPECT_EQ(all["flash.programs.total"], 0);
  EXPECT_TRUE(all.says("never filled"));
}

TEST(DftlDrive, SixteenGigabytesOfSmallPagesHaveA64KiBDirectory) {
  const Result result = simulate(
      "tiny ftl.scheme=dftl geometry.page_size=2KiB geometry.blocks_per_plane=163840 "
      "ftl.spare_factor=0.2 ftl.map_cache=32KiB workload.requests=1");
  EXPECT_EQ(result["drive.capacity_bytes"], 16.0 * (1U << 30U));
  EXPECT_EQ(result["map.translation_pages"], 16384);
  EXPECT_EQ(result["map.ram_bytes"], (64 + 32) * 1024);
}

TEST(DftlDrive, TheCountersOfTable5AddUpToTheDies) {
  const Result result = simulate(
      "tiny ftl.scheme=dftl ftl.map_cache=1KiB precondition.mode=full workload.pattern=randrw "
      "workload.requests=6000 geometry.pages_per_block=8 geometry.blocks_per_plane=512 "
      "ftl.map_spare_factor=0 ftl.map_blocks=fixed");
  for (const std::string kind : {"reads", "writes"}) {
    double overhead = 0;
    for (const auto& count : result.json["map"]["overhead"][kind]) {
      EXPECT_GT(count.get<double>(), 0);
      overhead += count.get<double>();
    }
    const std::string at_dies = kind == "reads" ? "flash.reads." : "flash.programs.";
    EXPECT_EQ(overhead, result[at_dies + "total"] - result[at_dies + "host"]);
    EXPECT_EQ(result["map.overhead." + kind + ".map_in_gc"], result["map.gc.slots_moved"]);
  }
  EXPECT_EQ(result["flash.erases.map"], result["map.gc.victims"]);
  EXPECT_EQ(result["flash.erases.gc"], result["gc.victims"]);
  EXPECT_FALSE(result.says("Translation pages take"));
}

/// Every translation page is in use, and the map has no spare of its own.
const std::string crowded_map =
    "tiny ftl.scheme=dftl geometry.page_size=512B geometry.pages_per_block=8 "
    "ftl.map_spare_factor=0 ftl.map_cache=16B workload.request_size=512B ";

// Greedy over one pool takes the cheapest block of either kind. With a quarter of the units in use
// some block is always empty, so it never copies.
TEST(DftlDrive, DataAndMapCompeteForTheSpare) {
  const std::string words =
      crowded_map +
      "geometry.blocks_per_plane=1024 ftl.spare_factor=0.1 workload.alignment=2KiB "
      "workload.pattern=randwrite workload.requests=8000 ";
  const Result shared = simulate(words);
  EXPECT_GT(shared["gc.victims"] * shared["map.gc.victims"], 0);
  EXPECT_LT(shared["gc.slots_moved"] + shared["map.gc.slots_moved"], 80);
  EXPECT_GT(simulate(words + "ftl.map_blocks=fixed")["map.gc.slots_moved"], 8000);
}

// The map is so short of blocks that it would have data collected while recovery mends it.
TEST(DftlDrive, SurvivesPowerCutsWhileDataAndMapShareTheSpare) {
  for (const std::string directory : {"off", "8KiB"}) {
    const Result result = simulate(
        crowded_map +
        "geometry.pages_per_block=4 geometry.blocks_per_plane=160 geometry.planes_per_die=2 "
        "ftl.spare_factor=0.2 buffer.size=8KiB workload.pattern=randrw workload.queue_depth=4 "
        "workload.requests=5000 power.cut_at_operation=4000 power.spacing=random "
        "power.max_cuts=200 power.directory_interval=" +
        directory);
    EXPECT_GT(result["power.recovery.count"], 10);
  }
}

TEST(DftlDrive, SpareRamBecomesAWriteBuffer) {
  const std::string words =
      "tiny ideal workload.pattern=randwrite workload.span=128KiB workload.requests=2000 ";
  const Result cached = simulate(words + "ftl.scheme=dftl ftl.map_cache=1KiB ftl.ram=1MiB");
  EXPECT_EQ(cached["map.ram_to_buffer_bytes"], (1024 - 4) * 1024);
  EXPECT_LT(cached["flash.programs.host"], 200);
  // 3072 units take three translation pages, and 12 KiB as a whole map.
  EXPECT_EQ(simulate(words + "ftl.scheme=dftl ftl.ram=8KiB")["map.cache_bytes"], 8192 - 3 * 4);
  EXPECT_TRUE(attempt(words + "ftl.ram=1MiB buffer.size=1MiB").says("needs 1036KiB"));
  const Result refused = attempt(words + "ftl.ram=8KiB");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(refused.says("ftl.ram: with these settings the scheme needs 12KiB")) << refused.err;
}

/// After the first request, exchanges two entries in every translation page in the die.
struct MapCorrupter final : CompletionListener {
  explicit MapCorrupter(const Geometry& drive) : geometry(drive) {}

  void completed(const Completion& /*completion*/) override {
    if (std::exchange(done, true)) return;
    auto& die = dynamic_cast<NandDie&>(*sc_core::sc_find_object("drive.channel0.chip0_die0"));
    for (PageAddress at; at.block < geometry.blocks_per_plane; ++at.block) {
      for (at.page = 0; at.page < geometry.pages_per_block; ++at.page) {
        for (const Slot& slot : die.array().page(at).slots) {
          if (slot.spare.kind == SlotKind::metadata) swap_entries(const_cast<Slot&>(slot).data);
        }
      }
    }
  }

  void swap_entries(Data& data) const {
    TranslationImage image(geometry);
    image.parts()[0] = data;
    std::array<Mapping, 2> swapped{{{MapKey{5}, image.get(6)}, {MapKey{6}, image.get(5)}}};
    image.apply(swapped);
    data = image.parts()[0];
  }

  const Geometry& geometry;
  bool done = false;
};

class DemandScheme : public testing::TestWithParam<std::string> {
 protected:
  static std::string smallest_cache() {
    return fmt::format("tiny precondition.mode=full ftl.scheme={} ftl.map_cache={} ", GetParam(),
                       GetParam() == "s-ftl" ? "4KiB" : "8B");
  }
};

TEST_P(DemandScheme, HasNoCopyOfTheMapButThatInTheDies) {
  const Outcome outcome = Sandbox().in_child([] {
    Simulation simulation(settings_from(
        "geometry.channels=1 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
        "geometry.planes_per_die=1 geometry.pages_per_block=16 geometry.page_size=4KiB "
        "workload.pattern=read workload.queue_depth=1 workload.requests=2048 ftl.scheme=" +
        GetParam()));
    MapCorrupter corrupter(simulation.drive().geometry());
    simulation.listen(corrupter);
    simulation.run();
    fmt::print("{}", simulation.fault().value_or(""));
    return 0;
  });
  EXPECT_NE(outcome.out.find("wrong data"), std::string::npos) << outcome.out << outcome.err;
}

TEST_P(DemandScheme, FinishesAMixedLoadOnAFullDriveWithTheSmallestCache) {
  const Result result =
      simulate(smallest_cache() +
               "workload.pattern=randrw workload.queue_depth=64 workload.requests=100000");
  EXPECT_EQ(result["requests.completed"], 100000);
  EXPECT_GT(result["gc.victims"] * result["map.gc.victims"], 0);
  EXPECT_GT(result["stages_us.all.map_miss"], 0);
}

TEST_P(DemandScheme, SurvivesFiveOverwritesAtTheLeastSpare) {
  // The large cache is the harder case for unloaded writes, and the small one for map writes.
  for (const std::string cache : {"", "ftl.map_cache=1MiB "}) {
    const std::string words = smallest_cache() + cache +
                              "geometry.planes_per_die=2 geometry.pages_per_block=8 "
                              "geometry.blocks_per_plane=80 workload.pattern=randwrite "
                              "workload.queue_depth=64 workload.requests=6000 ";
    const double least = least_spare_factor(words);
    EXPECT_EQ(attempt(words + fmt::format("ftl.spare_factor={:.6f}", least - 1e-6)).status, 2);
    const Result result = simulate(words + fmt::format("ftl.spare_factor={:.6f}", least));
    EXPECT_TRUE(result.says("Translation pages take"));
    EXPECT_GE(result["requests.bytes_written"], 5 * result["drive.capacity_bytes"]);
  }
}

INSTANTIATE_TEST_SUITE_P(Scheme, DemandScheme, testing::Values("dftl", "parallel-dftl", "s-ftl"));

TEST(ParallelDftlDrive, EightMissesOfOneRequestShareALoad) {
  const std::string words = eight_dies + "precondition.mode=full precondition.fill=0.1 ftl.scheme=";
  const std::vector<Io> read{{0, 'r', 32768, 32768}};
  const Result parallel = simulate(words + "parallel-dftl", read);
  EXPECT_DOUBLE_EQ(parallel["latency_us.all.max"], 250);
  EXPECT_DOUBLE_EQ(parallel["stages_us.all.map_miss"], 125);
  EXPECT_EQ(parallel["flash.reads.map"], 1);
  EXPECT_EQ(parallel["map.merged_loads"], 7);
  const Result serial = simulate(words + "dftl", read);
  EXPECT_DOUBLE_EQ(serial["latency_us.all.max"], 1125);
  EXPECT_DOUBLE_EQ(serial["map.wait_us.load"], 1000);
  EXPECT_EQ(serial["flash.reads.map"], 8);
  EXPECT_EQ(serial["map.requests.read_misses"], 1);

  // Half the depth takes two rounds, and a second request joins the load that is under way.
  EXPECT_DOUBLE_EQ(simulate(words + "parallel-dftl ftl.queue_depth=4", read)["latency_us.all.max"],
                   500);
  EXPECT_EQ(simulate(words + "parallel-dftl", {{0, 'r', 0}, {60, 'r', 4096}})["flash.reads.map"],
            1);
}

TEST(ParallelDftlDrive, APartialWriteStillLoads) {
  const std::string words = eight_dies + "ftl.scheme=parallel-dftl";
  EXPECT_DOUBLE_EQ(simulate(words, {{0, 'w', 0, 4096}})["latency_us.all.max"], 300);
  EXPECT_DOUBLE_EQ(simulate(words, {{0, 'w', 0, 512}})["latency_us.all.max"], 125 + 125 + 300);
}

TEST(ParallelDftlDrive, OutrunsOneTranslationAtATime) {
  const std::string words = eight_dies + "ftl.map_cache=1KiB workload.requests=5000 ftl.scheme=";
  EXPECT_LE(simulate(words + "dftl")["throughput.iops"], 8000);
  EXPECT_GT(simulate(words + "parallel-dftl")["throughput.iops"], 16000);
}

// It prints the manual's table, and asserts what the manual says of it.
TEST(ParallelDftlDrive, PartsFromTheAnalyticalModel) {
  for (const double writes : {0.0, 0.2, 0.5}) {
    const std::string words = fmt::format(
        "{} workload.span=32MiB workload.pattern=randrw workload.read_fraction={} "
        "workload.requests=24000 ",
        eight_dies, 1 - writes);
    const double page = simulate(words)["throughput.mb_per_s"];
    const double page_model = BandwidthModel{.write_ratio = writes}.page();
    EXPECT_LT(page, page_model);
    for (const int entries : {2048, 7372}) {
      fmt::print("| {} | {:.0f} / {:.0f} |", writes, page, page_model);
      double slower = 0;
      for (const std::string scheme : {"dftl", "parallel-dftl"}) {
        const Result result =
            simulate(fmt::format("{} ftl.scheme={} ftl.map_cache={}B", words, scheme, entries * 8));
        const BandwidthModel model{result["map.hit_ratio"], writes};
        const double modelled = scheme == "dftl" ? model.dftl() : model.parallel_dftl();
        const double measured = result["throughput.mb_per_s"];
        const double misses = result["map.read_misses"] + result["map.write_misses"];
        const double written = result["map.page_writes.write_back"];
        EXPECT_TRUE(writes == 0 ? measured < modelled
                                : written < (scheme == "dftl" ? 0.1 : 0.5) * writes * misses);
        EXPECT_GT(measured, std::exchange(slower, measured));
        fmt::print(" {:.2f} | {:.0f} / {:.0f} |", model.hit_ratio, measured, modelled);
      }
      fmt::print("\n");
    }
  }
}

TEST(ParallelDftlDrive, TheModelIsACommand) {
  const Sandbox sandbox;
  EXPECT_NE(
      sandbox.ssdtlm({"bandwidth-model", "0.7", "0.5", "32"}).out.find("parallel-dftl  597.5"),
      std::string::npos);
  EXPECT_EQ(sandbox.ssdtlm({"bandwidth-model", "70", "0.5", "32"}).status, 2);
}

TEST(SFtlDrive, ReadsEachTranslationPageOfASequentialFillOnce) {
  const std::string words =
      small_pages +
      "geometry.blocks_per_plane=700 precondition.mode=full workload.span=256MiB "
      "ftl.map_cache=64KiB workload.requests=20000 ftl.scheme=";
  const Result result = simulate(words + "s-ftl");
  EXPECT_EQ(result["map.pages.mean_bytes"], 70);
  EXPECT_EQ(result["flash.reads.map"], 256);
  EXPECT_EQ(result["map.first_touch_misses"], 256);
  EXPECT_LT(simulate(words + "dftl")["map.hit_ratio"], 0.1);
}

TEST(SFtlDrive, StripesStayRunsUnderGarbageCollectionAndBadBlocks) {
  const std::string words =
      small_pages +
      "ftl.scheme=s-ftl geometry.blocks_per_plane=128 precondition.mode=full "
      "nand.factory_bad_blocks=0.02 workload.pattern=write "
      "workload.request_size=64KiB workload.requests=1536 workload.queue_depth=1 ";
  const Result result = simulate(words);
  EXPECT_GT(result["gc.victims"], 500);
  EXPECT_LT(result["map.pages.mean_bytes"], 0.05 * 2048);
  EXPECT_GT(simulate(words + "ftl.whole_stripes=false")["map.pages.mean_bytes"], 0.5 * 2048);
}

TEST(SFtlDrive, IsChargedForTheRunsThatOverwritesLeave) {
  constexpr std::uint64_t units = 16 * 512;
  for (const double share : {0.05, 0.2, 0.5, 0.8}) {
    Random random(1, "overwrites");
    std::vector<Io> load;
    for (std::uint64_t unit = 0; unit < units; ++unit) {
      if (!random.chance(share)) continue;
      load.push_back({0, 'w', unit * 2048, 2048});
      std::swap(load.back(), load[random.below(load.size())]);
    }
    const Result result = simulate(small_pages +
                                       "ftl.scheme=s-ftl precondition.mode=full "
                                       "ftl.spare_factor=0.5 trace.queue_depth=1",
                                   load);
    const double runs = 1 + 511 * (1 - (1 - share) * (1 - share));
    EXPECT_NEAR(result["map.pages.mean_heads"], runs, 0.02 * runs + 5);
    EXPECT_EQ(result["map.pages.in_flash_form"], share == 0.8 ? 16 : 0);
    EXPECT_DOUBLE_EQ(result["map.pages.mean_bytes"],
                     share == 0.8 ? 2048 : 66 + 4 * result["map.pages.mean_heads"]);
  }
}

// A fifth of the pages are overwritten singly: a page takes 806 bytes with one bit, 542 with two.
TEST(SFtlDrive, TheSecondBitGainsWhereLongRunsAreOftenSplit) {
  const auto hits = [](const std::string& words) {
    return simulate(
        "tiny ideal geometry.page_size=2KiB geometry.blocks_per_plane=512 "
        "ftl.spare_factor=0.5 precondition.mode=full ftl.scheme=s-ftl workload.span=16MiB "
        "workload.request_size=2KiB workload.queue_depth=1 workload.requests=7300 " +
        words)["map.hit_ratio"];
  };
  const std::string split =
      "workload.pattern=randrw workload.read_fraction=0.75 ftl.map_cache=8KiB ftl.bitmap_bits=";
  EXPECT_GT(hits(split + "2"), hits(split + "1") + 0.05);
}

TEST(SFtlDrive, WritesParkedEntriesWhenIdle) {
  // 29 pages of 70 bytes fit, so the reads push out the page that was written to.
  const std::string words = small_pages +
                            "geometry.blocks_per_plane=128 precondition.mode=full "
                            "ftl.scheme=s-ftl ftl.map_cache=2KiB ftl.second_chance=false ";
  std::vector<Io> load{{0, 'w', 0, 2048}};
  for (std::uint64_t page = 1; page < 40; ++page) load.push_back({1, 'r', page << 20U, 2048});
  load.push_back({1e6, 'r', 0, 2048});
  const Result result = simulate(words, load);
  EXPECT_EQ(result["map.pages.parked"], 1);
  EXPECT_EQ(result["map.page_writes.idle"], 1);
  EXPECT_EQ(result["flash.programs.map"], 1);
}

TEST(SFtlDrive, RefusesACacheThatCannotHoldAPage) {
  const Result result = attempt("tiny ftl.scheme=s-ftl ftl.map_cache=4095B");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(result.says("ftl.map_cache") && result.says("at least 4KiB")) << result.err;
}

TEST(FittedDrive, ExportsJustTheExtentsOfTheTrace) {
  std::vector<Io> trace;
  for (std::uint64_t extent = 0; extent < 10; ++extent) trace.push_back({0, 'w', extent << 33U});
  const Result result = simulate("tiny geometry.fit=trace trace.extent=4MiB", trace);
  EXPECT_EQ(result.json["config"]["geometry"]["blocks_per_plane"], 214);  // 160 / 0.75
  EXPECT_FALSE(result.says("fitted drive"));
  EXPECT_TRUE(simulate("geometry.fit=trace", {{}}).says("fitted drive"));
  EXPECT_TRUE(attempt("tiny geometry.fit=trace").says("no trace"));

  const Sandbox sandbox;
  simulate(sandbox, "tiny", trace);
  EXPECT_EQ(
      simulate(sandbox, "tiny geometry.fit=trace trace.extent=4MiB flows.0.trace.file=trace.spc")
          ["drive.capacity_bytes"],
      result["drive.capacity_bytes"]);
}

TEST(SteadyDemandMap, IsAgedByItsDataAndNotByItsTranslationPages) {
  // Filling alone makes this cache write more translation pages than the drive has pages.
  const Result result = simulate(
      "tiny ftl.scheme=mrsm ftl.map_cache=512B precondition.mode=steady "
      "workload.pattern=randwrite workload.requests=300");
  EXPECT_GT(result["write_amplification_parts.gc"], 0.5);
}

}  // namespace
}  // namespace ssdtlm::test
