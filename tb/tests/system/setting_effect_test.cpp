// No setting does nothing. The test walks the declarations, so a new setting fails it
// until it changes the results of some scene below.

#include <algorithm>
#include <set>

#include "firmware/core/ftl.hpp"
#include "tb/tests/support/archives.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

constexpr int effect_shards = 8;

const std::string small_busy_drive =
    "tiny geometry.channels=2 geometry.dies_per_chip=2 geometry.planes_per_die=2 "
    "geometry.blocks_per_plane=32 "
    "geometry.pages_per_block=8 ftl.spare_factor=0.4 precondition.mode=full "
    "workload.pattern=randrw workload.requests=600 "
    "workload.request_size=12KiB workload.alignment=2KiB ";

/// It switches on mechanisms whose settings cannot matter otherwise.
struct Scene {
  std::string words;
  std::string likely;  ///< Parts of the keys for which it is tried early, to save time.
};

void add_scheme_scenes(std::vector<Scene>& scenes) {
  const std::string small_pages =
      "geometry.page_size=2KiB geometry.blocks_per_plane=128 ftl.scheme=";
  const std::string cached =
      "workload.distribution=hot-cold workload.requests=1500 ftl.map_cache=2KiB " + small_pages;
  const std::string logs =
      "precondition.fill=0.02 ftl.log_fraction=0.01 workload.request_size=2KiB "
      "workload.span=256KiB " +
      small_pages;
  const std::vector<Scene> own{
      {cached + "dftl", "ftl.map ftl.batch ftl.clean ftl.protected ftl.trans"},
      {cached + "dftl ftl.map_cache=16KiB workload.distribution=uniform workload.requests=3000",
       "ftl.lazy"},
      {cached + "parallel-dftl ftl.map_replacement=limited-parallel-lru",
       "ftl.lru ftl.write_back ftl.queue ftl.keep"},
      {cached + "parallel-dftl workload.queue_depth=1", "ftl.short"},
      {cached + "parallel-dftl ftl.clean_first=off", "ftl.group"},
      {cached + "s-ftl ftl.map_cache=3KiB workload.request_size=2KiB",
       "ftl.second s_ftl bitmap park dirty"},
      {small_pages + "dftl power.directory_interval=64KiB", "expect_cuts"},
      {small_pages + "dftl power.cut_at_operation=300", "power."},
      {"ftl.scheme=vpi ftl.log_fraction=0.01 vpi.associativity=1 workload.span=1MiB",
       "erase_unused"},
      {logs + "vpi", "vpi. vbp. ftl.log"},
      {logs + "da-ftl", "da_ftl."},
      {logs + "blog", "blog."},
      {small_pages + "asa asa.sample_size=8", "cluster classify"},
  };
  scenes.insert(scenes.end(), own.begin(), own.end());
  for (const std::string& scheme : Registry<FtlFactory>::names())
    scenes.push_back({small_pages + scheme, scheme + "."});
}

std::vector<Scene> superblock_and_ageing_scenes() {
  return {
      {"ftl.superblock_dies=4 geometry.pages_per_block=12 flash.one_shot=on workload.requests=2000",
       "parity erase_dies padding bits_per_cell slc.cache"},
      {"ftl.superblock_dies=4 geometry.pages_per_block=12 slc.cache=on slc.fixed=0.05", "slc."},
      {"precondition.mode=steady precondition.method=writes workload.requests=auto "
       "steady_state.max_requests=300 geometry.pages_per_block=16",
       "precondition.passes steady_state shrink"},
      {"ftl.superblock_dies=2 nvme.namespaces=2 flows.1.name=b", "reserved_namespaces"},
      {"ftl.superblock_dies=2", "zns.namespaces"},
      {"ftl.superblock_dies=2 zns.namespaces=1 workload.zone_append=true",
       "zns. cycles.zone open_zones zone_append"},
      {"ftl.superblock_dies=2 zns.namespaces=1 host_log.enabled=true host_log.spare_factor=0.4",
       "host_log."},
      {"ftl.superblock_dies=2 zns.namespaces=1 host_log.enabled=true host_log.spare_factor=0.4 "
       "host_log.handles=3 workload.handle_ranges=512KiB",
       "handle_ranges"},
      {"ftl.superblock_dies=2 fdp.handles=3", "placement_handle reclaim_group"},
      {"ftl.superblock_dies=2 fdp.handles=1 workload.requests=2000", "fdp."},
  };
}

std::vector<Scene> effect_scenes() {
  std::vector<Scene> scenes{
      {"flash.scheduler=out-of-order flash.multi_plane=true flash.cache_read=true "
       "flash.cache_program=true bus.rate=100MT/s",
       "overtakes search_window bsy arbiter"},
      {"flash.suspend=both", "suspend resume"},
      {"flash.plane_reads=true flash.partial_reads=true geometry.page_size=16KiB",
       "planes_per_group partial_read"},
      {"nand.bit_error_rate=0.014 nand.endurance=20", "error retr initial_erases correctable"},
      {"nand.bit_error_rate=0.004 nand.retention_time=20ms",
       "retention initial_age disturb refresh."},
      {"nand.bit_error_rate=0.03 ftl.superblock_dies=4 geometry.pages_per_block=12 slc.cache=on "
       "slc.fixed=0.05 workload.span=256KiB",
       "slc_error"},
      {"ftl.superblock_dies=4 ftl.parity_stripe=4 ftl.spare_factor=0.6 nand.failed_die=0.0.0",
       "failed_die die_fails"},
      {"nand.program_failure_rate=0.02 nand.erase_failure_rate=0.1", "grown"},
      {"gc.policy=d-choices gc.copy_back=true workload.requests=2000",
       "gc.choices copy_back copy_to wear."},
      {"gc.idle_threshold=0.3 workload.arrivals=bursty workload.iops=100", "idle_time burst iops"},
      {"buffer.size=64KiB", "whole_commands"},
      {"buffer.size=256KiB workload.queue_depth=1", "buffer"},
      {"precondition.mode=aged precondition.used=0.5 precondition.valid=0.2", "precondition."},
      {"host.interface=sata workload.trim_fraction=0.1", "sata."},
      {"nvme.interrupts=true nvme.coalesce_count=4", "interrupt coalesce"},
      {"nvme.namespaces=2 nvme.arbitration=weighted controller.command_slots=2 flows.0.name=a "
       "flows.0.weight=4 flows.1.weight=3",
       "flow. arbitration"},
      {"phases.0.name=a", "phase."},
      {"memory.tables=sram", "sram"},
      {"controller.frequency=2GHz", "voltage"},
      {"memory.tables=host", "host_memory memory_latency"},
      {"host.submit_time=1ms", "host.threads"},
      {"read_cache.size=256KiB workload.pattern=read flows.0.name=a flows.1.name=b", "read_cache"},
      {"power.hold_up=1s workload.flush_fraction=0.1 buffer.size=64KiB", "free_flush"},
      {"accelerators.map_lookup.enabled=true accelerators.victim_search.enabled=true "
       "accelerators.gc_copy.enabled=true",
       "accelerator offload"},
      {"workload.pattern=rw", "streaming"},
      {"workload.reuse=1MiB:50 workload.region_reuse=4MiB:80 workload.area_reuse=2MiB:50 "
       "workload.area_size=2MiB workload.write_region_reuse=1MiB:50",
       "reuse_ region_size area_size"},
      {"workload.distribution=zipf", "zipf"},
      {"workload.distribution=hot-cold", "hot_"},
      {"workload.distribution=zoned", "workload.zones"},
      {"trace.file=mixed.txt", "trace."},
      {"trace.file=wide.txt geometry.channels=3", "address_policy extent"},
      {"trace.file=damaged.txt", "bad_lines"},
      {"trace.file=both.tar trace.member=mixed", "member"},
      {"trace.file=blkparse.txt", "blkparse"},
      {"trace.file=placed.csv", "use_handles send_invalid"},
      {"trace.file=zoned.csv ftl.superblock_dies=2 zns.namespaces=1",
       "trace.zone_ cycles.zone_report"},
      {"trace.file=table.csv trace.columns=time=1,op=2,offset=3,size=4 trace.time_unit=us "
       "trace.offset_unit=512B trace.size_unit=512B",
       "trace."},
  };
  for (const Scene& scene : superblock_and_ageing_scenes()) scenes.push_back(scene);
  add_scheme_scenes(scenes);
  return scenes;
}

void write_effect_traces(const Sandbox& sandbox) {
  std::string mixed;
  std::string wide;
  std::string blkparse;
  std::string table;
  for (std::uint64_t i = 0; i < 60; ++i) {
    mixed +=
        fmt::format("{} {} {} 8 {}\n", (i ^ 4U) / 2 * 50'000, i % 2, i * 24, i % 3 == 0 ? 1 : 0);
    wide += fmt::format("{} 0 {} 8 1\n", i * 1000, i % 4 * 100'000'000 + i * 8);
    blkparse +=
        fmt::format("8,0 0 {0} 0.{1:09} 1 Q R {2} + 8 [a]\n8,0 0 {0} 0.{3:09} 1 D R {2} + 16 [a]\n",
                    i, i * 1000, i * 16, i * 1000 + 9);
    table += fmt::format("{},{},{},8\n", i * 100, i % 3 == 0 ? "R" : "W", i * 8);
  }
  sandbox.write("job.fio", "[job]\nrw=write\nbs=4k\nsize=1m\n");
  sandbox.write("mixed.txt", mixed);
  sandbox.write("wide.txt", wide);
  sandbox.write("damaged.txt", mixed + "1 2 three 4 5\n" + mixed);
  sandbox.write("blkparse.txt", blkparse);
  sandbox.write("table.csv", table);
  sandbox.write("placed.csv", "time_us,op,offset,size,handle\n0,write,0,4096,1\n");
  sandbox.write("zoned.csv",
                "time_us,op,offset,size\n0,append,0,2048\n1,read,65536,2048\n2,report,0,0\n");
  sandbox.write("both.tar", archive_of({{"mixed", mixed}, {"blkparse", blkparse}}));
}

/// Values to try where none follows from the declaration.
const std::map<std::string, std::string> chosen_values{
    {"fio.file", "job.fio"},
    {"flow.name", "other"},
    {"nand.failed_die", "1.0.1"},
    {"phase.name", "other"},
    {"ftl.map_spare_factor", "0.95"},
    {"ftl.capacity", "3MiB"},
    {"slc.fixed", "0.1"},
    {"trace.columns", "time=1,op=2,offset=4,size=4"},
    {"trace.devices", "0"},
    {"trace.extent", "12KiB"},
    {"trace.file", "mixed.txt"},
    {"trace.member", "blkparse"},
    {"trace.operations", "read=W,write=R"},
    {"workload.area_reuse", "2MiB:99"},
    {"workload.handle_ranges", "64KiB"},
    {"workload.misalignment", "512B"},
    {"workload.region_reuse", "2MiB:50"},
    {"workload.reuse", "1MiB:50"},
    {"workload.write_region_reuse", "1MiB:50"},
    {"workload.write_reuse", "1MiB:50"},
    {"workload.write_sweeps", "1MiB:50"},
    {"workload.sizes", "4KiB:1,8KiB:1"},
    {"workload.write_sizes", "4KiB:1,8KiB:1"},
    {"workload.zones", "90/1:10/99"},
};

std::vector<std::string> values_to_try(const SettingSpec& spec) {
  if (chosen_values.contains(spec.key)) return {chosen_values.at(spec.key)};
  switch (spec.kind) {
    case SettingKind::flag:
      return {"true", "false"};
    case SettingKind::choice:
      return spec.choices();
    case SettingKind::count:
      return {"2", "1", "37", "1000"};
    case SettingKind::number:
      return {"0.3", "3", "0.01", "1"};
    case SettingKind::duration:
    case SettingKind::durations:
      return {"7us", "30ms"};
    case SettingKind::size:
      return {"2KiB", "64KiB", "64B", "1MiB"};
    default:
      return {spec.dimension() ? format_quantity(70'000'000, *spec.dimension()) : ""};
  }
}

class EverySetting : public testing::TestWithParam<int> {
 protected:
  EverySetting() { write_effect_traces(sandbox_); }

  bool has_an_effect(const SettingSpec& spec) {
    std::vector<Scene> scenes = effect_scenes();
    const auto unlikely =
        std::stable_partition(scenes.begin(), scenes.end(), [&](const Scene& scene) {
          return std::ranges::any_of(split(scene.likely, ' '), [&](std::string_view part) {
            return spec.key.find(part) != std::string::npos;
          });
        });
    scenes.insert(unlikely, Scene{});
    return std::ranges::any_of(scenes,
                               [&](const Scene& scene) { return matters_in(scene.words, spec); });
  }

  bool matters_in(const std::string& scene, const SettingSpec& spec) {
    if (!baselines_.contains(scene))
      baselines_[scene] = figures_of(attempt(sandbox_, small_busy_drive + scene));
    std::string key = spec.key;
    if (key.starts_with("flow.") || key.starts_with("phase.")) key.insert(key.find('.'), "s.0");
    for (const std::string& value : values_to_try(spec)) {
      const Result changed =
          attempt(sandbox_, fmt::format("{}{} {}={}", small_busy_drive, scene, key, value));
      EXPECT_NE(changed.status, 3) << scene << " " << spec.key << "=" << value << "\n"
                                   << changed.err;
      if (changed.status != 0) continue;
      const bool differs = figures_of(changed) != baselines_[scene];
      const std::size_t warning = changed.err.find("no effect here");
      const bool called_idle = warning != std::string::npos &&
                               (changed.err.find(spec.key + ",", warning) != std::string::npos ||
                                changed.err.find(spec.key + ".\n", warning) != std::string::npos);
      if (differs && !called_idle) return true;
      if (called_idle) return false;
    }
    return false;
  }

 private:
  /// Without what merely repeats the settings. Null for a run that was refused.
  static nlohmann::json figures_of(const Result& result) {
    nlohmann::json figures = result.json;
    if (figures.is_null()) return figures;
    for (const char* echo : {"config", "warnings", "workload", "trace", "drive", "simulator"})
      figures.erase(echo);
    return figures;
  }

  Sandbox sandbox_;
  std::map<std::string, nlohmann::json> baselines_;
};

/// The first is tested below, and the second, which only a driver sees, in nvme/.
const std::set<std::string> tested_elsewhere{"trace.format", "nvme.lba_size"};

TEST_P(EverySetting, ChangesSomeResult) {
  int place = 0;
  for (const auto& [key, spec] : declared_settings()) {
    if (place++ % effect_shards == GetParam() && !key.starts_with("sample.") &&
        !tested_elsewhere.contains(key)) {
      EXPECT_TRUE(has_an_effect(spec)) << key;
    }
  }
}

/// A format that is named either is the one detected, or makes the file an error.
TEST(TraceFormatSetting, DecidesWhetherAFileIsRead) {
  EXPECT_EQ(attempt("trace.format=spc", {Io{}}).status, 0);
  EXPECT_EQ(attempt("trace.format=msr", {Io{}}).status, 2);
}

TEST_F(EverySetting, OneThatDoesNothingIsCaught) {
  const SettingSpec& idle =
      declare_setting({.key = "planted.idle", .initial = "false"}, SettingKind::flag);
  EXPECT_FALSE(matters_in("", idle));
}

INSTANTIATE_TEST_SUITE_P(Shard, EverySetting, testing::Range(0, effect_shards));

}  // namespace
}  // namespace ssdtlm::test
