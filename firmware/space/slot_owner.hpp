#pragma once

#include <cstdint>
#include <span>

#include "firmware/space/block_mover.hpp"

namespace ssdtlm {

/// Whoever keeps the map.
class SlotOwner {
 public:
  virtual ~SlotOwner() = default;

  /// Takes copies out of a victim, in whole pages. For each it invalidates one slot: `from` if the
  /// map still led there and now leads to `to`; `to` if the host has written or trimmed the unit
  /// meanwhile. Several threads can be in it at once.
  virtual void relocate(Task& task, std::span<const Move> moves) = 0;
  /// Whether many copies at once cost it less. It then gets a physical block's worth of a
  /// superblock's copies at a time, and otherwise each batch.
  [[nodiscard]] virtual bool relocates_in_bulk() const { return false; }

  /// Follows the `placed` calls of some programs, before any wait for more room. It may block.
  virtual void commit(Task& /*task*/) {}

  /// A power of two. An aligned run of up to so many valid slots is copied to an aligned run.
  [[nodiscard]] virtual std::uint32_t slots_kept_together() const { return 1; }
};

}  // namespace ssdtlm
