#pragma once

#include <nlohmann/json.hpp>

namespace ssdtlm {

using Json = nlohmann::ordered_json;

/// Null where it has no meaning.
inline Json quotient(double part, double whole) { return whole == 0 ? Json() : Json(part / whole); }

}  // namespace ssdtlm
