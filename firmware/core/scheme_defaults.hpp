#pragma once

#include <functional>
#include <string>

#include "hw/base/settings/settings.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// Lets the scheme of that name choose what the user has left open, such as the mapping unit.
struct SchemeDefaults {
  std::string name;
  std::function<void(Settings&)> apply;
};

}  // namespace ssdtlm
