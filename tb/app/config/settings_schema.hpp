#pragma once

#include <nlohmann/json_fwd.hpp>

namespace ssdtlm {

/// A JSON Schema (draft 2020-12) of a settings file.
nlohmann::ordered_json settings_schema();

}  // namespace ssdtlm
