#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "hw/nvme/entries.hpp"

namespace ssdtlm::nvme {

/// A data structure for the host. It begins as zeros, and is filled by the specification's offsets.
struct Structure {
  explicit Structure(std::size_t size = 0) : bytes(size) {}

  /// A little-endian field of `size` bytes.
  void put(std::size_t offset, std::size_t size, std::uint64_t value) {
    std::memcpy(&bytes.at(offset + size - 1) - (size - 1), &value, std::min(size, sizeof value));
  }
  void put_text(std::size_t offset, std::size_t size, std::string_view text, char padding = ' ') {
    for (std::size_t index = 0; index < size; ++index)
      bytes.at(offset + index) =
          static_cast<std::byte>(index < text.size() ? text[index] : padding);
  }
  void append(const Structure& other) {
    bytes.insert(bytes.end(), other.bytes.begin(), other.bytes.end());
  }

  std::vector<std::byte> bytes;
};

/// How a command ends. The controller cuts or pads the data to the length that the host asked for.
struct Reply {
  Status status = Status::success;
  std::uint64_t result = 0;
  Structure data{0};
};

}  // namespace ssdtlm::nvme
