#pragma once

#include <functional>
#include <vector>

#include "hw/base/util/index.hpp"

namespace ssdtlm {

/// Hints that speed up the simulator, and change no result. The test bench knows the next commands,
/// and lets the owners of large tables load the entries for them into its processor's cache.
struct CacheHints {
  /// For a unit that is about to be used.
  std::vector<std::function<void(LogicalUnit)>> lookup;
  /// Some time later, for a write: where the unit's old version lies, and what invalidates that.
  std::function<SlotId(LogicalUnit)> slot_of;
  std::function<void(SlotId)> invalidation;

  void before_command(LogicalUnit unit) const {
    for (const auto& hint : lookup) hint(unit);
  }
  void before_overwrite(LogicalUnit unit) const {
    if (!slot_of || !invalidation) return;
    if (const SlotId old = slot_of(unit); old != no_slot) invalidation(old);
  }
};

}  // namespace ssdtlm
