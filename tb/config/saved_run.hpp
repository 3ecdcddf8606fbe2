#pragma once

#include <filesystem>

#include <nlohmann/json_fwd.hpp>

#include "hw/base/settings.hpp"

namespace ssdtlm {

inline constexpr int results_format_version = 1;

/// Whether this is a folder, or a results.json under whatever name.
bool names_saved_run(const std::filesystem::path& path);

/// Reads the results.json that `path` is or holds, applies its settings, and returns it. Files that
/// they name by a relative path are sought where the run was made, and then beside the results.
/// Throws InputError.
nlohmann::json apply_saved_run(Settings& settings, const std::filesystem::path& path);

}  // namespace ssdtlm
