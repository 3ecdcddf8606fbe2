#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tlm>

#include "hw/nvme/entries.hpp"

namespace ssdtlm::nvme {

/// A stretch of the host's memory.
struct Region {
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
};

/// One thread's accesses to the host's memory. Each call waits for their time, and is false if the
/// memory has answered with an error.
class Dma {
 public:
  explicit Dma(tlm::tlm_initiator_socket<>& socket) : socket_(socket) {}

  /// The regions together are as long as the data.
  bool read(std::span<const Region> regions, std::span<std::byte> data) {
    return move(tlm::TLM_READ_COMMAND, regions, data);
  }
  bool write(std::span<const Region> regions, std::span<std::byte> data) {
    return move(tlm::TLM_WRITE_COMMAND, regions, data);
  }

  /// Finds where the command's PRP entries and lists put its `bytes`, a region for each page.
  Status follow_prps(const Command& command, std::uint32_t bytes, std::uint32_t page_size,
                     std::vector<Region>& regions);

 private:
  bool move(tlm::tlm_command direction, std::span<const Region> regions, std::span<std::byte> data);

  tlm::tlm_initiator_socket<>& socket_;
  tlm::tlm_generic_payload payload_;
};

}  // namespace ssdtlm::nvme
