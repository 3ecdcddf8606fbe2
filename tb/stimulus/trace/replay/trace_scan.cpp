#include "tb/stimulus/trace/replay/trace_scan.hpp"

#include <algorithm>

namespace ssdtlm {

TraceScan::TraceScan(TraceStream& stream, std::uint64_t page_size)
    : name(stream.reader().name()), footprint(page_size / sector_size) {
  for (TraceRecord record; stream.next(record);) {
    if (record.is_empty_transfer()) {
      empty_requests.add(record.line);
      continue;
    }
    if (requests++ == 0) first_time = record.time;
    duration = record.time - first_time;
    if (record.op == HostOp::flush) continue;

    const bool trim = record.op == HostOp::trim;
    const std::uint64_t first = record.first_sector();
    footprint.add({first, trim ? first + 1 : record.end_sector(), 1, record.device});
    if (!trim && record.size > longest_transfer.size) longest_transfer = record;
    if (record.device >= devices.size()) devices.resize(record.device + 1);
    Device& device = devices[record.device];
    device.index = record.device;
    ++device.requests;
    if (record.end_sector() > device.end_sector) {
      device.end_sector = record.end_sector();
      device.farthest_line = record.line;
    }
  }
  if (requests == 0) throw InputError(name + ": every request has the size 0");
  hash = stream.finish();

  std::erase_if(devices, [](const Device& device) { return device.requests == 0; });
  // Shorter names first, which puts numbers in their order.
  std::ranges::sort(devices, {}, [&](const Device& device) {
    const std::string_view device_name = stream.reader().devices()[device.index];
    return std::pair(device_name.size(), device_name);
  });
}

}  // namespace ssdtlm
