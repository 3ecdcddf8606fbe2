#include "hw/host/host_port.hpp"

#include <span>

#include "hw/host/command_extension.hpp"

namespace ssdtlm {
namespace {

std::span<std::byte> bytes_of(const tlm::tlm_generic_payload& request) {
  return std::as_writable_bytes(std::span(request.get_data_ptr(), request.get_data_length()));
}

/// False if the command and the extension do not go together. A pooled extension may have fields
/// left from another kind of command, so only those of its kind count.
bool decode_operation(const tlm::tlm_generic_payload& request, const CommandExtension& asked,
                      HostCommand& command) {
  using Kind = CommandExtension::Kind;
  const Placement& given = asked.placement;
  command.fua = asked.kind == Kind::force_unit_access;
  command.placement = {};
  if (asked.kind == Kind::none || command.fua) {
    command.op = request.is_read() ? HostOp::read : HostOp::write;
    if (request.is_write()) command.placement = {.append = given.append, .id = given.id};
    return request.is_write() || (request.is_read() && !command.fua);
  }
  command.op = asked.kind == Kind::trim ? HostOp::trim : HostOp::flush;
  if (asked.kind == Kind::update_handle)
    command.placement = {.action = ZoneAction::finish, .id = given.id};
  if (asked.kind == Kind::zone) {
    command.op = HostOp::zone;
    command.placement = {.action = given.action, .all_zones = given.all_zones};
  }
  return request.get_command() == tlm::TLM_IGNORE_COMMAND &&
         command.placement.action <= ZoneAction::offline;
}

tlm::tlm_response_status decode_plain(const tlm::tlm_generic_payload& request,
                                      HostCommand& command) {
  CommandExtension unasked;
  auto* extension = request.get_extension<CommandExtension>();
  CommandExtension& asked = extension != nullptr ? *extension : unasked;
  asked.status = CommandStatus::invalid_field;  // It stays so if the socket refuses the payload.
  if (!decode_operation(request, asked, command)) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  const unsigned length = command.op == HostOp::flush ? 0 : request.get_data_length();
  command.queue = 0;
  command.zeroes = false;
  command.sector = request.get_address() / sector_size;
  command.sectors = length / sector_size;
  command.write_data = Data();
  if (command.op == HostOp::flush) return tlm::TLM_OK_RESPONSE;
  if (request.get_address() % sector_size != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (command.op == HostOp::zone) {
    command.sectors = command.placement.action == ZoneAction::report ? asked.most_zones : 0;
    return tlm::TLM_OK_RESPONSE;
  }
  if (length % sector_size != 0) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (request.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (command.op == HostOp::trim) return tlm::TLM_OK_RESPONSE;
  if (length == 0 || request.get_streaming_width() < length) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (request.get_data_ptr() == nullptr) return tlm::TLM_GENERIC_ERROR_RESPONSE;
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

tlm::tlm_response_status decode_request(const tlm::tlm_generic_payload& request,
                                        const Namespaces& namespaces, HostCommand& command) {
  std::uint16_t space = 0;
  const auto* given = request.get_extension<HostExtension>();
  if (given != nullptr) {
    command.id = given->id;
    command.op = given->op;
    command.fua = given->fua;
    command.zeroes = given->zeroes;
    command.placement = given->placement;
    command.queue = given->queue;
    space = given->name_space;
    command.sector = given->sector;
    command.sectors = given->sectors;
    command.write_data = given->write_data;
  } else if (const auto status = decode_plain(request, command); status != tlm::TLM_OK_RESPONSE) {
    return status;
  }
  command.read_data.clear();
  command.zone_report.clear();
  command.appended_at = 0;
  command.unmapped = false;
  command.status = CommandStatus::success;
  if (space > namespaces.count()) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (command.op == HostOp::flush) return tlm::TLM_OK_RESPONSE;
  const std::uint32_t sectors = command.op == HostOp::zone ? 1 : command.sectors;
  if (sectors == 0) return tlm::TLM_BURST_ERROR_RESPONSE;
  const std::uint64_t size = namespaces.sectors(space);
  if (command.sector >= size || sectors > size - command.sector) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  command.sector += namespaces.first_sector(space);
  if (given == nullptr && command.op == HostOp::write) {
    command.write_data = Data::from_bytes(bytes_of(request));
  }
  return tlm::TLM_OK_RESPONSE;
}

void encode_response(HostCommand& command, tlm::tlm_generic_payload& request) {
  request.set_response_status(command.status == CommandStatus::success
                                  ? tlm::TLM_OK_RESPONSE
                                  : tlm::TLM_GENERIC_ERROR_RESPONSE);
  if (auto* result = request.get_extension<HostExtension>()) {
    result->read_data.swap(command.read_data);
    result->zone_report.swap(command.zone_report);
    result->appended_at = command.appended_at;
    result->status = command.status;
    result->unmapped = command.unmapped;
    result->breakdown = command.breakdown;
    return;
  }
  if (auto* result = request.get_extension<CommandExtension>()) {
    result->status = command.status;
    result->written_at =
        (command.sector + (command.placement.append ? command.appended_at : 0)) * sector_size;
    result->zones.swap(command.zone_report);
  }
  std::span<std::byte> rest = bytes_of(request);
  for (const Segment& segment : command.read_data) {
    const std::size_t length = std::size_t{segment.sectors} * sector_size;
    segment.data.read_bytes(0, rest.first(length));
    rest = rest.subspan(length);
  }
}

}  // namespace ssdtlm
