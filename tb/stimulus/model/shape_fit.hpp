#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace ssdtlm {

/// Requests by their size in sectors.
using SizeCounts = std::map<std::uint64_t, std::uint64_t>;

/// A value for `workload.sizes`. It has the commonest sizes as they are, and the mean of the others
/// for each doubling.
std::string fitted_sizes(const SizeCounts& counts);

/// Requests by the sector of a 16 KiB page at which they begin.
using StartCounts = std::array<std::uint64_t, 32>;

struct FittedAlignment {
  std::string alignment;
  std::string misalignment;
};

/// The shortest period that explains the starts, and where in it they lie. It is at least
/// `least_period` sectors.
FittedAlignment fitted_alignment(const StartCounts& counts, std::uint64_t least_period);

}  // namespace ssdtlm
