#pragma once

#include <cstddef>

namespace ssdtlm {

/// Starts loading an address into the cache of the machine that runs the simulator.
inline void load_soon(const void* address) {
  __builtin_prefetch(address);
  // GCC deletes the calls of a function that only prefetches, as having no effect.
  __asm__ volatile("");
}

inline constexpr std::size_t cache_line = 64;

inline void load_soon(const void* first, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += cache_line)
    load_soon(static_cast<const char*>(first) + offset);
}

}  // namespace ssdtlm
