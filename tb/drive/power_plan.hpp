#pragma once

#include <cstdint>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// How long the drive has power, each time that it gets it. Zero stands for no such limit.
struct PowerSpan {
  Time time{};
  std::uint64_t operations = 0;
};

PowerSpan power_span(const Settings& settings);

/// In this run, or in a later one from its snapshot. The firmware cannot ask.
bool power_will_be_cut(const Settings& settings);

/// Whether the dies ignore the firmware's hints to drop stale contents, which recovery would read.
inline bool keeps_stale_pages(const Settings& settings) { return power_will_be_cut(settings); }

/// Completes stored settings with those that came later, so that they give the drive that they
/// gave. That recovered from its spare areas alone.
void fill_stored_settings(Settings& settings);

/// The settings, with `ftl.recovery` able to recover if the power will be cut, and otherwise not
/// `for-cuts`.
Settings suit_recovery_to_cuts(Settings settings);

}  // namespace ssdtlm
