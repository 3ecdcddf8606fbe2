#pragma once

#include "hw/base/namespaces.hpp"
#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The settings, with values in place of the words of `ftl.mapping_unit`, `buffer.size` and
/// `ftl.recovery`. What the user has left open takes the first value with which the scheme can be
/// built.
Settings resolve_yielding_defaults(Settings settings);

/// Whether the firmware accepts settings that are resolved.
bool can_be_built(const Settings& choice);
/// What it then exports. Throws its InputError if it does not.
Namespaces namespaces_of_firmware(const Settings& choice);

}  // namespace ssdtlm
