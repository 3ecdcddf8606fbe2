#pragma once

#include <nlohmann/json_fwd.hpp>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// Every effective setting, nested. Read back as a settings file, it gives the same values.
nlohmann::ordered_json to_json(const Settings& settings);

/// Only the settings that have been given.
nlohmann::ordered_json given_json(const Settings& settings);

/// One of those two as a file of its own, which states its `format_version`.
nlohmann::ordered_json as_settings_file(const nlohmann::ordered_json& settings);

/// One value, as a settings file spells it.
nlohmann::ordered_json to_json(const SettingSpec& spec, const SettingValue& value);

}  // namespace ssdtlm
