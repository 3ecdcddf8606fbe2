// `ssdtlm config import`

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/command.hpp"
#include "tb/app/config/mqsim_import.hpp"
#include "tb/app/config/settings_json.hpp"

namespace ssdtlm {
namespace {

std::size_t scenario_number(const Arguments& arguments) {
  try {
    const SettingSpec numbers{.min = "1", .kind = SettingKind::count};
    return std::get<std::uint64_t>(numbers.parse(arguments.one("scenario").value_or("1")));
  } catch (const InputError& error) {
    throw InputError(std::string("--scenario: ") + error.what());
  }
}

ExitStatus import_config(const Arguments& arguments) {
  const MqsimImport imported = import_mqsim(
      arguments.operand("SSDCONFIG"), arguments.one("[WORKLOAD]"), scenario_number(arguments));
  fmt::print("{}\n", as_settings_file(given_json(imported.settings))
                         .dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  for (const std::string& note : imported.notes) fmt::print(stderr, "ssdtlm: warning: {}\n", note);
  return exit_done;
}

const Registration<Command> config_import{
    {.name = "config import",
     .description = "Print MQSim's XML files as settings, and list what has no counterpart.",
     .operands = {"SSDCONFIG", "[WORKLOAD]"},
     .options = {{"scenario", "N",
                  "Which of the workload's scenarios, from 1; by default the first."}},
     .examples = {"ssdtlm config import ssdconfig.xml workload.xml > mine.json"},
     .run = import_config}};

}  // namespace
}  // namespace ssdtlm
