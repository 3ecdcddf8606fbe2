#pragma once

#include <cstdint>

#include "hw/protocol/host_command.hpp"

namespace ssdtlm {

/// What stands for one sector in the checkers: its stamp, zero for zeros, or a hash of real bytes.
std::uint64_t stamp_in(const Data& sector);

/// Calls `visit(first, sectors, stamp)` for each run of consecutive stamps that a write brings, or
/// of zeros. An append's stamps have the address that it named, wherever it lands.
template <class Visit>
void for_each_run(const HostCommand& write, Visit visit) {
  const Data& data = write.write_data;
  if (data.is_zeros() || data.run_start() != 0) return visit(0, write.sectors, data.run_start());
  for (std::uint32_t i = 0; i < write.sectors; ++i) visit(i, 1, stamp_in(data.slice(i, 1)));
}

}  // namespace ssdtlm
