#pragma once

// What peers can take of the server. docs/serve.md states each.

#include <cstddef>
#include <cstdint>

namespace ssdtlm::nvme::tcp {

inline constexpr std::size_t most_connections = 64;
inline constexpr std::uint16_t most_io_queues = 16;  ///< Of one controller.
inline constexpr std::uint32_t most_queue_entries = 128;
inline constexpr std::uint32_t most_transfer_bytes = 256U << 10U;  ///< Of a command, and of a PDU.
inline constexpr std::uint32_t most_capsule_bytes = 16U << 10U;    ///< Of data beside a command.
/// A connection with more than this to send takes no further command.
inline constexpr std::size_t most_unsent_bytes = 1U << 20U;

}  // namespace ssdtlm::nvme::tcp
