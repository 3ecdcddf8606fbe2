#pragma once

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

/// Hardware and firmware both need it: where cycles take no time, no cycle cost can matter.
inline const FrequencySetting frequency_setting{
    {.key = "controller.frequency",
     .initial = "1GHz",
     .min = "1kHz",
     .max = "1000GHz",
     .word = "unlimited",
     .description = "Clock of the cores that run the firmware."}};

}  // namespace ssdtlm
