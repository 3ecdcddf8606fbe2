#pragma once

// Flexible Data Placement as a host sees it. Each conventional namespace has all the reclaim unit
// handles, and numbers its placement handles alike.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

/// Throws an InputError if 16 bits cannot name each handle in each group.
void require_placement_ids(const FdpLayout& fdp);

/// Empty, after logging the event, if the drive has no such handle or group.
std::optional<PlacementId> decode_placement(ControllerState& state, std::uint32_t nsid,
                                            std::uint16_t identifier);

Structure fdp_configurations(const SharedState& shared);
Structure fdp_handle_usage(const SharedState& shared);
Structure fdp_statistics(const SharedState& shared);
Structure fdp_event_log(const SharedState& shared, bool host_events);

/// The feature FDP Events.
Reply get_fdp_events(const ControllerState& state, const Command& command);
Reply set_fdp_events(ControllerState& state, const Command& command,
                     std::span<const std::byte> types);

Reply receive_directive(const ControllerState& state, const Command& command);
Reply send_directive(ControllerState& state, const Command& command);

/// I/O Management Receive.
Reply handle_status(const SharedState& shared, const Command& command);
/// I/O Management Send. It adds a part for each handle that is to move to a new reclaim unit.
Status update_handles(ControllerState& state, const Command& command,
                      std::span<const std::byte> identifiers, std::vector<HostCommand>& parts);

}  // namespace ssdtlm::nvme
