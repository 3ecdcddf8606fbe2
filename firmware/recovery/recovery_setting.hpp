#pragma once

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// Whether `ftl.recovery` is `on`. Its other words are resolved before the firmware is built.
bool prepares_for_recovery(const Settings& settings);

}  // namespace ssdtlm
