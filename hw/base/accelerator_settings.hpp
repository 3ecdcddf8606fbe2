#pragma once

#include <string>

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

/// The group `accelerators.NAME`. Hardware and firmware both need it: a step that an accelerator
/// takes over costs the cores no cycles.
struct AcceleratorSettings {
  std::string name;  ///< "accelerators.NAME", which its statistics and signals begin with too.
  FlagSetting enabled;
  DurationSetting latency;
  FrequencySetting rate;
  CountSetting queue_depth;
};

extern const AcceleratorSettings map_lookup_accelerator;
extern const AcceleratorSettings victim_search_accelerator;
extern const AcceleratorSettings gc_copy_accelerator;

}  // namespace ssdtlm
