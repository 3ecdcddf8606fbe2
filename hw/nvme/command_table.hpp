#pragma once

#include <cstdint>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

bool supports(const ControllerState& state, AdminOpcode opcode);
bool supports(const ControllerState& state, CommandSet set, IoOpcode opcode);

/// The bytes that a command asks to move, however many. Zero for an unknown one.
std::uint64_t admin_bytes(const Command& command);
std::uint64_t io_bytes(const SharedState& shared, const Command& command);

/// The log page Commands Supported and Effects.
Structure command_effects(const ControllerState& state, CommandSet set);

}  // namespace ssdtlm::nvme
