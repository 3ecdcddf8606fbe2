#pragma once

// The NVM and Zoned Namespace command sets, in terms of the host interface's commands.

#include <cstddef>
#include <span>
#include <vector>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

/// Adds the parts that the drive has to do. If there are none, or the status is an error, the reply
/// ends the command.
Reply begin_io(ControllerState& state, const Command& command, std::span<const std::byte> data,
               std::vector<HostCommand>& parts);

/// The drive has done all parts with success, and `last` last.
Reply end_io(SharedState& shared, const Command& command, const HostCommand& last);

}  // namespace ssdtlm::nvme
