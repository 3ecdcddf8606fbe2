#include "tb/app/config/settings_file.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/config/encoding.hpp"
#include "tb/app/config/presets.hpp"
#include "tb/app/config/saved_run.hpp"
#include "tb/app/config/settings_reader.hpp"
#include "tb/drive/power_plan.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

/// The output of `config show` has no mark, but every release has written more settings there than
/// anyone writes by hand.
constexpr std::size_t least_shown_settings = 200;

}  // namespace

std::string read_settings_text(const std::string& path) {
  note_input(path, "file");
  std::ifstream file(path, std::ios::binary);
  // A pipe has no size to ask for, so the limit is found by reading past it.
  std::string bytes(max_settings_file_size + 1, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad()) throw InputError(std::generic_category().message(errno));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.size() > max_settings_file_size) {
    throw InputError("a settings file may hold at most " + readable_size(max_settings_file_size));
  }
  return to_plain_utf8(bytes);
}

void apply_config(Settings& settings, const std::string& preset_or_path) {
  using Presets = Registry<Preset>;
  if (Presets::all().contains(preset_or_path)) {
    apply_json(settings, Presets::find(preset_or_path).text, "preset " + preset_or_path);
    return;
  }
  std::error_code error;
  if (!std::filesystem::exists(preset_or_path, error) && !error) {
    throw InputError(fmt::format("there is no settings file {}, and the preset {}",
                                 quote(preset_or_path),
                                 unknown_choice(preset_or_path, Presets::names())));
  }
  if (names_saved_run(preset_or_path)) {
    apply_saved_run(settings, preset_or_path);
    return;
  }
  std::string text;
  try {
    text = read_settings_text(preset_or_path);
  } catch (const InputError& cause) {
    throw InputError(fmt::format("cannot read '{}': {}", preset_or_path, cause.what()));
  }
  if (apply_json(settings, text, preset_or_path) >= least_shown_settings)
    fill_stored_settings(settings);
}

void apply_assignment(Settings& settings, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("--set takes KEY=VALUE, not " + quote(assignment));
  }
  settings.set(trim(assignment.substr(0, equals)), assignment.substr(equals + 1));
}

}  // namespace ssdtlm
