#pragma once

#include <cstddef>
#include <string>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

inline constexpr std::size_t max_settings_nesting = 16;
/// A file may state it as `format_version`. One that does not is of version 1.
inline constexpr int settings_format_version = 1;

/// Applies a JSON object, which may have comments, and whose keys are nested, dotted or both.
/// Returns how many settings it gives outside lists. Throws an InputError that begins with `source`
/// and the line.
std::size_t apply_json(Settings& settings, const std::string& text, const std::string& source);

}  // namespace ssdtlm
