#pragma once

#include <string>
#include <vector>

#include "tb/stimulus/trace/replay/footprint.hpp"
#include "tb/stimulus/trace/replay/trace_stream.hpp"

namespace ssdtlm {

/// What a replay must know before it starts, from one pass that also validates the trace.
struct TraceScan {
  struct Device {
    std::uint32_t index = 0;
    std::uint64_t end_sector = 0;
    std::uint64_t farthest_line = 0;
    std::uint64_t requests = 0;
  };

  TraceScan(TraceStream& stream, std::uint64_t page_size);

  std::string name;
  std::string hash;
  std::uint64_t requests = 0;  ///< Without those of no length, which no drive can be asked.
  LineTally empty_requests;
  TraceTime first_time = 0;
  TraceTime duration = 0;
  TraceRecord longest_transfer;
  LineTally zone_commands;      ///< And appends.
  std::uint64_t zone_step = 0;  ///< The most bytes of which all their addresses are multiples.
  std::string zone_caveat;      ///< Of its format.
  /// The writes with the highest handle and the highest group.
  TraceRecord highest_handle, highest_group;
  std::vector<Device> devices;  ///< Those that are addressed, in the order of their names.
  /// In whole pages. Of a trim it has only the start, or one of a whole disk would claim it all.
  Footprint footprint;

 private:
  void note_placement(const TraceRecord& record);
};

}  // namespace ssdtlm
