// Which settings a snapshot depends on.

#include <zstd.h>

#include <gmock/gmock.h>

#include "firmware/core/ftl.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/archives.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

nlohmann::json plan_of(const Sandbox& sandbox, const std::string& words) {
  return nlohmann::json::parse(with_settings(sandbox, {"snapshot", "plan"}, words).out);
}

/// Where the first value that the declaration suggests does not go with the others.
const std::map<std::string, std::string> neutral_values{
    {"bus.arbiter", "round-robin"},
    {"bus.rate", "100MT/s"},
    {"controller.frequency", "unlimited"},
    {"ecc.codeword", "1KiB"},
    {"host.span", "256KiB"},
    {"memory.tables", "sram"},
    {"nvme.host_memory", "1MiB"},
    {"read_cache.size", "16KiB"},
    {"read_cache.trigger", "4"},
    {"pcie.generation", "3"},
    {"pcie.lanes", "2"},
    {"pcie.max_payload", "128B"},
    {"flash.suspend", "both"},
    {"nvme.coalesce_count", "2"},
    {"nvme.namespaces", "2"},
    {"onfi.row_cycles", "4"},
    {"trace.address_policy", "wrap"},
    {"trace.columns", "time=1,op=2,offset=3,size=4"},
    {"trace.devices", "0"},
    {"trace.file", "table.tar"},
    {"trace.member", "table.csv"},
    {"trace.format", "columns"},
    {"trace.from", "1ns"},
    {"trace.operations", "read=W,write=R"},
    {"trace.until", "1s"},
    {"trace.requests", "9"},
    {"trace.queue_depth", "2"},
    {"flow.name", "other"},
    {"phase.name", "other"},
    {"flow.weight", "3"},
    {"flow.namespace", "2"},
    {"workload.requests", "9"},
    {"workload.span", "64KiB"},
    {"workload.sizes", "4KiB:1,8KiB:1"},
    {"workload.write_sizes", "2KiB:1"},
    {"workload.misalignment", "512B"},
    {"workload.reuse", "32KiB:50"},
    {"workload.write_reuse", "32KiB:50"},
    {"workload.region_reuse", "32KiB:50"},
    {"workload.area_reuse", "32KiB:50"},
    {"workload.write_region_reuse", "32KiB:50"},
    {"workload.write_sweeps", "32KiB:50"},
    {"trace.zone_size", "1MiB"},
    {"workload.zones", "90/1:10/99"},
    {"workload.burst_factor", "3"},
    {"workload.burst_requests", "3"},
    {"workload.iops", "300"},
    {"workload.across_fraction", "0.01"},
    {"nand.error_growth", "3"},
    {"energy.voltage_slope", "0.5"},
    {"fio.file", "job.fio"},
    {"power.cut_after", "1ms"},
};

std::string another_value(const SettingSpec& spec) {
  if (neutral_values.contains(spec.key)) return neutral_values.at(spec.key);
  const std::string usual = spec.format(spec.plain_value());
  switch (spec.kind) {
    case SettingKind::flag:
      return usual == "true" ? "false" : "true";
    case SettingKind::choice:
      return spec.choices()[spec.choices().back() == usual ? 0 : spec.choices().size() - 1];
    case SettingKind::count:
      return usual == "1" ? "2" : "1";
    case SettingKind::number:
      return "0.3";
    case SettingKind::duration:
    case SettingKind::durations:
      return "7us";
    case SettingKind::size:
      return "2KiB";
    default:
      return spec.dimension() ? format_quantity(70'000'000, *spec.dimension()) : "";
  }
}

/// Another value for each setting that is said not to matter, in sets that can go together.
std::vector<std::string> neutral_changes(const nlohmann::json& others) {
  std::map<std::string, std::string> by_kind;
  for (const auto& keys : others) {
    for (const std::string key : keys) {
      if (key == "geometry.fit" || key == "defaults") continue;  // They change other settings.
      if (key == "workload.random_map") continue;                // It excludes others.
      if (key == "workload.placement_handle" || key == "workload.reclaim_group" ||
          key == "workload.handle_ranges")
        continue;  // These drives have no handles.
      const SettingSpec& spec = find_setting(key);
      const std::string value = another_value(spec);
      EXPECT_NE(spec.parse(value), spec.plain_value()) << key;
      const std::string group = key.substr(0, key.find('.'));
      const bool listed = group == "flow" || group == "phase";
      const bool apart = group == "trace" || group == "fio" || listed;
      const bool sata = key == "host.interface" || key == "controller.frequency";
      by_kind[key == "nand.model"        ? key
              : apart                    ? group
              : sata                     ? "sata"
              : key == "nvme.namespaces" ? "flow"
                                         : "all"] +=
          fmt::format("{}={} ", listed ? group + "s.0" + key.substr(group.size()) : key, value);
    }
  }
  return {by_kind["all"] + by_kind["flow"] + by_kind["phase"] + "flows.1.name=b",
          by_kind["all"] + by_kind["sata"] + by_kind["trace"] + "host.ideal_link=false",
          by_kind["fio"] + by_kind["nand.model"]};
}

/// The key of the saved drive, and all that its file holds after the drive's settings.
std::string saved_state(const Sandbox& sandbox, const std::string& words) {
  const std::string file = save_drive(sandbox, words);
  constexpr std::size_t header = 20;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string sections(std::size_t{1} << 22U, '\0');
  ZSTD_inBuffer in{file.data(), file.size(), header};
  ZSTD_outBuffer out{sections.data(), sections.size(), 0};
  EXPECT_EQ(ZSTD_decompressStream(zstd.get(), &out, &in), 0U);
  sections.resize(out.pos);
  return Snapshot(sandbox.path("aged")).identity().key() + sections.substr(sections.find("\3die"));
}

class NeutralSettings : public testing::TestWithParam<std::string> {};

TEST_P(NeutralSettings, LeaveTheSameState) {
  const Sandbox sandbox;
  sandbox.write("job.fio", "[job]\nrw=write\nbs=4k\nsize=64k\n");
  sandbox.write("table.tar", archive_of({{"table.csv", "0,R,0,1\n1,W,2,1\n2,R,4,1\n3,W,6,1\n"}}));
  const std::string drive = small_aged_drive + GetParam() + " ";
  const bool cut = drive.find("power.") != std::string::npos;
  nlohmann::json others = plan_of(sandbox, drive)["other_settings"];
  if (!cut) others.erase("power_cut");
  const std::string state = saved_state(sandbox, drive);
  for (const std::string& changes : neutral_changes(others))
    EXPECT_TRUE(saved_state(sandbox, drive + changes) == state) << changes;
  EXPECT_FALSE(saved_state(sandbox, drive + "seed=2").ends_with(state.substr(state.size() / 2)));
}

INSTANTIATE_TEST_SUITE_P(
    Seed, NeutralSettings,
    testing::Values("gc.copy_back=true nand.program_failure_rate=0.002 wear.static_gap=2",
                    "ftl.scheme=parallel-dftl ftl.map_cache=512B buffer.size=16KiB "
                    "power.cut_at_operation=50 power.directory_interval=64KiB",
                    "ftl.scheme=vpi", "ftl.scheme=combined ftl.map_cache=2KiB",
                    "ftl.scheme=asa asa.sample_size=8", "ftl.scheme=mrsm ftl.map_cache=512B",
                    "ftl.scheme=superblock buffer.size=16KiB"));

TEST(SnapshotFit, OtherTimingGivesTheRunThatAgeingGives) {
  const Sandbox sandbox;
  save_drive(sandbox, small_aged_drive);
  const std::string other =
      small_aged_drive + "bus.rate=100MT/s controller.cores=1 workload.queue_depth=2 ";
  EXPECT_EQ(simulate(sandbox, other + "--snapshot=aged").comparable(),
            simulate(sandbox, other).comparable());
}

std::string refusal_of_aged(const Sandbox& sandbox, const std::string& words) {
  const Result refused = attempt(sandbox, small_aged_drive + words + " --snapshot=aged");
  EXPECT_EQ(refused.status, 2) << words;
  EXPECT_TRUE(refused.json.is_null());
  return refused.err;
}

TEST(SnapshotFit, ARefusalNamesEachKeyWithBothValues) {
  const Sandbox sandbox;
  save_drive(sandbox, small_aged_drive);
  EXPECT_EQ(refusal_of_aged(sandbox, "gc.policy=fifo geometry.channels=3"),
            "ssdtlm: error: cannot use the snapshot 'aged': it does not fit the settings:\n"
            "  gc.policy is 'greedy' in the snapshot, and 'fifo' here\n"
            "  geometry.channels is '2' in the snapshot, and '3' here\n");
  EXPECT_THAT(refusal_of_aged(sandbox, "power.cut_after=1ms"),
              HasSubstr("power.expect_cuts is not set in the snapshot, and set here"));
}

const std::string small_modern_drive =
    "geometry.channels=2 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
    "geometry.planes_per_die=2 geometry.blocks_per_plane=32 geometry.pages_per_block=16 "
    "ftl.spare_factor=0.4 precondition.mode=steady ";

/// `ssdtlm run` with nothing but `words`, which are written as for `attempt`.
Result run_alone(const Sandbox& sandbox, std::vector<std::string> options,
                 const std::string& words) {
  options.insert(options.begin(), {"run", "--out", "out"});
  Result result{with_settings(sandbox, options, words), {}, {}};
  if (result.status == 0) result.json = nlohmann::json::parse(sandbox.read("out/results.json"));
  return result;
}

TEST(SnapshotFit, ItBringsItsDriveWithItsTiming) {
  const std::string load = "workload.pattern=randrw workload.requests=900 ";
  for (const std::string drive : {"", "plain ", "ftl.scheme=dftl ftl.ram=8KiB ", "ftl.scheme=fast ",
                                  "nand.t_read=33us bus.rate=100MT/s flash.suspend=erase "}) {
    const Sandbox sandbox;
    save_drive(sandbox, small_modern_drive + drive);
    const Result restored = run_alone(sandbox, {"--snapshot=aged"}, load);
    ASSERT_EQ(restored.status, 0) << drive << restored.err;
    EXPECT_EQ(restored.comparable(),
              run_alone(sandbox, {}, small_modern_drive + drive + load).comparable())
        << drive;
  }
}

TEST(SnapshotFit, OnlyWhatIsGivenCanConflict) {
  const Sandbox sandbox;
  save_drive(sandbox, small_modern_drive + "gc.policy=fifo nand.t_read=33us");
  const auto run = [&](const std::string& words) {
    return run_alone(sandbox, {"--snapshot=aged"}, words + " workload.requests=10");
  };
  EXPECT_EQ(run("nand.t_read=44us").json["config"]["nand"]["t_read"], "44us");
  EXPECT_EQ(run("gc.policy=fifo ftl.mapping_unit=4KiB").status, 0);
  EXPECT_THAT(
      run("gc.policy=greedy").err,
      testing::EndsWith("settings:\n  gc.policy is 'fifo' in the snapshot, and 'greedy' here\n"));
  EXPECT_THAT(run("plain").err,
              HasSubstr("ftl.mapping_unit is '4KiB' in the snapshot, and '16KiB' here"));
}

TEST(SnapshotFit, ADriveThatExpectsCutsRunsWithoutOne) {
  const Sandbox sandbox;
  save_drive(sandbox, small_aged_drive + "power.cut_after=1ms");
  EXPECT_EQ(simulate(sandbox, small_aged_drive + "--snapshot=aged").comparable(),
            simulate(sandbox, small_aged_drive + "power.expect_cuts=true").comparable());
}

TEST(SnapshotFit, TheLoadMattersByItsPagesAlone) {
  const Sandbox sandbox;
  const std::string drive =
      "precondition.mode=footprint workload.pattern=read workload.span=64KiB ";
  save_drive(sandbox, small_aged_drive + drive);
  simulate(sandbox, small_aged_drive + drive + "workload.queue_depth=1 --snapshot=aged");
  EXPECT_THAT(refusal_of_aged(sandbox, drive + "workload.offset=64KiB"),
              HasSubstr("writes for the load is 32 pages with the hash"));
}

TEST(SnapshotFit, ASettingThatOneSideLacksMustBeAtItsDefault) {
  const Sandbox sandbox;
  const auto save_with_plugin = [&](const std::string& value) {
    sandbox.in_child([&] {
      declare_setting({.key = "bus.planted", .initial = "1"}, SettingKind::count);
      save_drive(sandbox, small_aged_drive + "bus.planted=" + value);
      return 0;
    });
  };
  save_with_plugin("2");
  EXPECT_THAT(refusal_of_aged(sandbox, ""),
              HasSubstr("is '2' in the snapshot, and not known here"));
  save_with_plugin("1");
  simulate(sandbox, small_aged_drive + "--snapshot=aged");

  save_drive(sandbox, small_aged_drive);
  declare_setting({.key = "bus.planted", .initial = "1"}, SettingKind::count);
  simulate(sandbox, small_aged_drive + "--snapshot=aged");
  EXPECT_THAT(refusal_of_aged(sandbox, "bus.planted=2"),
              HasSubstr("bus.planted is not set in the snapshot, and '2' here"));
}

TEST(SnapshotFit, TimingMattersToASchemeThatLooksAtIt) {
  Registry<FtlFactory>::add({"curious", "", [](FirmwareContext& context) {
                               static_cast<void>(context.settings.value("nand.t_program"));
                               return compose_page_mapped(context, {});
                             }});
  const Sandbox sandbox;
  save_drive(sandbox, small_aged_drive + "ftl.scheme=curious");
  EXPECT_THAT(refusal_of_aged(sandbox, "ftl.scheme=curious nand.t_program=1ms"),
              HasSubstr("nand.t_program is '500us' in the snapshot, and '1ms' here"));
}

}  // namespace
}  // namespace ssdtlm::test
