#include "tb/stimulus/trace/replay/trace_scan.hpp"

#include <algorithm>
#include <numeric>

namespace ssdtlm {

TraceScan::TraceScan(TraceStream& stream, std::uint64_t page_size)
    : name(stream.reader().name()),
      zone_caveat(stream.reader().format().zone_caveat),
      footprint(page_size / sector_size) {
  for (TraceRecord record; stream.next(record);) {
    if (record.is_empty_transfer()) {
      empty_requests.add(record.line);
      continue;
    }
    if (requests++ == 0) first_time = record.time;
    duration = record.time - first_time;
    if (record.op == HostOp::flush) continue;
    if (record.is_for_zones() || record.placement.id != PlacementId{}) note_placement(record);

    const bool trim = record.op == HostOp::trim;
    const std::uint64_t first = record.first_sector();
    const std::uint64_t end = std::max(record.end_sector(), first + 1);
    footprint.add({first, trim ? first + 1 : end, 1, record.device});
    if (!trim && record.size > longest_transfer.size) longest_transfer = record;
    if (record.device >= devices.size()) devices.resize(record.device + 1);
    Device& device = devices[record.device];
    device.index = record.device;
    ++device.requests;
    if (end > device.end_sector) {
      device.end_sector = end;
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

void TraceScan::note_placement(const TraceRecord& record) {
  if (record.is_for_zones()) zone_commands.add(record.line);
  if (record.placement.append || record.placement.action != ZoneAction::report)
    zone_step = std::gcd(zone_step, record.offset);
  const auto rank = [](const TraceRecord& write) {
    const std::uint16_t group = write.placement.id.group;
    return group == PlacementId::any_group ? -1 : int{group};
  };
  if (record.placement.id.handle > highest_handle.placement.id.handle) highest_handle = record;
  if (rank(record) > rank(highest_group)) highest_group = record;
}

}  // namespace ssdtlm
