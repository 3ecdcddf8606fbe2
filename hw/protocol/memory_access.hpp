#pragma once

#include <cstdint>
#include <span>

#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// Where things lie in the controller's memory.
namespace memory_map {

/// Each DMA engine goes round a ring of its own: first the host interface's, then the channels'.
inline constexpr std::uint64_t ring_bytes = 2U << 20U;
/// Lists and hash tables, whose entries have no fixed place.
inline constexpr std::uint64_t heap = 240U << 20U;
inline constexpr std::uint64_t heap_bytes = 16U << 20U;
/// The firmware's arrays, such as the L2P table, in the order in which it claims them.
inline constexpr std::uint64_t tables = heap + heap_bytes;

}  // namespace memory_map

/// What one lookup reads, however small the entry.
inline constexpr std::uint64_t lookup_bytes = 32;

/// A DMA, or a chain of table lookups of which each waits for the one before. BEGIN_REQ either
/// completes at once, annotated with the time of the end, or BEGIN_RESP brings that time later.
struct MemoryAccess {
  enum class Kind : std::uint8_t { lookups, read, write };

  Kind kind = Kind::lookups;
  std::uint64_t count = 0;    ///< Lookups, or the bytes of a DMA.
  std::uint64_t address = 0;  ///< Of the first byte, or the first lookup.
  /// The offsets of the first lookups in `memory_map::tables`. The others go to the heap.
  std::span<const std::uint64_t> table_offsets;
};

using MemoryPayload = Payload<MemoryAccess>;

}  // namespace ssdtlm
