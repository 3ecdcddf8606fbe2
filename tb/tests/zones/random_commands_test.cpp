// Random good and bad commands on drawn drives with zones, against the scoreboard's model; the same
// under power cuts and from a snapshot; and faults that the checkers must catch.

#include "tb/tests/zones/random_commands.hpp"

#include <array>
#include <cstdlib>
#include <deque>
#include <map>

#include <gmock/gmock.h>

#include "firmware/core/state_order.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/output/measurement.hpp"
#include "tb/app/output/results.hpp"
#include "tb/check/monitor/monitored_wiring.hpp"
#include "tb/check/scoreboard/zone_durability.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"
#include "tb/stimulus/host/host.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

std::string drawn_zoned_drive(std::uint64_t seed) {
  Random random(seed, "a drive with zones");
  std::string words = fmt::format(
      "tiny seed={} geometry.blocks_per_plane=40 geometry.pages_per_block=6 "
      "geometry.page_size=2KiB ftl.spare_factor=0.62 zns.namespaces=1 ",
      seed);
  const auto pick = [&](const std::vector<std::string>& choices) {
    words += choices[random.below(choices.size())] + " ";
  };
  pick({"geometry.channels=4 ftl.superblock_dies=1", "geometry.channels=4 ftl.superblock_dies=4",
        "geometry.channels=4 ftl.superblock_dies=4 ftl.parity_stripe=4",
        "geometry.channels=4 geometry.planes_per_die=2 ftl.superblock_dies=2 ftl.parity_stripe=4"});
  pick({"", "", "zns.zone_capacity=80KiB", "zns.zone_capacity=20KiB zns.zone_size=24KiB",
        "ftl.mapping_unit=1KiB zns.zone_capacity=35KiB"});
  pick({"", "flash.one_shot=on"});
  pick({"buffer.size=0B", "buffer.size=64KiB", "buffer.size=64KiB",
        "buffer.size=64KiB power.hold_up=enough power.free_flush=on"});
  pick({"zns.max_open=1", "zns.max_open=3", "zns.max_open=2 zns.max_active=4"});
  pick({"", "", "nvme.namespaces=2", "nvme.namespaces=2 zns.namespaces=2",
        "nvme.namespaces=2 fdp.handles=2 geometry.blocks_per_plane=90"});
  pick({"", "zns.read_only_zones=1"});
  pick({"", "flash.multi_plane=true flash.suspend=both flash.scheduler=out-of-order"});
  pick({"", "", "controller.max_transfer=4KiB", "controller.command_slots=3"});
  pick({"", "", "wear.static_gap=2", "nand.factory_bad_blocks=0.03",
        "nand.program_failure_rate=0.001 nand.erase_failure_rate=0.005 nand.grown_bad_blocks=0.1"});
  pick({"", "", "flash.cache_program=true flash.cache_read=true", "wear.dynamic=true",
        "ftl.scheme=dftl ftl.map_cache=4KiB geometry.blocks_per_plane=90"});
  return words;
}

std::string drawn_zone_cuts(std::uint64_t seed) {
  const std::array spans{"power.cut_at_operation=400", "power.cut_at_operation=900",
                         "power.cut_after=120ms"};
  return fmt::format("power.spacing=random power.max_cuts=10 {} {}", spans.at(seed % 3),
                     seed % 5 == 0 ? "power.hold_up=3ms power.free_flush=off" : "");
}

/// A drive under the test bench's host, in a process of its own.
class ZoneBench {
 public:
  explicit ZoneBench(const std::string& words) : settings_(checked_settings(words)) {
    drive_.pause_when_idle();
    drive_.begin_preconditioning();
    settle();
  }

  /// The zones are full at random, and then get some commands in no time.
  void precondition() {
    const ZoneLayout& zones = drive_.namespaces().zones();
    StateOrder order{.current_stamp = Stamps::computed(0),
                     .outdated_stamp = Stamps::outdated(0),
                     .stamp_period = Stamps::period()};
    Random random(settings_, "full zones");
    const double share = random.chance(0.3) ? 0 : 0.7;
    for (std::uint32_t zone = 0; zone < zones.count(); ++zone) {
      if (zone % zones.zones + zones.read_only < zones.zones && random.chance(share))
        order.full_zones.push_back(zone);
    }
    drive_.compute(order);
    host_.start_from_computed(order);
    play("before", 100, {});
    drive_.go_cold();
    settle();
  }

  void persist(Archive& archive) { archive(drive_, host_); }

  /// Returns the results.
  std::string run(unsigned commands) {
    drive_.end_preconditioning();
    RequestStatistics requests;
    TimeSeries series(drive_.hardware());
    const std::uint64_t checked_before = host_.scoreboard()->sectors_checked();
    play("timed", commands, {&requests, &series});
    nlohmann::ordered_json results = measured_results(
        {settings_, drive_, requests, series, commands, drive_.event_queue().last_activity()});
    results["check"]["sectors_checked"] = host_.scoreboard()->sectors_checked() - checked_before;
    return results.dump();
  }

 private:
  void play(const char* stream, unsigned commands, std::vector<CompletionListener*> listeners) {
    const unsigned busy_zones = settings_.holds("wear.static_gap", "2") ? 4 : 1000;
    RandomCommands source(drive_, Random(settings_, stream), commands, busy_zones);
    host_.play({FlowPlan{&source}}, std::move(listeners), std::nullopt);
    settle();
    drive_.drain();
    settle();
  }

  void settle() {
    try {
      sc_core::sc_start();
    } catch (const sc_core::sc_report&) {
      if (const auto failure = drive_.event_queue().failure()) std::rethrow_exception(failure);
      throw;
    }
    if (const auto waiting = drive_.describe_waiting(); !waiting.empty())
      throw Fault("stuck: " + join(waiting, "; "));
  }

  Settings settings_;
  DriveModel drive_{"drive", settings_, monitored_wiring()};
  Host host_{"host", drive_.shown_settings(), drive_};
};

Result on_zone_bench(const Sandbox& sandbox, const std::string& words,
                     const std::function<void(ZoneBench&)>& prepare = &ZoneBench::precondition) {
  Result result{sandbox.in_child([&] {
                  auto& bench = *new ZoneBench(words);  // The process ends with it.
                  prepare(bench);
                  return std::fputs(bench.run(1500).c_str(), stdout) < 0 ? 1 : 0;
                }),
                {},
                {}};
  if (result.status == 0) result.json = nlohmann::json::parse(result.out);
  return result;
}

double from_environment(const char* name, double otherwise) {
  const char* asked = std::getenv(name);
  return asked != nullptr ? std::stod(asked) : otherwise;
}

/// Runs seeds until the sum of the first field reaches `goal`. Each sum must then be above zero.
void run_zone_seeds(bool cuts, double goal, const std::vector<std::string>& fields) {
  std::map<std::string, double> sums;
  unsigned failures = 0;
  auto seed = static_cast<std::uint64_t>(from_environment("SSDTLM_SEED", 1));
  for (; sums[fields.front()] < goal && failures < 5; ++seed) {
    const std::string words = drawn_zoned_drive(seed) + (cuts ? drawn_zone_cuts(seed) : "");
    const Result result = on_zone_bench(Sandbox(), words);
    if (result.status != 0) {
      ADD_FAILURE() << words << "\n" << result.status << ": " << result.err;
      ++failures;
      continue;
    }
    EXPECT_EQ(result["requests.completed"], result["requests.issued"]) << words;
    double parts = 0;
    for (const auto& part : result.json["write_amplification_parts"]) parts += part.get<double>();
    EXPECT_NEAR(parts, result["write_amplification"], 1e-9) << words;
    for (const std::string& field : fields)
      sums[field] += result.json.value(nlohmann::json::json_pointer("/" + field), 0.0);
  }
  for (const auto& [field, sum] : sums) {
    fmt::print("{}: {}\n", field, sum);
    EXPECT_GT(sum, 0) << field;
  }
}

/// SSDTLM_ZONE_COMMANDS sets their number, and SSDTLM_SEED the first seed.
TEST(RandomZoneCommands, GetWhatTheModelPredicts) {
  std::vector<std::string> fields{"requests/completed",    "requests/appends",
                                  "check/sectors_checked", "zones/closed_by_drive",
                                  "zones/tails_parked",    "flash/erases/total",
                                  "flash/programs/parity", "flash/programs/bad_block",
                                  "wear/blocks_levelled",  "fdp/handles/1/host_bytes_written"};
  for (const std::string_view action : zone_action_names)
    fields.push_back(fmt::format("requests/zone_actions/{}", action));
  for (const char* status :
       {"invalid_command_opcode", "invalid_field_in_command", "zone_boundary_error", "zone_is_full",
        "zone_is_read_only", "zone_is_offline", "zone_invalid_write", "too_many_active_zones",
        "too_many_open_zones", "invalid_zone_state_transition"})
    fields.push_back(fmt::format("requests/refused_by_status/{}", status));
  run_zone_seeds(false, from_environment("SSDTLM_ZONE_COMMANDS", 24'000), fields);
}

/// SSDTLM_POWER_CUTS=1000 makes it the full trial.
TEST(ZoneCuts, LoseNothing) {
  run_zone_seeds(true, from_environment("SSDTLM_POWER_CUTS", 80),
                 {"power/cuts", "power/cuts_during/recovery", "power/cuts_during/open_stripe",
                  "power/torn_pages", "power/torn_blocks", "power/sectors_checked", "zones/resets",
                  "zones/finishes"});
}

TEST(ZoneSnapshot, GivesTheSameRunAsTheDriveThatItWasSavedFrom) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const std::string words =
        drawn_zoned_drive(seed) + (seed % 2 == 0 ? drawn_zone_cuts(seed) : "");
    const Sandbox sandbox;
    const Result straight = on_zone_bench(sandbox, words, [](ZoneBench& bench) {
      bench.precondition();
      SnapshotWriter file("drive");
      bench.persist(file);
      file.commit();
    });
    const Result restored = on_zone_bench(sandbox, words, [](ZoneBench& bench) {
      SnapshotReader file("drive");
      bench.persist(file);
      file.finish();
    });
    ASSERT_EQ(straight.status + restored.status, 0) << words << straight.err << restored.err;
    EXPECT_EQ(nlohmann::json::diff(straight.json, restored.json).dump().substr(0, 500), "[]")
        << words;
  }
}

TEST(ZoneCuts, AreCaughtWhereFlushesRelyOnCapacitorsThatAreTooWeak) {
  const Result result = on_zone_bench(
      Sandbox(),
      "tiny geometry.pages_per_block=8 ftl.superblock_dies=1 zns.namespaces=1 buffer.size=64KiB "
      "power.hold_up=1us power.free_flush=on power.cut_after=30ms power.max_cuts=10");
  EXPECT_THAT(result.err, HasSubstr("lost in a power cut: zone"));
}

/// The checkers alone, over two zones that hold 8 sectors in 16. The test plays the drive.
class PlantedZoneFault : public testing::Test {
 public:
  PlantedZoneFault() {
    scoreboard.model({Settings(), 32, 8, {1, 2, 0, 16, 8, 1, 1}});
    durability.emplace(stamps, scoreboard, 8);
  }

  HostRequest& fetch(HostOp op, std::uint64_t sector, std::uint32_t sectors,
                     Placement placement = {}) {
    HostRequest& request = requests.emplace_back();
    request.id = requests.size() - 1;
    request.op = op;
    request.sector = request.drive_sector = sector;
    request.sectors = sectors;
    request.placement = placement;
    request.write_data = Data::stamped(stamps.of(request.id, sector));
    request.set_response_status(tlm::TLM_OK_RESPONSE);
    scoreboard.fetched(request);
    return request;
  }

  /// Of the first zone. Returns its data.
  Data change(HostOp op, std::uint32_t sectors, Placement placement, bool durable) {
    const HostRequest& request = fetch(op, 0, sectors, placement);
    for (const ZoneDurability::Promise& promise : durability->fetched(request)) {
      if (durable) durability->make_durable(promise);
    }
    return request.write_data;
  }
  Data append(std::uint32_t sectors, bool durable) {
    return change(HostOp::write, sectors, {.append = true}, durable);
  }

  static std::string fault_of(const std::function<void()>& check) {
    try {
      check();
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }
  std::string verdict(const HostRequest& request) {
    return fault_of([&] { scoreboard.check(request); });
  }
  /// If the first zone came back so from a cut, with these runs and then zeros.
  std::string verdict(ZoneDescriptor zone, const std::vector<Segment>& runs) {
    Data data;
    std::uint32_t at = 0;
    for (const auto& [sectors, run] : runs)
      data = data.overlaid(8, std::exchange(at, at + sectors), sectors, run);
    return fault_of([&, checker = *durability]() mutable {
      std::vector<std::uint32_t> units;
      checker.recovered({zone, {}}, units);
      for (const std::uint32_t unit : units) checker.check(unit, data);
    });
  }

  Stamps stamps;
  Scoreboard scoreboard{stamps, 0, 8, false};
  std::optional<ZoneDurability> durability;
  std::deque<HostRequest> requests;
};

TEST_F(PlantedZoneFault, InAStatusAnAddressOrAReportIsCaught) {
  HostRequest& write = fetch(HostOp::write, 0, 3);
  EXPECT_EQ(verdict(write), "");
  write.status = CommandStatus::zone_is_full;
  EXPECT_THAT(verdict(write), HasSubstr("must end with Successful Completion"));
  EXPECT_THAT(verdict(fetch(HostOp::write, 4, 1)), HasSubstr("must end with Zone Invalid Write"));
  EXPECT_THAT(verdict(fetch(HostOp::write, 16, 1)), HasSubstr("must end with Too Many Active"));
  HostRequest& appended = fetch(HostOp::write, 0, 2, {.append = true});
  EXPECT_THAT(verdict(appended), HasSubstr("must go to sector 3 of its zone, and went to 0"));
  appended.appended_at = 3;
  EXPECT_EQ(verdict(appended), "");
  HostRequest& report = fetch(HostOp::zone, 0, 0);
  report.zone_report = {{ZoneState::implicitly_opened, 5}};
  EXPECT_THAT(verdict(report), HasSubstr("must tell of 2 zones"));
  report.zone_report.emplace_back();
  EXPECT_EQ(verdict(report), "");
  report.zone_report[0].written = 6;
  EXPECT_THAT(verdict(report), HasSubstr("its zone 0 implicitly_opened with 5 sectors"));
  HostRequest& trim = fetch(HostOp::trim, 0, 1);
  trim.status = CommandStatus::invalid_opcode;
  trim.read_data = {{1, Data()}};
  EXPECT_THAT(verdict(trim), HasSubstr("was refused, and has returned some"));
}

TEST_F(PlantedZoneFault, InTheDataIsCaught) {
  const Data first = append(2, false);
  const Data second = append(2, false);
  const Data refused = fetch(HostOp::write, 5, 1).write_data;
  const auto read_as = [&](std::vector<Segment> data) {
    HostRequest& read = fetch(HostOp::read, 0, 6);
    read.read_data = std::move(data);
    return verdict(read);
  };
  EXPECT_EQ(read_as({{2, first}, {2, second}, {2, Data()}}), "");
  EXPECT_THAT(read_as({{2, second}, {2, first}, {2, Data()}}), HasSubstr("wrong data in 4"));
  EXPECT_THAT(read_as({{2, first}, {2, second}, {1, Data()}, {1, refused}}),
              HasSubstr("sector 5 must hold zeros"));
  fetch(HostOp::zone, 0, 0, {ZoneAction::reset});
  EXPECT_THAT(read_as({{2, first}, {4, Data()}}), HasSubstr("sector 0 must hold zeros"));
}

TEST_F(PlantedZoneFault, AfterACutIsCaught) {
  using enum ZoneState;
  const auto bad_zone = HasSubstr("lost in a power cut: zone 0");
  const auto bad_data = HasSubstr("lost in a power cut: sector");
  const Data kept = append(2, true);
  const Data unsure = append(3, false);
  EXPECT_EQ(verdict({closed, 2}, {{2, kept}}), "");
  EXPECT_EQ(verdict({closed, 4}, {{2, kept}, {2, unsure}}), "");
  for (const ZoneDescriptor wrong : {ZoneDescriptor{},
                                     {closed, 1},
                                     {closed, 6},
                                     {implicitly_opened, 2},
                                     {full, 8},
                                     {offline, 0}})
    EXPECT_THAT(verdict(wrong, {{2, kept}}), bad_zone);
  EXPECT_THAT(verdict({closed, 4}, {{2, kept}}), bad_data) << "a hole";
  EXPECT_THAT(verdict({closed, 2}, {{2, kept}, {1, unsure}}), bad_data) << "past the pointer";

  change(HostOp::zone, 0, {ZoneAction::reset}, false);
  const Data later = append(4, false);
  EXPECT_EQ(
      verdict({}, {}) + verdict({closed, 2}, {{2, kept}}) + verdict({closed, 1}, {{1, later}}), "");
  EXPECT_THAT(verdict({closed, 3}, {{2, kept}, {1, later.slice(2, 1)}}), bad_data) << "a mixture";

  change(HostOp::zone, 0, {ZoneAction::reset}, true);
  EXPECT_THAT(verdict({closed, 2}, {{2, kept}}), bad_zone) << "a reset is undone";
  const Data last = append(1, false);
  change(HostOp::zone, 0, {ZoneAction::finish}, true);
  EXPECT_EQ(verdict({full, 8}, {{1, last}}), "");
  EXPECT_THAT(verdict({closed, 1}, {{1, last}}), bad_zone) << "a finish is undone";
  EXPECT_THAT(verdict({full, 8}, {}), bad_data);
}

}  // namespace
}  // namespace ssdtlm::test
