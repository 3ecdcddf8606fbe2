#pragma once

#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/app/cli/command.hpp"

namespace ssdtlm {

/// The options of every command that takes settings.
std::vector<Option> settings_options();

/// The defaults, overridden by each `-c` in order, then by the shorthands, then by each `--set`.
Settings settings_from(const Arguments& arguments);

}  // namespace ssdtlm
