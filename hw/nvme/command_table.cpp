#include "hw/nvme/command_table.hpp"

#include "hw/nvme/features.hpp"
#include "hw/nvme/identify.hpp"

namespace ssdtlm::nvme {
namespace {

/// NVMe counts lengths from zero.
std::uint64_t dwords(std::uint32_t count) { return (std::uint64_t{count} + 1) * 4; }

bool changes_blocks(IoOpcode opcode) {
  return opcode == IoOpcode::write || opcode == IoOpcode::write_zeroes ||
         opcode == IoOpcode::dataset_management || opcode == IoOpcode::zone_management_send ||
         opcode == IoOpcode::zone_append;
}

}  // namespace

bool supports(const ControllerState& state, AdminOpcode opcode) {
  switch (opcode) {
    case AdminOpcode::get_log_page:
    case AdminOpcode::identify:
    case AdminOpcode::abort:
    case AdminOpcode::set_features:
    case AdminOpcode::get_features:
    case AdminOpcode::async_event_request:
      return true;
    case AdminOpcode::delete_sq:
    case AdminOpcode::create_sq:
    case AdminOpcode::delete_cq:
    case AdminOpcode::create_cq:
      return !state.profile.fabric;
    case AdminOpcode::keep_alive:
      return state.profile.fabric.has_value();
    case AdminOpcode::directive_send:
    case AdminOpcode::directive_receive:
      return state.shared.has_fdp();
  }
  return false;
}

bool supports(const ControllerState& state, CommandSet set, IoOpcode opcode) {
  switch (opcode) {
    case IoOpcode::flush:
    case IoOpcode::write:
    case IoOpcode::read:
    case IoOpcode::write_zeroes:
      return true;
    case IoOpcode::dataset_management:
      return set == CommandSet::nvm;
    case IoOpcode::io_management_receive:
    case IoOpcode::io_management_send:
      return set == CommandSet::nvm && state.shared.has_fdp();
    case IoOpcode::zone_management_send:
    case IoOpcode::zone_management_receive:
    case IoOpcode::zone_append:
      return set == CommandSet::zoned;
  }
  return false;
}

std::uint64_t admin_bytes(const Command& command) {
  switch (static_cast<AdminOpcode>(command.opcode)) {
    case AdminOpcode::identify:
      return identify_bytes;
    case AdminOpcode::get_log_page:
      return dwords(command.cdw11 << 16U | bits(command.cdw10, 16, 16));
    case AdminOpcode::set_features:
    case AdminOpcode::get_features:
      return feature_bytes(command);
    case AdminOpcode::directive_receive:
      return dwords(command.cdw10);
    default:
      return 0;
  }
}

std::uint64_t io_bytes(const SharedState& shared, const Command& command) {
  const std::uint32_t low_byte = bits(command.cdw10, 0, 8);
  switch (static_cast<IoOpcode>(command.opcode)) {
    case IoOpcode::write:
    case IoOpcode::read:
    case IoOpcode::zone_append:
      return std::uint64_t{bits(command.cdw12, 0, 16) + 1} * shared.block_bytes();
    case IoOpcode::dataset_management:
      return (low_byte + 1) * 16;
    case IoOpcode::io_management_receive:
      return low_byte == 1 ? dwords(command.cdw11) : 0;
    case IoOpcode::io_management_send:
      return low_byte == 1 ? (bits(command.cdw10, 16, 16) + 1) * 2 : 0;
    case IoOpcode::zone_management_receive:
      return dwords(command.cdw12);
    default:
      return 0;
  }
}

Structure command_effects(const ControllerState& state, CommandSet set) {
  Structure data(4096);
  for (std::uint32_t opcode = 0; opcode < 256; ++opcode) {
    if (supports(state, static_cast<AdminOpcode>(opcode))) data.put(4 * opcode, 4, 1);
    if (const auto io = static_cast<IoOpcode>(opcode); supports(state, set, io))
      data.put(1024 + 4 * opcode, 4, changes_blocks(io) ? 0b11 : 0b01);
  }
  return data;
}

}  // namespace ssdtlm::nvme
