#include "tb/app/cli/settings_options.hpp"

#include <array>

#include <fmt/format.h>

#include "tb/app/config/presets.hpp"
#include "tb/app/config/settings_file.hpp"

namespace ssdtlm {
namespace {

/// An option that stands for `--set KEY=VALUE`.
struct Shorthand {
  const char* option;
  const char* value;
  const char* key;
  const char* help;
};

constexpr auto shorthands = std::to_array<Shorthand>({
    {"ftl", "NAME", "ftl.scheme", "The FTL scheme; see 'ssdtlm list ftl'"},
    {"trace", "FILE", "trace.file", "The trace to replay"},
    {"fio", "FILE", "fio.file", "The fio job file to play"},
    {"format", "NAME", "trace.format", "The trace's format; see 'ssdtlm list formats'"},
    {"time-unit", "s|ms|us|ns", "trace.time_unit", "The unit of the trace's times"},
});

std::vector<std::string> words_of_setting(const SettingSpec& setting) {
  if (setting.kind == SettingKind::flag) return {"false", "true"};
  return setting.choices ? setting.choices() : std::vector<std::string>{};
}

/// Keys up to their '=', and after that the values that are words.
std::vector<std::string> suggest_assignment(std::string_view typed) {
  std::vector<std::string> words;
  for (const auto& [key, setting] : declared_settings()) {
    if (!typed.starts_with(key + '=')) {
      words.push_back(key + '=');
      continue;
    }
    for (const std::string& value : words_of_setting(setting)) words.push_back(key + '=' + value);
  }
  return words;
}

}  // namespace

std::vector<Option> settings_options() {
  std::vector<Option> options{
      {.name = "config",
       .value = "CONFIG",
       .help = "A preset ('ssdtlm list configs'), a settings file or a result folder. Later ones "
               "override earlier.",
       .letter = 'c',
       .repeatable = true,
       .suggest = [](std::string_view) { return Registry<Preset>::names(); }},
      {.name = "set",
       .value = "KEY=VALUE",
       .help =
           "One setting ('ssdtlm config reference'). It overrides all else, and may be repeated.",
       .repeatable = true,
       .suggest = suggest_assignment}};
  for (const Shorthand& shorthand : shorthands) {
    options.push_back({.name = shorthand.option,
                       .value = shorthand.value,
                       .help = fmt::format("{}. Sets {}.", shorthand.help, shorthand.key),
                       .suggest = [key = shorthand.key](std::string_view) {
                         return words_of_setting(find_setting(key));
                       }});
  }
  return options;
}

Settings settings_from(const Arguments& arguments) {
  Settings settings;
  for (const std::string& config : arguments.all("config")) apply_config(settings, config);
  for (const Shorthand& shorthand : shorthands) {
    const auto value = arguments.one(shorthand.option);
    if (!value) continue;
    // An unset shell variable must not turn a replay into a run of the generator.
    if (value->empty()) throw InputError(fmt::format("--{} has an empty value", shorthand.option));
    settings.set(shorthand.key, *value);
  }
  for (const std::string& assignment : arguments.all("set")) apply_assignment(settings, assignment);
  return settings;
}

}  // namespace ssdtlm
