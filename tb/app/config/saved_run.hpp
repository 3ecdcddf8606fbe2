#pragma once

#include <filesystem>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

inline constexpr int results_format_version = 1;

/// The signature of a results.json.
bool begins_as_results(std::string_view start);

/// Whether this is a folder, or a results.json under whatever name.
bool names_saved_run(const std::filesystem::path& path);

/// Reads the results.json that `path` is or holds, applies its settings, and returns it. Files that
/// they name by a relative path are sought where the run was made, and then beside the results.
/// The returned results name the snapshot as it is found that way. Throws InputError.
nlohmann::json apply_saved_run(Settings& settings, const std::filesystem::path& path);

/// The way from `folder`, a real path, to the working directory, for `simulator.directory`. Results
/// are sent to others, so it is empty unless they name a file by a relative path, and also if it
/// would spell out the working directory from the root.
std::filesystem::path way_to_inputs(const nlohmann::ordered_json& results,
                                    const std::filesystem::path& folder);

}  // namespace ssdtlm
