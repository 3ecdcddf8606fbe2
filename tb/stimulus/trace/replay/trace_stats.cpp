#include "tb/stimulus/trace/replay/trace_stats.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tb/stimulus/trace/parse/zone_commands.hpp"

namespace ssdtlm {

TraceStats::TraceStats(TraceStream& stream, std::uint64_t page) : page_size(page) {
  Footprint touched(1);
  AppendPlaces appends;
  const bool has_handles = stream.reader().has_handles();
  for (TraceRecord record; stream.next(record);) {
    ++requests;
    Amount& amount = by_op.at(static_cast<std::size_t>(record.op));
    ++amount.requests;
    amount.bytes += record.size;
    count_arrival(record.time);
    if (record.is_for_zones()) {
      ++zone_commands[operation_name(record.op, record.placement)];
      appends.resolve(record);
    }
    if (has_handles && record.op == HostOp::write) {
      Amount& placed = by_handle[record.placement.id.handle];
      ++placed.requests;
      placed.bytes += record.size;
    }

    if (record.device >= devices.size()) devices.resize(record.device + 1);
    Device& device = devices[record.device];
    ++device.requests;
    device.end = std::max(device.end, record.offset + record.size);
    if (record.op != HostOp::read && record.op != HostOp::write) continue;
    count_transfer(record, device);
    if (record.size > 0)
      touched.add({record.first_sector(), record.end_sector(), 1, record.device});
  }
  footprint = saturated_bytes(touched.sectors());
}

void TraceStats::count_transfer(const TraceRecord& record, Device& device) {
  ++sizes[std::bit_ceil(std::max<std::uint64_t>(record.size, sector_size))];
  largest = std::max(largest, record.size);
  if (device.transfer_end != 0 && record.offset == device.transfer_end) ++sequential;
  device.transfer_end = record.offset + record.size;
  const std::uint64_t start = record.offset % page_size;
  if (start != 0 || record.size % page_size != 0) ++unaligned;
  if (record.size <= page_size && start + record.size > page_size) ++across_page;
}

void TraceStats::count_arrival(TraceTime time) {
  constexpr std::size_t most_intervals = 32;
  duration = time;
  while (time >= interval * most_intervals) {
    for (std::size_t i = 1; i < arrivals.size(); ++i) {
      arrivals[i / 2] += std::exchange(arrivals[i], 0);
    }
    arrivals.resize(divide_up(arrivals.size(), 2));
    interval *= 2;
  }
  while (time >= interval * arrivals.size()) arrivals.push_back(0);
  ++arrivals.back();
}

}  // namespace ssdtlm
