#pragma once

#include <cstdint>

#include "firmware/core/context.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// The superblocks that each set of dies may fill with the host's writes in SLC mode.
struct SlcCacheSize {
  /// All zero without a cache.
  static SlcCacheSize of(const FirmwareContext& context);

  [[nodiscard]] bool any() const { return fixed != 0 || borrowed != 0; }

  std::uint32_t fixed = 0;     ///< Out of the spare, for good.
  std::uint32_t borrowed = 0;  ///< At most, of those that are free.
  bool folds_when_full = false;
};

/// The SLC cache of one set of dies. Its blocks are numbers, not places.
struct SlcCache {
  void persist(Archive& archive) {
    archive(fixed_free, borrowed, being_folded);
    archive.list(full, [&](std::uint32_t& block) { archive(block); });
  }

  std::uint32_t fixed_free = 0;
  std::uint32_t borrowed = 0;
  std::uint32_t being_folded = 0;  ///< Or erased after that.
  Fifo<std::uint32_t> full;        ///< The oldest first.
};

}  // namespace ssdtlm
