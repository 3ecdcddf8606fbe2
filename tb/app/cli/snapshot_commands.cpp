#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/settings_options.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/drive/snapshot/neutral_settings.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"

namespace ssdtlm {
namespace {

ExitStatus print_facts(const nlohmann::ordered_json& facts) {
  fmt::print("{}\n", facts.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  return exit_done;
}

void describe_drive(const DriveIdentity& identity, nlohmann::ordered_json& facts) {
  facts["key"] = identity.key();
  facts["simulator"] = {{"version", identity.version}, {"hash", identity.simulator}};
  facts["filled_bytes"] = identity.first_writes.sectors * sector_size;
  facts["power_cuts"] = identity.expects_cuts;
  facts["settings"] = nlohmann::ordered_json::object();
  for (const DriveIdentity::Entry& entry : identity.settings)
    facts["settings"][entry.key] = entry.value;
  facts["config"] = identity.config;
}

ExitStatus save_snapshot(const Arguments& arguments) {
  Simulation simulation(settings_from(arguments));
  simulation.require_persistence();
  SnapshotWriter file(arguments.operand("FILE"));
  if (!simulation.precondition_into(file)) {
    fmt::print(stderr, "ssdtlm: interrupted, and nothing is saved\n");
    return exit_failed;
  }
  file.commit();
  return exit_done;
}

ExitStatus show_snapshot(const Arguments& arguments) {
  const Snapshot snapshot(arguments.operand("FILE"));
  nlohmann::ordered_json facts{{"format_version", snapshot.format_version()},
                               {"checksum", snapshot.checksum()}};
  describe_drive(snapshot.identity(), facts);
  return print_facts(facts);
}

ExitStatus plan_snapshot(const Arguments& arguments) {
  Simulation simulation(settings_from(arguments));
  simulation.require_persistence();
  nlohmann::ordered_json facts;
  describe_drive(simulation.identity(), facts);
  for (const auto& [key, spec] : declared_settings()) {
    const Bearing bearing = bearing_of(key, simulation.drive());
    if (bearing == Bearing::none) facts["other_settings"]["neutral"].push_back(key);
    if (bearing == Bearing::through_pages) facts["other_settings"]["load"].push_back(key);
    if (bearing == Bearing::through_cuts) facts["other_settings"]["power_cut"].push_back(key);
  }
  return print_facts(facts);
}

const Registration<Command> snapshot_save_registration{
    {.name = "snapshot save",
     .description = "Precondition a drive and save it, for 'ssdtlm run --snapshot FILE'.",
     .operands = {"FILE"},
     .options = settings_options(),
     .examples = {"ssdtlm snapshot save aged.snapshot -c tiny --set precondition.mode=steady"},
     .run = save_snapshot}};

const Registration<Command> snapshot_show_registration{
    {.name = "snapshot show",
     .description = "Check a snapshot, and print as JSON which drive it holds.",
     .operands = {"FILE"},
     .examples = {"ssdtlm snapshot show aged.snapshot"},
     .run = show_snapshot}};

const Registration<Command> snapshot_plan_registration{
    {.name = "snapshot plan",
     .description = "Print as JSON which drive the settings lead to, without ageing it.",
     .options = settings_options(),
     .examples = {"ssdtlm snapshot plan -c tiny --set precondition.mode=steady"},
     .run = plan_snapshot}};

}  // namespace
}  // namespace ssdtlm
