#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/flash_controller/flash_controller.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/app/cli/settings_options.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/app/config/settings_json.hpp"
#include "tb/app/config/settings_reference.hpp"
#include "tb/app/config/settings_schema.hpp"

namespace ssdtlm {
namespace {

ExitStatus print_document(const nlohmann::ordered_json& document) {
  // A file name need not be UTF-8.
  fmt::print("{}\n", document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  return exit_done;
}

/// What a drive with these settings would show in its results.
nlohmann::ordered_json shown_json(Settings settings) {
  return to_json(limit_to_controller(limit_to_die_features(std::move(settings))));
}

/// The settings with a variant's assignments, or why there are none, as a string.
nlohmann::ordered_json variant_of(Settings settings, const nlohmann::json& assignments) {
  try {
    for (const auto& assignment : assignments)
      apply_assignment(settings, assignment.get<std::string>());
    return shown_json(std::move(settings));
  } catch (const InputError& error) {
    return error.what();
  }
}

/// One process for many variants, since starting it costs far more than one of them.
ExitStatus show_variants(const Settings& settings, const std::string& path) {
  std::ifstream file(path);
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    const auto assignments = nlohmann::json::parse(line, nullptr, false);
    if (!assignments.is_array() || !std::ranges::all_of(assignments, &nlohmann::json::is_string)) {
      throw InputError(fmt::format(
          R"({}:{}: a line is a list, such as ["seed=2", "bus.rate=400MT/s"])", path, number));
    }
    fmt::print("{}\n", variant_of(settings, assignments)
                           .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  if (!file.eof()) throw InputError("--each: cannot read " + quote(path));
  return exit_done;
}

ExitStatus show_settings(const Arguments& given) {
  const Settings settings = settings_from(given);
  const auto variants = given.one("each");
  return variants ? show_variants(settings, *variants)
                  : print_document(as_settings_file(shown_json(settings)));
}

std::vector<Option> show_options() {
  std::vector<Option> options = settings_options();
  options.push_back({"each", "FILE",
                     "For each line of FILE, a JSON list of KEY=VALUE, print one line: the "
                     "settings with those, or the error as a JSON string."});
  return options;
}

const Registration<Command> config_show{
    {.name = "config show",
     .description = "Print the effective settings, as a file that -c reads.",
     .options = show_options(),
     .examples = {"ssdtlm config show -c tiny -c ideal",
                  "ssdtlm config show --set geometry.channels=4 > my-drive.json"},
     .run = show_settings}};

const Registration<Command> config_schema{
    {.name = "config schema",
     .description = "Print a JSON Schema of settings files, for editors and validators.",
     .examples = {"ssdtlm config schema > ssdtlm.schema.json"},
     .run = [](const Arguments&) { return print_document(settings_schema()); }}};

const Registration<Command> config_reference{
    {.name = "config reference",
     .description = "Print every setting's type, default, range and meaning, in Markdown.",
     .examples = {"ssdtlm config reference | grep geometry"},
     .run = [](const Arguments&) {
       fmt::print("{}", settings_reference());
       return exit_done;
     }}};

}  // namespace
}  // namespace ssdtlm
