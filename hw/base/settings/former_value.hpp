#pragma once

#include <string>

#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// What drives did before the setting `name` existed, where even its `plain` value does otherwise.
/// Stored settings and snapshots that lack the setting get this value.
struct FormerValue {
  std::string name;
  std::string value;
};

}  // namespace ssdtlm
