#pragma once

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

inline constexpr std::uint32_t identify_bytes = 4096;

Reply identify(const ControllerState& state, const Command& command);

}  // namespace ssdtlm::nvme
