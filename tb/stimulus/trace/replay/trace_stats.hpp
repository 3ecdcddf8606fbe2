#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "tb/stimulus/trace/replay/footprint.hpp"
#include "tb/stimulus/trace/replay/trace_stream.hpp"

namespace ssdtlm {

/// What a trace is like. "Transfers" are its reads and writes.
struct TraceStats {
  struct Amount {
    std::uint64_t requests = 0;
    Wide bytes = 0;
  };
  struct Device {
    std::uint64_t requests = 0;
    std::uint64_t end = 0;           ///< Of its highest request, in bytes.
    std::uint64_t transfer_end = 0;  ///< Of its latest transfer.
  };

  /// Reads the stream to its end.
  TraceStats(TraceStream& stream, std::uint64_t page);

  [[nodiscard]] const Amount& of(HostOp op) const { return by_op.at(static_cast<std::size_t>(op)); }
  [[nodiscard]] std::uint64_t transfers() const {
    return of(HostOp::read).requests + of(HostOp::write).requests;
  }

  std::uint64_t page_size;
  std::uint64_t requests = 0;
  std::array<Amount, host_op_count> by_op{};
  std::map<std::string, std::uint64_t> zone_commands;  ///< And appends, by their names.
  std::map<std::uint16_t, Amount> by_handle;           ///< The writes, if the trace has handles.
  TraceTime duration = 0;
  std::vector<Device> devices;                   ///< By the reader's index.
  std::map<std::uint64_t, std::uint64_t> sizes;  ///< Transfers, by the power of two they fit in.
  std::uint64_t largest = 0;
  std::uint64_t footprint = 0;    ///< The bytes of the sectors transferred.
  std::uint64_t sequential = 0;   ///< They begin where their device's previous one ended.
  std::uint64_t unaligned = 0;    ///< They begin or end inside a page.
  std::uint64_t across_page = 0;  ///< They are at most a page long, yet touch two.
  TraceTime interval = 1'000'000;
  std::vector<std::uint64_t> arrivals;  ///< In each interval, which doubles to keep them few.

 private:
  void count_transfer(const TraceRecord& record, Device& device);
  void count_arrival(TraceTime time);
};

}  // namespace ssdtlm
