#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hw/base/host_op.hpp"
#include "hw/base/placement.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

inline constexpr std::size_t max_trace_line = 1U << 16U;
inline constexpr std::size_t max_trace_devices = 1U << 16U;
inline constexpr std::size_t max_device_name = 1024;
inline constexpr std::uint64_t max_trace_address = 1ULL << 56U;
inline constexpr std::uint64_t max_trim_size = (1ULL << 41U) - (1U << 20U);

/// Picoseconds on a trace's own clock, which may have started centuries ago.
__extension__ using TraceTime = __int128;

inline double trace_seconds(TraceTime time) { return static_cast<double>(time) / 1e12; }

/// One request as a trace has it.
struct TraceRecord {
  TraceTime time = 0;
  std::uint64_t offset = 0;  ///< In bytes, as is the size. Both are zero for a flush.
  std::uint64_t size = 0;    ///< Zero for a zone command, which names the start of its zone.
  std::uint64_t line = 0;
  std::uint32_t device = 0;  ///< An index into the reader's devices.
  HostOp op = HostOp::read;
  bool fua = false;
  Placement placement;

  /// The sectors that hold any of its bytes.
  [[nodiscard]] std::uint64_t first_sector() const { return offset / sector_size; }
  [[nodiscard]] std::uint64_t end_sector() const { return divide_up(offset + size, sector_size); }

  [[nodiscard]] bool is_empty_transfer() const {
    return size == 0 && op != HostOp::flush && op != HostOp::zone;
  }
  /// Whether only a zoned namespace takes it.
  [[nodiscard]] bool is_for_zones() const { return op == HostOp::zone || placement.append; }
};

/// What the user is told about how a trace was read and changed, in whole sentences.
struct TraceRemarks {
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// Lines that had the same thing wrong with them.
struct LineTally {
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;

  void add(std::uint64_t line) {
    if (count++ == 0) first_line = line;
  }
};

}  // namespace ssdtlm
