#include "hw/nvme/fdp.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm::nvme {
namespace {

constexpr std::uint8_t unit_not_fully_written = 0;
constexpr std::uint8_t invalid_placement_id = 3;
constexpr std::array fdp_event_types{unit_not_fully_written, invalid_placement_id};
constexpr std::size_t most_fdp_events = 63;
constexpr std::uint32_t placement_directive = 2;

/// RGIF: the highest bits of a placement identifier, which name the reclaim group.
unsigned group_bits(const FdpLayout& fdp) { return std::bit_width(fdp.groups - 1); }

std::uint64_t available_bytes(const SharedState& shared, PlacementId id) {
  return shared.count(fmt::format("fdp.handles.{}.groups.{}.available_bytes", id.handle, id.group));
}

/// `at` is empty for an identifier that names nothing. The first handle's filter then decides.
void log_fdp_event(ControllerState& state, std::uint8_t type, std::uint32_t nsid,
                   std::uint16_t identifier, std::optional<PlacementId> at) {
  SharedState& shared = state.shared;
  if (bits(shared.fdp_filters[at ? at->handle : 0], type) == 0) return;
  Structure event(64);
  event.put(0, 1, type);
  event.put(1, 1, at ? 0b111 : 0b011);  // Which of identifier, NSID and location are valid.
  event.put(2, 2, identifier);
  event.put(4, 8, state.timestamp());
  event.put(12, 4, nsid);
  if (at) event.put(32, 4, std::uint32_t{at->handle} << 16U | at->group);
  if (shared.fdp_events.size() == most_fdp_events) shared.fdp_events.pop_front();
  shared.fdp_events.push_back(event);
}

Status check_event_feature(const ControllerState& state, const Command& command) {
  if (command.nsid == all_namespaces) return Status::invalid_field;
  if (const Status status = state.check_namespace(command.nsid); status != Status::success)
    return status;
  if (!state.shared.has_fdp(command.nsid)) return Status::fdp_disabled;
  const bool known = bits(command.cdw11, 0, 16) < state.shared.namespaces.fdp().handles;
  return known ? Status::success : Status::invalid_field;
}

/// Only the Identify directive has operations, and only the first.
Status check_directive(const ControllerState& state, const Command& command) {
  if (command.nsid == all_namespaces || bits(command.cdw11, 0, 16) != 1)
    return Status::invalid_field;
  return state.check_namespace(command.nsid);
}

}  // namespace

void require_placement_ids(const FdpLayout& fdp) {
  if (fdp.handles == 0 || (std::uint64_t{fdp.handles} << group_bits(fdp)) <= 0xffff) return;
  throw InputError(fmt::format("NVMe's placement identifiers cannot name {} handles in {} groups",
                               fdp.handles, fdp.groups));
}

std::optional<PlacementId> decode_placement(ControllerState& state, std::uint32_t nsid,
                                            std::uint16_t identifier) {
  const FdpLayout& fdp = state.shared.namespaces.fdp();
  const unsigned handle_bits = 16 - group_bits(fdp);
  const PlacementId id{static_cast<std::uint16_t>(bits(identifier, 0, handle_bits)),
                       static_cast<std::uint16_t>(identifier >> handle_bits)};
  if (fdp.knows(id)) return id;
  log_fdp_event(state, invalid_placement_id, nsid, identifier, {});
  return {};
}

Structure fdp_configurations(const SharedState& shared) {
  const FdpLayout& fdp = shared.namespaces.fdp();
  const std::size_t size = divide_up(64 + 4 * fdp.handles, 8) * 8;
  Structure data(16 + size);
  data.put(4, 4, data.bytes.size());
  data.put(16, 2, size);
  data.put(18, 1, 0x90U | group_bits(fdp));       // FDPA: valid, with a volatile write cache.
  data.put(20, 4, fdp.groups);                    // NRG
  data.put(24, 2, fdp.handles);                   // NRUH
  data.put(26, 2, fdp.handles * fdp.groups - 1);  // MAXPIDS
  data.put(28, 4, shared.namespaces.count() - shared.namespaces.zones().namespaces);  // NNSS
  data.put(32, 8, fdp.unit_bytes);                                                    // RUNS
  for (std::uint32_t handle = 0; handle < fdp.handles; ++handle)
    data.put(80 + 4 * handle, 1, handle < fdp.handles - fdp.persistent_handles ? 1 : 2);
  return data;
}

Structure fdp_handle_usage(const SharedState& shared) {
  const std::uint32_t handles = shared.namespaces.fdp().handles;
  Structure data(8 + 8 * handles);
  data.put(0, 2, handles);
  for (std::uint32_t handle = 0; handle < handles; ++handle)
    data.put(8 + 8 * handle, 1, 1);  // Host specified.
  return data;
}

Structure fdp_statistics(const SharedState& shared) {
  Structure data(64);
  data.put(0, 16, shared.count("fdp.host_bytes_written"));
  data.put(16, 16, shared.count("fdp.media_bytes_written"));
  data.put(32, 16, shared.count("fdp.media_bytes_erased"));
  return data;
}

Structure fdp_event_log(const SharedState& shared, bool host_events) {
  Structure data(64);
  if (host_events) {
    data.put(0, 4, shared.fdp_events.size());
    for (const Structure& event : shared.fdp_events) data.append(event);
  }
  data.bytes.resize(64 * (most_fdp_events + 1));
  return data;
}

Reply get_fdp_events(const ControllerState& state, const Command& command) {
  if (const Status status = check_event_feature(state, command); status != Status::success)
    return {status};
  const bool current = bits(command.cdw10, 8, 3) == 0;
  const std::uint8_t filter = current ? state.shared.fdp_filters[bits(command.cdw11, 0, 16)] : 0;
  Structure data(2 * fdp_event_types.size());
  for (std::size_t index = 0; index < fdp_event_types.size(); ++index)
    data.put(2 * index, 2, bits(filter, fdp_event_types[index]) << 8U | fdp_event_types[index]);
  return {.result = fdp_event_types.size(), .data = data};
}

Reply set_fdp_events(ControllerState& state, const Command& command,
                     std::span<const std::byte> types) {
  if (const Status status = check_event_feature(state, command); status != Status::success)
    return {status};
  unsigned named = 0;
  for (const std::byte byte : types) {
    const auto type = static_cast<std::uint8_t>(byte);
    if (std::ranges::count(fdp_event_types, type) == 0) return {Status::invalid_field};
    named |= 1U << type;
  }
  std::uint8_t& filter = state.shared.fdp_filters[bits(command.cdw11, 0, 16)];
  filter = bits(command.cdw12, 0) != 0 ? filter | named : filter & ~named;
  return {};
}

Reply receive_directive(const ControllerState& state, const Command& command) {
  if (const Status status = check_directive(state, command); status != Status::success)
    return {status};
  const unsigned placement = state.shared.has_fdp(command.nsid) ? 1U << placement_directive : 0;
  Structure data(4096);
  data.put(0, 1, 1U | placement);                                                  // Supported,
  data.put(32, 1, state.shared.placement_off[command.nsid] ? 1 : 1U | placement);  // enabled,
  data.put(64, 1, placement);  // kept in a reset.
  return {.data = data};
}

Reply send_directive(ControllerState& state, const Command& command) {
  if (const Status status = check_directive(state, command); status != Status::success)
    return {status};
  if (bits(command.cdw12, 8, 8) != placement_directive) return {Status::invalid_field};
  if (!state.shared.has_fdp(command.nsid)) return {Status::fdp_disabled};
  state.shared.placement_off[command.nsid] = bits(command.cdw12, 0) == 0;
  return {};
}

Reply handle_status(const SharedState& shared, const Command& command) {
  if (bits(command.cdw10, 0, 8) != 1)
    return {bits(command.cdw10, 0, 8) == 0 ? Status::success : Status::invalid_field};
  const FdpLayout& fdp = shared.namespaces.fdp();
  Structure data(16);
  data.put(14, 2, fdp.handles * fdp.groups);
  for (PlacementId id; id.handle < fdp.handles; ++id.handle) {
    for (id.group = 0; id.group < fdp.groups; ++id.group) {
      Structure descriptor(32);
      descriptor.put(0, 2, std::uint32_t{id.group} << (16 - group_bits(fdp)) | id.handle);
      descriptor.put(2, 2, id.handle);
      descriptor.put(8, 8, available_bytes(shared, id) / shared.block_bytes());  // RUAMW
      data.append(descriptor);
    }
  }
  return {.data = data};
}

Status update_handles(ControllerState& state, const Command& command,
                      std::span<const std::byte> identifiers, std::vector<HostCommand>& parts) {
  if (bits(command.cdw10, 0, 8) != 1)
    return bits(command.cdw10, 0, 8) == 0 ? Status::success : Status::invalid_field;
  const FdpLayout& fdp = state.shared.namespaces.fdp();
  std::vector<std::uint16_t> named(identifiers.size() / 2);
  if (named.size() > std::size_t{fdp.handles} * fdp.groups) return Status::invalid_field;
  std::memcpy(named.data(), identifiers.data(), identifiers.size());
  for (const std::uint16_t identifier : named) {
    const std::optional<PlacementId> id = decode_placement(state, command.nsid, identifier);
    if (!id) return Status::invalid_field;
    parts.push_back({.op = HostOp::flush, .placement = {.action = ZoneAction::finish, .id = *id}});
  }
  for (std::size_t index = 0; index < named.size(); ++index) {
    const PlacementId id = parts[index].placement.id;
    if (available_bytes(state.shared, id) % fdp.unit_bytes != 0)
      log_fdp_event(state, unit_not_fully_written, command.nsid, named[index], id);
  }
  return Status::success;
}

}  // namespace ssdtlm::nvme
