#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

/// The data of a Get Features or Set Features command.
std::uint32_t feature_bytes(const Command& command);

Reply get_feature(const ControllerState& state, const Command& command);
Reply set_feature(ControllerState& state, const Command& command, std::span<const std::byte> data);

/// The log page Feature Identifiers Supported and Effects.
Structure supported_features(const ControllerState& state);

}  // namespace ssdtlm::nvme
