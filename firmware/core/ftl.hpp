#pragma once

#include <cstdint>
#include <span>

#include "firmware/core/context.hpp"
#include "firmware/core/state_order.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// The part of a command that falls in one mapping unit.
struct Piece {
  LogicalUnit unit{};
  std::uint32_t first = 0;  ///< Its first sector within the unit.
  std::uint32_t sectors = 0;
  Data data;              ///< Of just those sectors.
  bool unmapped = false;  ///< A read found no data; `data` is zeros.
  PlacementId placement;  ///< Of a write.
};

/// A flash translation layer. Many threads call it at once, but never for the same unit unless
/// all of them read. The pieces of a call are of ascending units, which need not be adjacent.
class Ftl {
 public:
  virtual ~Ftl() = default;

  virtual void read(Task& task, std::span<Piece> pieces) = 0;
  /// Takes the pieces' data.
  virtual void write(Task& task, std::span<Piece> pieces) = 0;
  /// Afterwards these whole units read as unmapped.
  virtual void trim(Task& task, LogicalUnit first, std::uint32_t units) = 0;

  /// Makes every completed write durable.
  virtual void flush(Task& /*task*/) {}
  /// A write with forced unit access: it is durable on return.
  virtual void write_through(Task& task, std::span<Piece> pieces) {
    write(task, pieces);
    flush(task);
  }

  /// A scheme that says no is brought into that state by writes.
  [[nodiscard]] virtual bool can_compute(const StateOrder& /*order*/) const { return false; }
  /// Puts a new drive into the state that FirmwareContext::computed is ordered for, and fills that
  /// in.
  virtual void compute() {}

  /// Ends preconditioning, after a flush: writes back and empties every cache.
  virtual void go_cold(Task& /*task*/) {}

  /// A scheme that says no refuses power cuts.
  [[nodiscard]] virtual bool can_recover() const { return false; }
  /// The first call of a scheme that was built after a power cut: it rebuilds its RAM from flash.
  virtual void recover(Task& /*task*/) {}

  /// Whether it reclaims space by merging logical blocks, which is cheap while those are half
  /// empty.
  [[nodiscard]] virtual bool merges_blocks() const { return false; }

  /// Saves or restores all that it holds after `go_cold`. Without it the drive has no snapshots.
  virtual void persist(Archive& /*archive*/) { Archive::unsupported(typeid(*this), "FTL"); }
};

using FtlFactory = Factory<Ftl, FirmwareContext&>;

}  // namespace ssdtlm
