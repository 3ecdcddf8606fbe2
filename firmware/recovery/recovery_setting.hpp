#pragma once

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

// `ftl.recovery` is `on`, `oob-only` or `off` by the time that the firmware is built.

/// Whether the spare areas hold what a recovery needs.
bool prepares_for_recovery(const Settings& settings);
/// Whether it also saves its trims and its block table.
bool saves_records(const Settings& settings);

}  // namespace ssdtlm
