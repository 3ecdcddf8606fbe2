// Flexible Data Placement, against closed forms, and under power cuts.

#include <cstdlib>
#include <map>

#include <gmock/gmock.h>

#include "hw/base/random.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/snapshot/snapshot_support.hpp"
#include "tb/tests/support/amplification.hpp"
#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

constexpr double page_bytes = 4096;

/// 100 reclaim units of 48 pages.
const std::string hundred_units =
    "tiny ideal geometry.channels=4 geometry.blocks_per_plane=100 geometry.pages_per_block=12 "
    "ftl.superblock_dies=4 gc.pace=paced ftl.spare_factor=0.36 ";
constexpr unsigned unit_pages = 48;
constexpr unsigned user_pages = 64 * unit_pages;

class HandleTrace {
 public:
  void add(const char* op, std::uint64_t page, std::uint64_t pages, unsigned handle) {
    text_ += fmt::format("0,{},{},{},{}\n", op, page * 4096, pages * 4096, handle);
  }
  [[nodiscard]] Result play(const std::string& words) const {
    const Sandbox sandbox;
    sandbox.write("handles.csv", text_);
    return simulate(sandbox, words +
                                 " trace.file=handles.csv trace.queue_depth=1 "
                                 "trace.address_policy=error precondition.mode=none");
  }

 private:
  std::string text_ = "time_us,op,offset,size,handle\n";
};

TEST(FdpAmplification, IsOneIfEachLifetimeHasItsHandle) {
  constexpr unsigned long_loop = 56 * unit_pages;
  constexpr unsigned short_loop = 4 * unit_pages;
  HandleTrace loops;
  for (unsigned page = 0; page < 3 * long_loop; page += 4) {
    loops.add("write", page % long_loop, 4, 0);
    loops.add("write", long_loop + page % short_loop, 4, 1);
  }
  const std::string words = hundred_units + fmt::format("warmup.requests={} ", long_loop);
  const Result apart = loops.play(words + "fdp.handles=2");
  EXPECT_GT(apart["gc.victims"], 100);
  EXPECT_EQ(apart["write_amplification"], 1);
  EXPECT_EQ(apart["fdp.handles.1.host_bytes_written"], long_loop * page_bytes);
  EXPECT_EQ(apart["fdp.media_bytes_written"], 2 * long_loop * page_bytes);
  EXPECT_EQ(apart["fdp.host_bytes_written"], 2 * long_loop * page_bytes);
  EXPECT_NEAR(apart["fdp.media_bytes_erased"], 2 * long_loop * page_bytes,
              2 * unit_pages * page_bytes);
  // The long loop lives for 112 units of writes, and a log of 97 comes round after 97 / 1.5. So
  // half of all pages are copied, once.
  const std::string mixed = words + "trace.use_handles=false ";
  EXPECT_NEAR(loops.play(mixed + "gc.policy=fifo")["write_amplification"], 1.5, 0.05);
  EXPECT_GT(loops.play(mixed + "fdp.handles=2")["write_amplification"], 1.1);
}

TEST(FdpAmplification, FollowsTheFormulaOfFifoWithAUnitLessForEachOpenOne) {
  for (const auto& [handles, persistent] : {std::pair{1, 0}, {7, 0}, {7, 7}}) {
    const Result run = simulate(
        hundred_units + fmt::format("fdp.handles={} fdp.persistent_handles={} gc.policy=fifo "
                                    "precondition.mode=steady precondition.method=computed "
                                    "workload.pattern=randwrite workload.requests=8000",
                                    handles, persistent));
    const double in_use = 100 - 2.5 - (handles - 1) - persistent;
    EXPECT_NEAR(run["write_amplification"] / fifo_amplification(in_use / 64), 1, 0.03)
        << handles << " " << persistent;
  }
}

/// Two handles overwrite a half of the drive each. Then the second's half is trimmed, and written
/// in order. The figures are of that last step.
Result rewrite_after_ageing(const std::string& words) {
  constexpr unsigned half = 38 * unit_pages;
  constexpr unsigned ageing = 3 * half;
  HandleTrace trace;
  Random random(1, "isolation");
  for (unsigned page = 0; page < 2 * half; page += unit_pages)
    trace.add("write", page, unit_pages, page / half);
  for (unsigned write = 0; write < ageing; ++write)
    trace.add("write", write % 2 * half + random.below(half), 1, write % 2);
  trace.add("trim", half, half, 0);
  for (unsigned page = 0; page < 2 * half; page += 8) trace.add("write", half + page % half, 8, 1);
  return trace.play(fmt::format("{} ftl.spare_factor=0.24 fdp.handles=2 warmup.requests={} {}",
                                hundred_units, 76 + ageing + 1 + 2 * unit_pages / 8, words));
}

TEST(FdpIsolation, DecidesWhetherAHandlesUnitsComeFreeWithItsData) {
  const Result initial = rewrite_after_ageing("");
  EXPECT_GT(initial["fdp.handles.0.media_bytes_moved"], 3 * unit_pages * page_bytes);
  for (const char* persistent : {"1", "all"}) {
    const Result apart = rewrite_after_ageing(fmt::format("fdp.persistent_handles={}", persistent));
    EXPECT_EQ(apart["gc.slots_moved"], 0) << persistent;
    EXPECT_NEAR(apart["fdp.handles.1.media_bytes_erased"], apart["fdp.media_bytes_erased"],
                unit_pages * page_bytes);
  }
}

TEST(FdpIsolation, OutlastsAPowerCut) {
  const std::string words =
      hundred_units +
      "fdp.handles=2 workload.handle_ranges=6MiB precondition.mode=workload "
      "workload.pattern=randwrite workload.requests=4000 power.cut_at_operation=10 "
      "ftl.recovery=oob-only fdp.persistent_handles=";
  const auto share_of_one_handle = [](const Result& run) {
    return (run["fdp.handles.0.media_bytes_erased"] + run["fdp.handles.1.media_bytes_erased"]) /
           run["fdp.media_bytes_erased"];
  };
  const Result run = simulate(words + "all");
  EXPECT_EQ(run["power.cuts"], 1);
  EXPECT_NEAR(share_of_one_handle(run), 1, 0.02);
  EXPECT_EQ(run["fdp.handles.0.media_bytes_moved"] + run["fdp.handles.1.media_bytes_moved"],
            run["flash.programs.gc"] * page_bytes);
  EXPECT_LT(share_of_one_handle(simulate(words + "0")), 0.7);
}

TEST(FdpGroups, TakeTheWritesThatNameThemUntilTheyAreFull) {
  const std::string words = hundred_units +
                            "ftl.superblock_dies=2 fdp.handles=2 workload.reclaim_group=1 "
                            "precondition.mode=none workload.pattern=randwrite ";
  const Result within = simulate(words + "workload.span=4MiB workload.requests=4000");
  EXPECT_GT(within["gc.victims"], 0);
  EXPECT_EQ(within["space.redirected_pages"], 0);
  for (const int die : {0, 1, 2, 3})
    EXPECT_EQ(within[fmt::format("dies.{}.utilization", die)] > 0, die >= 2) << die;
  const Result beyond =
      simulate(words + fmt::format("workload.pattern=write workload.requests={}", user_pages));
  EXPECT_NEAR(beyond["space.redirected_pages"], user_pages - 100 * 24, 4 * 24);
}

const std::string one_shot_units =
    hundred_units +
    "geometry.planes_per_die=2 flash.one_shot=on flash.multi_plane=true "
    "buffer.size=96KiB fdp.handles=3 ftl.spare_factor=0.5 ";

TEST(FdpBuffer, GathersAProgramUnitForEachHandle) {
  HandleTrace in_turn;
  for (unsigned page = 0; page < 1800; ++page) in_turn.add("write", page, 1, page % 3);
  const Result run = in_turn.play(one_shot_units);
  EXPECT_EQ(run["flash.programs.total"], 1800);
  EXPECT_EQ(run["fdp.buffer_bytes"], 3 * 6 * page_bytes);
  EXPECT_EQ(run["buffer.size_bytes"], (24 + 3 * 6) * page_bytes);
  // The die with the parity takes half a program unit. Only the last of each handle is padded.
  EXPECT_LT(in_turn.play(one_shot_units + "ftl.parity_stripe=8")["space.padding_pages"], 2 * 3 * 6);

  const std::string budget = fmt::format("ftl.ram={}B workload.requests=1",
                                         run["map.ram_bytes"] + run["buffer.size_bytes"]);
  EXPECT_EQ(attempt(one_shot_units + budget).status, 0);
  EXPECT_THAT(attempt(one_shot_units + budget + " fdp.handles=4").err, HasSubstr("ftl.ram: "));
}

TEST(FdpBuffer, GivesAnOverwrittenUnitToTheLastHandle) {
  HandleTrace trace;
  trace.add("write", 0, 2, 1);
  trace.add("write", 0, 1, 2);
  const Result run = trace.play(one_shot_units);
  EXPECT_EQ(run["fdp.handles.1.media_bytes_written"], page_bytes);
  EXPECT_EQ(run["fdp.handles.2.media_bytes_written"], page_bytes);
  EXPECT_EQ(run["flash.programs.total"], 2 * 6);
}

TEST(FdpHandles, ShareTheSpaceThatThePaceGrants) {
  const Result run = simulate(
      hundred_units +
      "fdp.handles=2 precondition.mode=steady workload.pattern=randwrite workload.duration=1s "
      "flows.0.workload.placement_handle=0 flows.1.workload.placement_handle=1");
  EXPECT_GT(run["gc.write_stalls"], 1000);
  EXPECT_NEAR(run["fdp.handles.0.host_bytes_written"] / run["fdp.handles.1.host_bytes_written"], 1,
              0.1);
}

TEST(FdpHandles, MoveOnWhenTheHostAsksAndRefuseWhatIsUnknown) {
  Drive drive("drive", checked_settings(one_shot_units + "ftl.superblock_dies=2"));
  PlatformHost host("host", drive.host);
  const auto send = [&](CommandExtension::Kind kind, PlacementId id, std::size_t pages) {
    Transfer transfer(pages == 0 ? tlm::TLM_IGNORE_COMMAND : tlm::TLM_WRITE_COMMAND, 0,
                      std::string(pages * 4096, static_cast<char>('a' + id.handle + id.group)));
    transfer.ask_for(kind).get_extension<CommandExtension>()->placement.id = id;
    host.transport(transfer);
    return transfer.get_extension<CommandExtension>()->status;
  };
  const auto pages_left = [&](int group) {
    return drive.statistics().at(fmt::format("fdp.handles.2.groups.{}.available_bytes", group)) /
           page_bytes;
  };
  host.run([&] {
    using enum CommandExtension::Kind;
    EXPECT_EQ(send(none, {2, 1}, 14), CommandStatus::success);
    EXPECT_EQ(pages_left(0), 48);
    EXPECT_EQ(pages_left(1), 48 - 14);
    for (const PlacementId unknown : {PlacementId{3, 0}, PlacementId{0, 2}}) {
      EXPECT_EQ(send(none, unknown, 1), CommandStatus::invalid_field);
      EXPECT_EQ(send(update_handle, unknown, 0), CommandStatus::invalid_field);
    }
    EXPECT_EQ(drive.statistics().at("fdp.host_bytes_written"), 14 * page_bytes);
    EXPECT_EQ(send(update_handle, {2, 1}, 0), CommandStatus::success);
    EXPECT_EQ(pages_left(1), 48);
    // Two rows of 12 pages are programmed, and the other two never.
    EXPECT_EQ(drive.statistics().at("fdp.media_bytes_written"), 24 * page_bytes);
    EXPECT_EQ(host.read(0, 14 * 4096), std::string(14 * 4096, 'd'));
    // The units that were given up come back, or the group's 100 would run out.
    for (int unit = 0; unit < 150; ++unit) {
      send(none, {2, 1}, 1);
      send(update_handle, {2}, 0);
    }
    EXPECT_GT(drive.statistics().at("gc.victims"), 50);
    EXPECT_EQ(drive.statistics().at("space.redirected_pages"), 0);
    EXPECT_EQ(host.read(0, 14 * 4096), std::string(14 * 4096, 'd'));
  });
}

TEST(FdpHandles, ShowInTheWaveform) {
  const Sandbox sandbox;
  simulate(sandbox, hundred_units +
                        "fdp.handles=2 workload.placement_handle=1 precondition.mode=none "
                        "workload.pattern=write workload.queue_depth=1 workload.requests=53 "
                        "--vcd=wave.vcd");
  const Vcd wave(sandbox.read("wave.vcd"));
  const auto last = [&](const std::string& signal) {
    return std::stoi(wave.signals.at("drive.firmware.fdp." + signal).back().value, nullptr, 2);
  };
  EXPECT_EQ(last("handle1.unit"), 1);
  EXPECT_EQ(last("handle1.pages"), 53 - 48);
  EXPECT_EQ(last("handle0.pages"), 0);
}

TEST(FdpHandles, HaveUnitsOfFullSizeInTheResultsOfAShrunkDrive) {
  const Result run = simulate(hundred_units +
                              "fdp.handles=2 geometry.pages_per_block=48 geometry.shrink=2 "
                              "precondition.mode=none workload.pattern=write workload.requests=1");
  EXPECT_EQ(run["fdp.unit_bytes"], 4 * 48 * page_bytes);
  EXPECT_EQ(run["fdp.handles.1.groups.0.available_bytes"], run["fdp.unit_bytes"]);
}

TEST(FdpAmplification, ComesWithAWarningIfShrunkUnitsHoldFewWrites) {
  const std::string words = hundred_units +
                            "fdp.handles=2 geometry.pages_per_block=48 precondition.mode=steady "
                            "precondition.method=computed workload.pattern=randwrite "
                            "workload.request_size=16KiB workload.requests=300 ";
  EXPECT_THAT(simulate(words + "geometry.shrink=2").err, HasSubstr("holds only 24 of these"));
  for (const char* unbiased :
       {"", "geometry.shrink=2 gc.policy=fifo", "geometry.shrink=2 geometry.pages_per_block=576"})
    EXPECT_THAT(simulate(words + unbiased).err, testing::Not(HasSubstr("holds only"))) << unbiased;
}

TEST(FdpHandles, AreRefusedWhereTheyCannotWork) {
  for (const auto& [words, message] : std::map<std::string, std::string>{
           {"ftl.scheme=asa", "fdp.handles: `asa`"},
           {"ftl.scheme=across", "fdp.handles: `across`"},
           {"ftl.scheme=bast ftl.superblock_dies=auto", "fdp.handles: it needs superblocks"},
           {"ftl.superblock_dies=off", "fdp.handles: a reclaim unit is a superblock"},
           {"slc.cache=on slc.fixed=0.05", "fdp.handles: the SLC cache"},
           {"gc.copy_to=current-block", "fdp.handles: under gc.copy_to"},
           {"host.interface=sata", "fdp.handles: placement is a feature of NVMe"},
           {"zns.namespaces=1", "all are zoned"},
           {"fdp.persistent_handles=3", "fdp.persistent_handles: 3 are more"},
           {"fdp.handles=20 fdp.persistent_handles=all", "ftl.spare_factor: "}}) {
    const Result run = attempt(hundred_units + "fdp.handles=2 " + words);
    EXPECT_EQ(run.status, 2) << words;
    EXPECT_THAT(run.err, HasSubstr(message)) << words;
  }
}

/// The settings, with the spare that their refusal names.
std::string with_least_spare(const std::string& words) {
  const std::string refusal = attempt(words + " ftl.spare_factor=0.01").err;
  return fmt::format("{} ftl.spare_factor={}", words,
                     std::stod(refusal.substr(refusal.rfind(" 0."))));
}

TEST(FdpHandles, AreToldASpareThatWorksBesideZones) {
  for (const int blocks : {78, 80, 82}) {
    const Result run = attempt(with_least_spare(fmt::format(
        "tiny defaults=modern geometry.channels=2 geometry.planes_per_die=2 "
        "geometry.blocks_per_plane={} geometry.pages_per_block=12 flash.multi_plane=true "
        "flash.one_shot=on ftl.superblock_dies=2 ftl.mapping_unit=1KiB gc.pace=threshold "
        "fdp.handles=2 fdp.persistent_handles=1 nvme.namespaces=2 zns.namespaces=1 zns.max_open=2 "
        "workload.requests=1",
        blocks)));
    EXPECT_EQ(run.status, 0) << run.err;
  }
}

std::string drawn_handles(const std::string& scheme, std::uint64_t seed) {
  Random random(seed, "handles of " + scheme);
  std::string words = fmt::format(
      "tiny ftl.scheme={} seed={} geometry.blocks_per_plane=48 geometry.pages_per_block=6 "
      "geometry.page_size=2KiB ftl.spare_factor=0.66 workload.pattern=randrw "
      "workload.read_fraction=0.2 workload.requests=400 workload.alignment=512B "
      "workload.sizes=512B-2KiB:3,2KiB-8KiB:1 fdp.handles=3 flows.0.workload.placement_handle=0 "
      "flows.1.workload.placement_handle=1 flows.2.workload.placement_handle=2 ",
      scheme, seed);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"geometry.channels=4 ftl.superblock_dies=4 ftl.parity_stripe=4",
        "geometry.channels=2 geometry.planes_per_die=2 ftl.superblock_dies=2 ftl.parity_stripe=4",
        "geometry.channels=4 ftl.superblock_dies=2 flows.1.workload.reclaim_group=1",
        "geometry.channels=4 ftl.superblock_dies=2 nvme.namespaces=2 ftl.reserved_namespaces=1 "
        "flows.2.workload.reclaim_group=1"});
  pick({"", "fdp.persistent_handles=1", "fdp.persistent_handles=all"});
  pick({"gc.pace=paced", "gc.pace=paced", "gc.pace=threshold"});
  pick({"flash.one_shot=on", ""});
  pick({"precondition.mode=full", "precondition.mode=steady precondition.passes=1"});
  pick({"", "ftl.mapping_unit=1KiB"});
  pick({"", "workload.trim_fraction=0.1 workload.flush_fraction=0.05"});
  pick({"", "buffer.size=32KiB", "buffer.size=16KiB workload.fua_fraction=0.1"});
  pick({"", "gc.policy=fifo wear.static_gap=2"});
  return words + (scheme == "page" ? "workload.queue_depth=2 "
                                   : "workload.queue_depth=2 ftl.map_cache=4KiB ");
}

class FdpOfScheme : public testing::TestWithParam<std::string> {};

/// SSDTLM_POWER_CUTS=1000 makes it the full trial.
TEST_P(FdpOfScheme, LosesNothingInSeededCuts) {
  const char* asked = std::getenv("SSDTLM_POWER_CUTS");
  const double cuts = asked != nullptr ? std::stod(asked) : 20;
  std::map<std::string, double> sums;
  for (std::uint64_t seed = 1; sums["cuts"] < cuts; ++seed) {
    const Result result =
        simulate(drawn_handles(GetParam(), seed) +
                 "power.spacing=random power.max_cuts=10 power.cut_at_operation=2000");
    ASSERT_GT(result["power.cuts"], 0);
    for (const char* field : {"cuts", "cuts_during.gc", "sectors_checked"})
      sums[field] += result[std::string("power.") + field];
  }
  for (const auto& [field, sum] : sums) {
    fmt::print("{} {}: {}\n", GetParam(), field, sum);
    EXPECT_GT(sum, 0) << field;
  }
}

TEST_P(FdpOfScheme, GoesOnWithTheLeastSpareThatItAccepts) {
  for (std::uint64_t seed = 1; seed <= 2; ++seed) {
    const Result run = simulate(with_least_spare(
        drawn_handles(GetParam(), seed) +
        "workload.requests=100 power.spacing=random power.max_cuts=3 power.cut_at_operation=2000"));
    EXPECT_GT(run["gc.victims"], 0) << seed;
    EXPECT_EQ(run["requests.completed"], 3 * 100) << seed;
  }
}

TEST_P(FdpOfScheme, GivesTheSameRunFromASnapshot) {
  const Sandbox sandbox;
  const std::string words = drawn_handles(GetParam(), 0) +
                            "fdp.persistent_handles=2 precondition.mode=workload "
                            "workload.requests=100";
  const Result plain = simulate(sandbox, words + " --vcd=wave.vcd");
  const std::string waveform = sandbox.read("wave.vcd");
  EXPECT_GT(plain["fdp.handles.2.media_bytes_erased"], 0);
  save_drive(sandbox, words);
  const Result restored = simulate(sandbox, words + " --vcd=wave.vcd --snapshot=aged");
  EXPECT_EQ(nlohmann::json::diff(plain.comparable(), restored.comparable()).dump(), "[]");
  EXPECT_TRUE(sandbox.read("wave.vcd") == waveform);
}

INSTANTIATE_TEST_SUITE_P(Fdp, FdpOfScheme,
                         testing::Values("page", "dftl", "parallel-dftl", "s-ftl"),
                         scheme_as_test_name);

}  // namespace
}  // namespace ssdtlm::test
