#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ssdtlm {

/// What a host asks of a drive. `zone` is any ZoneAction.
enum class HostOp : std::uint8_t { read, write, trim, flush, zone };

inline constexpr std::size_t host_op_count = 5;

constexpr std::string_view name_of(HostOp op) {
  constexpr std::array<std::string_view, host_op_count> names{"read", "write", "trim", "flush",
                                                              "zone"};
  return names[static_cast<std::size_t>(op)];
}

}  // namespace ssdtlm
