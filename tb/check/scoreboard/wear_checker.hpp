#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "tb/drive/power_supply.hpp"

namespace ssdtlm {

/// Checks that a flush also makes the firmware's erase counts and bad blocks durable: what it knew
/// when a completed flush was fetched, it must know after any later cut.
class WearChecker {
 public:
  WearChecker(const PowerSupply& power, const Geometry& geometry)
      : power_(power), geometry_(geometry) {}

  void flush_began(std::uint64_t id) { pending_[id] = power_.worn_blocks(); }
  void flush_ended(std::uint64_t id) { promised_ = std::move(pending_.extract(id).mapped()); }

  /// After a recovery. Throws a Fault for a forgotten erase or bad block, and for an erase that
  /// never took place.
  void check();

 private:
  const PowerSupply& power_;
  const Geometry& geometry_;
  std::unordered_map<std::uint64_t, std::vector<WornBlock>> pending_;
  std::vector<WornBlock> promised_;
};

}  // namespace ssdtlm
