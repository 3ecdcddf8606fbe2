#include "tb/app/run/memory_estimate.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

// Measured under the leanest schemes, so that no drive is refused that would have fitted.
constexpr std::uint64_t bytes_per_unit = 9;
constexpr std::uint64_t bytes_per_checked_unit = 19;

/// More than a run takes between two looks.
constexpr std::uint64_t least_reserve = 32U << 20U;
constexpr std::uint64_t reserve_share = 32;

constexpr std::string_view memory_remedy =
    "Memory follows the mapping units written: write less of the drive, or choose a smaller drive "
    "or a larger ftl.mapping_unit.";

}  // namespace

void require_memory_for(std::uint64_t units, bool checked) {
  const std::uint64_t needed = units * (checked ? bytes_per_checked_unit : bytes_per_unit);
  const std::uint64_t left = ProcessMemory::now().left;
  if (needed <= left) return;
  throw InputError(fmt::format(
      "precondition.mode: the {} mapping units that it writes need {} of memory or more, and {} "
      "is free. {}",
      units, readable_size(needed), readable_size(left), memory_remedy));
}

bool MemoryWatch::runs_out(ProcessMemory now) {
  const bool grew = now.used > std::exchange(last_, now).used;
  return grew && now.left < std::max(least_reserve, now.used / reserve_share);
}

std::string MemoryWatch::estimate(ProcessMemory now, std::uint64_t done,
                                  std::uint64_t requests) const {
  const std::string used = readable_size(now.used);
  if (requests == 0 || done == 0)
    return fmt::format("out of memory at {}, after {} requests. {}", used, done, memory_remedy);
  const auto growth = static_cast<double>(now.used - std::min(now.used, at_start_.used));
  const double to_come = growth * static_cast<double>(requests - done) / static_cast<double>(done);
  return fmt::format("out of memory at {}, after {} of {} requests; at this rate all need {}. {}",
                     used, done, requests,
                     readable_size(now.used + static_cast<std::uint64_t>(to_come)), memory_remedy);
}

}  // namespace ssdtlm
