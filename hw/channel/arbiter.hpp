#pragma once

#include <cstddef>
#include <span>

#include "hw/base/util/registry.hpp"
#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// Decides which die gets a channel's bus next.
class Arbiter {
 public:
  virtual ~Arbiter() = default;

  /// The place of the winner in `waiting`, which is in order of request and never empty.
  virtual std::size_t choose(std::span<const Tenure* const> waiting) = 0;

  /// Its clock, unless `bus.arbiter_clock` gives another. Without one it decides at once.
  [[nodiscard]] virtual Rate clock() const { return {}; }
};

using ArbiterFactory = Factory<Arbiter, const Settings&>;

}  // namespace ssdtlm
