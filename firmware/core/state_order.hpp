#pragma once

#include <cstdint>
#include <vector>

namespace ssdtlm {

/// The state that preconditioning asks a scheme to compute, in place of making the writes.
struct StateOrder {
  std::uint32_t units = 0;  ///< Those from 0 on that hold data.
  /// They have been overwritten at random without end. Otherwise they were written once, in order.
  bool steady = false;
  /// A sector holds this plus its number modulo the period: in its last version, and in the others.
  /// Zero stands for zeros.
  std::uint64_t current_stamp = 0;
  std::uint64_t outdated_stamp = 0;
  std::uint64_t stamp_period = 1;  ///< A power of two.
  /// Zones that have been written to their capacity, in ascending order. There need be no `units`.
  std::vector<std::uint32_t> full_zones;
};

}  // namespace ssdtlm
