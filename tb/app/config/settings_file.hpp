#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

inline constexpr std::size_t max_settings_file_size = std::size_t{1} << 20U;

/// A small text file, in UTF-8. Throws an InputError, to which the caller adds the path.
std::string read_settings_text(const std::string& path);

/// Applies the preset of this name, or else the settings file or saved run at this path. Throws
/// InputError.
void apply_config(Settings& settings, const std::string& preset_or_path);

/// Applies "KEY=VALUE". Throws InputError.
void apply_assignment(Settings& settings, std::string_view assignment);

}  // namespace ssdtlm
