#include "hw/nvme/pcie/dma.hpp"

#include <algorithm>
#include <array>

#include "hw/base/util/units.hpp"

namespace ssdtlm::nvme {

bool Dma::move(tlm::tlm_command direction, std::span<const Region> regions,
               std::span<std::byte> data) {
  sc_core::sc_time delay;
  bool good = true;
  for (auto region = regions.begin(); good && region != regions.end(); ++region) {
    payload_.set_command(direction);
    payload_.set_address(region->address);
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
    payload_.set_data_length(region->bytes);
    payload_.set_streaming_width(region->bytes);
    payload_.set_dmi_allowed(false);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    socket_->b_transport(payload_, delay);
    good = payload_.is_response_ok();
    data = data.subspan(region->bytes);
  }
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  return good;
}

Status Dma::follow_prps(const Command& command, std::uint32_t bytes, std::uint32_t page_size,
                        std::vector<Region>& regions) {
  const auto room_from = [&](std::uint64_t address) {
    return static_cast<std::uint32_t>(page_size - address % page_size);
  };
  const auto add = [&](std::uint64_t address) {
    regions.push_back({address, std::min(bytes, room_from(address))});
    bytes -= regions.back().bytes;
  };
  if (bytes == 0) return Status::success;
  if (command.prp1 % 4 != 0) return Status::prp_offset_invalid;
  add(command.prp1);
  if (bytes == 0) return Status::success;
  if (command.prp2 % (bytes <= page_size ? page_size : 8) != 0) return Status::prp_offset_invalid;
  if (bytes <= page_size) add(command.prp2);
  // Each list but the first is a whole page, so even a ring of them comes to an end.
  for (std::uint64_t list = command.prp2; bytes != 0;) {
    const std::uint64_t pages = divide_up(bytes, page_size);
    std::vector<std::uint64_t> entries(std::min<std::uint64_t>(pages, room_from(list) / 8));
    const std::array where{Region{list, static_cast<std::uint32_t>(entries.size() * 8)}};
    if (!read(where, std::as_writable_bytes(std::span(entries))))
      return Status::data_transfer_error;
    if (std::ranges::any_of(entries, [&](std::uint64_t entry) { return entry % page_size != 0; }))
      return Status::prp_offset_invalid;
    if (entries.size() < pages) {
      list = entries.back();
      entries.pop_back();
    }
    std::ranges::for_each(entries, add);
  }
  return Status::success;
}

}  // namespace ssdtlm::nvme
