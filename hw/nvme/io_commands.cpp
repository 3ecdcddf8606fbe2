#include "hw/nvme/io_commands.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "hw/nvme/command_table.hpp"
#include "hw/nvme/fdp.hpp"

namespace ssdtlm::nvme {
namespace {

constexpr std::uint64_t zone_descriptor_bytes = 64;  // The report's header is as long.

bool in_range(const SharedState& shared, std::uint32_t nsid, std::uint64_t lba,
              std::uint64_t blocks) {
  return lba < shared.blocks(nsid) && blocks <= shared.blocks(nsid) - lba;
}

std::uint64_t drive_sector(const SharedState& shared, std::uint32_t nsid, std::uint64_t lba) {
  return shared.namespaces.first_sector(nsid) + lba * shared.block_sectors;
}

/// A namespace without an enabled directive ignores the fields that name one.
Status follow_directive(ControllerState& state, const Command& command, PlacementId& id) {
  const std::uint32_t type = bits(command.cdw12, 20, 4);
  if (type == 0 || !state.shared.has_fdp(command.nsid) || state.shared.placement_off[command.nsid])
    return Status::success;
  if (type != 2) return Status::invalid_field;
  const auto named = decode_placement(state, command.nsid, bits(command.cdw13, 16, 16));
  id = named.value_or(id);
  return named ? Status::success : Status::invalid_field;
}

Status transfer(ControllerState& state, const Command& command, std::span<const std::byte> data,
                HostCommand& part) {
  const SharedState& shared = state.shared;
  const auto opcode = static_cast<IoOpcode>(command.opcode);
  const std::uint32_t blocks = bits(command.cdw12, 0, 16) + 1;
  if (!in_range(shared, command.nsid, command.lba(), blocks)) return Status::lba_out_of_range;
  part.sector = drive_sector(shared, command.nsid, command.lba());
  part.sectors = blocks * shared.block_sectors;
  if (opcode == IoOpcode::read) return Status::success;
  part.op = HostOp::write;
  part.fua = bits(command.cdw12, 30) != 0 || state.features.write_cache == 0;
  part.zeroes = opcode == IoOpcode::write_zeroes;
  part.placement.append = opcode == IoOpcode::zone_append;
  if (!part.zeroes) part.write_data = Data::from_bytes(data);
  return follow_directive(state, command, part.placement.id);
}

Status deallocate(const SharedState& shared, const Command& command,
                  std::span<const std::byte> data, std::vector<HostCommand>& parts) {
  struct Range {
    std::uint32_t attributes;
    std::uint32_t blocks;
    std::uint64_t lba;
  };
  constexpr std::uint64_t longest_trim = std::uint64_t{1} << 31U;
  if (bits(command.cdw11, 2) == 0) return Status::success;  // The other attributes are hints.
  for (; !data.empty(); data = data.subspan(sizeof(Range))) {
    Range range{};
    std::memcpy(&range, data.data(), sizeof range);
    if (range.blocks == 0) continue;
    if (!in_range(shared, command.nsid, range.lba, range.blocks)) return Status::lba_out_of_range;
    const std::uint64_t end = drive_sector(shared, command.nsid, range.lba + range.blocks);
    for (auto at = drive_sector(shared, command.nsid, range.lba); at < end; at += longest_trim) {
      parts.push_back({.op = HostOp::trim,
                       .sector = at,
                       .sectors = static_cast<std::uint32_t>(std::min(longest_trim, end - at))});
    }
  }
  return Status::success;
}

Status manage_zones(const SharedState& shared, const Command& command, HostCommand& part) {
  part.op = HostOp::zone;
  part.placement.action = static_cast<ZoneAction>(bits(command.cdw13, 0, 8));
  part.placement.all_zones = bits(command.cdw13, 8) != 0;
  const std::uint64_t lba = part.placement.all_zones ? 0 : command.lba();
  if (!in_range(shared, command.nsid, lba, 1)) return Status::lba_out_of_range;
  part.sector = drive_sector(shared, command.nsid, lba);
  const ZoneAction action = part.placement.action;
  const bool known = action != ZoneAction::report && action <= ZoneAction::offline;
  return known ? Status::success : Status::invalid_field;
}

/// Zero for all zones, or else one more than the ZoneState that is wanted.
std::uint32_t report_filter(const Command& command) { return bits(command.cdw13, 8, 8); }

std::uint64_t room_in_report(const SharedState& shared, const Command& command) {
  return std::max<std::uint64_t>(1, io_bytes(shared, command) / zone_descriptor_bytes) - 1;
}

Status ask_for_report(const SharedState& shared, const Command& command, HostCommand& part) {
  if (!in_range(shared, command.nsid, command.lba(), 1)) return Status::lba_out_of_range;
  // Zones have no descriptor extensions, so there is no extended report.
  if (bits(command.cdw13, 0, 8) != 0 || report_filter(command) > zone_state_names.size())
    return Status::invalid_field;
  part.op = HostOp::zone;
  part.sector = drive_sector(shared, command.nsid, command.lba());
  if (report_filter(command) == 0)
    part.sectors = std::max<std::uint32_t>(1, room_in_report(shared, command));
  return Status::success;
}

Structure zone_report(const SharedState& shared, const Command& command,
                      std::span<const ZoneDescriptor> found) {
  constexpr std::array<std::uint8_t, 7> state_codes{0x1, 0x2, 0x3, 0x4, 0xe, 0xd, 0xf};
  const ZoneLayout& zones = shared.namespaces.zones();
  const std::uint64_t size = zones.zone_sectors / shared.block_sectors;
  const std::uint64_t first = command.lba() / size;
  const std::uint64_t room = room_in_report(shared, command);
  const std::uint32_t filter = report_filter(command);
  Structure data(zone_descriptor_bytes * (room + 1));
  std::uint64_t matches = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const auto state = static_cast<std::uint32_t>(found[index].state);
    if ((filter != 0 && filter != state + 1) || ++matches > room) continue;
    const std::uint64_t at = matches * zone_descriptor_bytes;
    const std::uint64_t start = (first + index) * size;
    data.put(at, 1, 2);  // Sequential writes are required.
    data.put(at + 1, 1, state_codes[state] << 4U);
    data.put(at + 8, 8, zones.capacity_sectors / shared.block_sectors);
    data.put(at + 16, 8, start);
    data.put(at + 24, 8, start + found[index].written / shared.block_sectors);
  }
  if (filter == 0) matches = zones.zones - first;
  const bool partial = bits(command.cdw13, 16) != 0;
  data.put(0, 8, partial ? std::min(matches, room) : matches);
  return data;
}

Structure bytes_read(const HostCommand& read) {
  Structure data(std::size_t{read.sectors} * sector_size);
  std::span<std::byte> rest = data.bytes;
  for (const Segment& segment : read.read_data) {
    const std::size_t length = std::size_t{segment.sectors} * sector_size;
    segment.data.read_bytes(0, rest.first(length));
    rest = rest.subspan(length);
  }
  return data;
}

}  // namespace

Reply begin_io(ControllerState& state, const Command& command, std::span<const std::byte> data,
               std::vector<HostCommand>& parts) {
  const SharedState& shared = state.shared;
  const auto opcode = static_cast<IoOpcode>(command.opcode);
  if (opcode != IoOpcode::flush || command.nsid != all_namespaces) {
    if (const Status status = state.check_namespace(command.nsid); status != Status::success)
      return {status};
    if (!supports(state, state.command_set_of(command.nsid), opcode))
      return {Status::invalid_opcode};
  }
  switch (opcode) {
    case IoOpcode::flush:
      parts.push_back({.op = HostOp::flush});
      return {};
    case IoOpcode::write:
    case IoOpcode::read:
    case IoOpcode::write_zeroes:
    case IoOpcode::zone_append:
      return {transfer(state, command, data, parts.emplace_back())};
    case IoOpcode::dataset_management:
      return {deallocate(shared, command, data, parts)};
    case IoOpcode::io_management_receive:
      return handle_status(shared, command);
    case IoOpcode::io_management_send:
      return {update_handles(state, command, data, parts)};
    case IoOpcode::zone_management_send:
      return {manage_zones(shared, command, parts.emplace_back())};
    case IoOpcode::zone_management_receive:
      return {ask_for_report(shared, command, parts.emplace_back())};
  }
  return {Status::invalid_opcode};
}

Reply end_io(SharedState& shared, const Command& command, const HostCommand& last) {
  if (static_cast<IoOpcode>(command.opcode) == IoOpcode::zone_management_receive)
    return {.data = zone_report(shared, command, last.zone_report)};
  if (last.op != HostOp::read && (last.op != HostOp::write || last.zeroes)) return {};
  SharedState::Traffic& traffic = last.op == HostOp::read ? shared.read : shared.written;
  ++traffic.commands;
  traffic.sectors += last.sectors;
  if (last.op == HostOp::read) return {.data = bytes_read(last)};
  if (!last.placement.append) return {};
  return {.result = command.lba() + last.appended_at / shared.block_sectors};
}

}  // namespace ssdtlm::nvme
