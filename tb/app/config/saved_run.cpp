#include "tb/app/config/saved_run.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/errors.hpp"
#include "tb/app/config/encoding.hpp"
#include "tb/app/config/settings_reader.hpp"
#include "tb/drive/power_plan.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_results_file = std::uintmax_t{64} << 20U;
constexpr int deepest_results_nesting = 32;

nlohmann::json parse_results(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError(error.message());
  if (size > largest_results_file)
    throw InputError("results may hold at most " + readable_size(largest_results_file));
  note_input(path, "saved run");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size)))
    throw InputError(std::generic_category().message(errno));

  const auto limit_depth = [](int depth, auto /*event*/, auto& /*parsed*/) {
    if (depth > deepest_results_nesting) throw InputError("it is nested too deep for results");
    return true;
  };
  nlohmann::json results = nlohmann::json::parse(to_plain_utf8(bytes), limit_depth, false);
  if (results.is_discarded()) throw InputError("it is not valid JSON, or it is cut off");
  if (!results.is_object() || !results["config"].is_object() ||
      !results["format_version"].is_number_integer() || !results["simulator"].is_object()) {
    throw InputError("it does not hold the results of a run");
  }
  if (results["format_version"] > results_format_version) {
    throw InputError(fmt::format("its format_version is {}, and this ssdtlm reads up to {}",
                                 results["format_version"].dump(), results_format_version));
  }
  return results;
}

void find_files(nlohmann::json& config, const std::vector<fs::path>& folders) {
  for (const auto& [key, value] : config.items()) {
    if (value.is_structured()) find_files(value, folders);
    if (key != "file" || !value.is_string()) continue;
    const fs::path name = value.get<std::string>();
    if (name.empty() || name == "-") continue;
    for (const fs::path& folder : folders) {
      std::error_code error;
      if (!fs::exists(folder / name, error)) continue;
      if (!fs::equivalent(folder / name, name, error))
        value = (fs::proximate(folder, error) / name).string();
      break;
    }
  }
}

bool names_relative_file(const nlohmann::ordered_json& tree) {
  const auto file = tree.find("file");
  if (file != tree.end() && file->is_string()) {
    const fs::path name = file->get<std::string>();
    if (!name.empty() && name != "-" && name.is_relative()) return true;
  }
  return tree.is_structured() && std::any_of(tree.begin(), tree.end(), names_relative_file);
}

/// The first release went on where it doubted a trace's unit of time, and said which it had taken.
void keep_doubted_time_unit(Settings& settings, const nlohmann::json& warnings) {
  constexpr std::string_view before_unit = "With times in ";
  for (const nlohmann::json& warning : warnings) {
    const std::string text = warning.is_string() ? warning.get<std::string>() : "";
    const std::size_t found = text.find(before_unit);
    if (found == std::string::npos || !settings.holds("trace.time_unit", "auto")) continue;
    const std::size_t unit = found + before_unit.size();
    settings.set("trace.time_unit", text.substr(unit, text.find(',', unit) - unit));
  }
}

}  // namespace

bool begins_as_results(std::string_view start) {
  // Settings may begin with a format_version too, but not with the field that follows it.
  return start.find("\"format_version\"") != std::string::npos &&
         start.find("\"partial\":") != std::string::npos;
}

bool names_saved_run(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error) || path.filename() == "results.json" ||
         has_signature(path, begins_as_results);
}

nlohmann::json apply_saved_run(Settings& settings, const fs::path& path) {
  std::error_code error;
  const fs::path file = fs::is_directory(path, error) ? path / "results.json" : path;
  nlohmann::json results;
  try {
    results = parse_results(file);
  } catch (const InputError& cause) {
    throw InputError(fmt::format("cannot read '{}': {}", file.string(), cause.what()));
  }
  std::vector<fs::path> folders{"." / file.parent_path()};
  if (const nlohmann::json& made_in = results["simulator"]["directory"]; made_in.is_string())
    folders.insert(folders.begin(), folders.front() / made_in.get<std::string>());
  find_files(results["simulator"], folders);
  nlohmann::json config = results["config"];
  find_files(config, folders);
  apply_json(settings, config.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
             file.string() + ":config");
  fill_stored_settings(settings);
  keep_doubted_time_unit(settings, results["warnings"]);
  return results;
}

fs::path way_to_inputs(const nlohmann::ordered_json& results, const fs::path& folder) {
  if (!names_relative_file(results["config"]) && !names_relative_file(results["simulator"]))
    return {};
  std::error_code gone;
  const fs::path here = fs::current_path(gone);
  const fs::path way = here.lexically_relative(folder);
  const fs::path by_root = here.root_path().lexically_relative(folder) / here.relative_path();
  return way == by_root ? fs::path() : way;
}

}  // namespace ssdtlm
