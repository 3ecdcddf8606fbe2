#pragma once

#include <cstdint>

namespace ssdtlm {

/// The BlockInfo::stream of a block that was filled before a power cut.
inline constexpr std::uint8_t unknown_stream = 255;

}  // namespace ssdtlm
