#pragma once

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The hold-up of capacitors that last until the firmware has saved all that it must.
inline constexpr Time enough_hold_up = Time::max();

/// How long the drive runs on after its power has failed.
Time hold_up_time(const Settings& settings);

/// Whether the firmware relies on that time, so that what is in its RAM counts as durable. Throws
/// an InputError for settings that cannot work together.
bool flushes_are_free(const Settings& settings);

}  // namespace ssdtlm
