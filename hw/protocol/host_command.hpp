#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/host_op.hpp"
#include "hw/base/latency/latency_breakdown.hpp"
#include "hw/protocol/data.hpp"

namespace ssdtlm {

/// How a command has ended, by NVMe's status code type and status code.
enum class CommandStatus : std::uint16_t { success = 0x000, unrecovered_read_error = 0x281 };

/// A host's command, as the host gives it and as the firmware gets it.
struct HostCommand {
  std::uint64_t id = 0;
  HostOp op = HostOp::read;
  bool fua = false;
  std::uint16_t queue = 0;  ///< The queue pair that it uses.
  /// The namespace, from 1, in which the host counts `sector`. With zero, as the firmware always
  /// gets it, sectors count from the start of the drive.
  std::uint16_t name_space = 0;
  std::uint64_t sector = 0;
  std::uint32_t sectors = 0;
  Data write_data;
  /// Commands take effect in this order. One that is fetched again after a power cut gets a new
  /// one.
  std::uint64_t fetch_number = 0;

  CommandStatus status = CommandStatus::success;
  std::vector<Segment> read_data;
  bool unmapped = false;       ///< A read met addresses that hold no data.
  LatencyBreakdown breakdown;  ///< From the submission to the completion.
};

}  // namespace ssdtlm
