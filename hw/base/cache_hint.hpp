#pragma once

namespace ssdtlm {

/// Starts loading an address into the cache of the machine that runs the simulator.
inline void load_soon(const void* address) {
  __builtin_prefetch(address);
  // GCC deletes the calls of a function that only prefetches, as having no effect.
  __asm__ volatile("");
}

}  // namespace ssdtlm
