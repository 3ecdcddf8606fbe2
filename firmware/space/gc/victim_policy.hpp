#pragma once

#include <cstdint>
#include <vector>

#include "firmware/computed/valid_counts.hpp"
#include "firmware/core/context.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// What the firmware knows of a block or, if the drive has those, of a superblock.
struct BlockInfo {
  /// A block is a candidate for garbage collection once all its programs have ended. One of the
  /// SLC cache is `cached` instead.
  enum class State : std::uint8_t { free, open, candidate, victim, retired, cached };

  State state = State::free;
  bool bad = false;
  std::uint8_t stream = 0;  ///< That filled it.
  bool of_map = false;
  std::uint32_t valid = 0;       ///< Slots.
  std::uint32_t programmed = 0;  ///< Pages whose program has ended, or will never come.
  std::uint32_t readers = 0;     ///< Reads under way.
  std::uint32_t erases = 0;
  bool slc = false;
  bool of_cache = false;  ///< It is a victim that goes back to the fixed part of the SLC cache.
  bool erasing = false;   ///< It is a victim whose erase has begun.
  bool computed = false;  ///< It has not been erased since a computed state filled it.
  std::uint64_t filled_at = 0;  ///< In host writes.
};

/// The blocks of a plane that have ever been used, by number.
using BlockTable = std::vector<BlockInfo>;

/// Chooses the blocks of one plane, or the superblocks of one set of dies, that garbage collection
/// reclaims.
class VictimPolicy {
 public:
  virtual ~VictimPolicy() = default;

  /// The block has become a candidate.
  virtual void add(std::uint32_t block) = 0;
  /// A candidate's count of valid slots has just fallen by one.
  virtual void invalidated(std::uint32_t /*block*/) {}
  /// The block is a candidate no more.
  virtual void remove(std::uint32_t block) = 0;

  /// The next victim. There is at least one candidate. Adds to `examined` the blocks or lists that
  /// it looked at, for which the firmware pays.
  virtual std::uint32_t choose(std::uint64_t& examined) = 0;

  /// Unless it is known, the drive reaches its steady state by writes.
  [[nodiscard]] virtual VictimOrder order() const { return VictimOrder::unknown; }

  /// Saves or restores its candidates and all else that it holds: a restored policy gets no `add`
  /// for them. Without it the drive has no snapshots.
  virtual void persist(Archive& /*archive*/) { Archive::unsupported(typeid(*this), "GC policy"); }
};

using VictimPolicyFactory = Factory<VictimPolicy, FirmwareContext&, const BlockTable&>;

}  // namespace ssdtlm
