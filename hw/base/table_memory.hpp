#pragma once

#include <cstdint>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// `memory.tables`. Hardware and firmware both need it: the host's memory has a size.
extern const ChoiceSetting memory_tables;

/// The size of the host memory buffer (HMB); zero if the tables lie in the controller.
std::uint64_t host_memory_bytes(const Settings& settings);

}  // namespace ssdtlm
