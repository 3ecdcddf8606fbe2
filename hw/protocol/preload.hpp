#pragma once

#include <cstdint>

#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// A block as it is when a drive starts from a computed state.
struct Preload {
  std::uint32_t erases = 0;
  std::uint32_t pages = 0;  ///< Those that are programmed.
  std::uint32_t tag = 0;    ///< What the PreloadedContents know it by.
  bool slc = false;
};

/// What those blocks hold, as a function, so that it takes no memory.
class PreloadedContents {
 public:
  virtual ~PreloadedContents() = default;

  [[nodiscard]] virtual Slot slot(const Preload& block, std::uint32_t page,
                                  std::uint32_t slot) const = 0;
};

}  // namespace ssdtlm
