#pragma once

#include <string>

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

/// The manual's page on settings, in Markdown.
std::string settings_reference();

/// The values that a setting takes: "1 to 64", "at least 1us, or auto"; empty if it takes any.
std::string range_of(const SettingSpec& spec);

}  // namespace ssdtlm
