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

/// Only then does the firmware write what recovery needs.
bool power_will_be_cut(const Settings& settings);

}  // namespace ssdtlm
