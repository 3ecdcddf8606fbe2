#include "firmware/page_mapped/layouts/area_recovery.hpp"

#include <map>
#include <utility>

namespace ssdtlm {

std::vector<FoundArea> find_areas(Task& task, RecoveryScan& scan, const AreaMarks& marks,
                                  std::uint32_t unit_sectors, std::uint64_t room) {
  const std::uint32_t units = scan.units();
  std::vector<std::uint32_t> addresses = scan.data.addresses();
  std::erase_if(addresses, [&](std::uint32_t address) { return address / units != 1; });
  std::vector<SlotId> slots;
  for (const std::uint32_t address : addresses) {
    for (const std::uint32_t each : {address, address - units, address - units + 1}) {
      if (scan.data.find(each) != no_slot) slots.push_back(scan.data.find(each));
    }
  }
  std::map<SlotId, Spare> spares = scan.read_spares(task, std::move(slots));
  spares[no_slot] = {};

  std::vector<FoundArea> found;
  for (const std::uint32_t address : addresses) {
    const std::uint32_t boundary = address - units;
    const Spare& spare = spares.at(scan.data.find(address));
    const Spare& left = spares.at(scan.data.find(boundary));
    const Spare& right = spares.at(scan.data.find(boundary + 1));
    const std::uint64_t order = sequence_of(spare);
    const bool head = sequence_of(left) < order || marks.cover(left).after;
    const bool tail = sequence_of(right) < order || marks.cover(right).before;
    if (!head && !tail) {
      scan.data.forget(address);
      continue;
    }
    const Area area = marks.extent(spare, boundary);
    const bool meets = !found.empty() && found.back().area.boundary + 1 == boundary &&
                       found.back().area.tail + area.head > unit_sectors;
    if (meets) found.back().stray = true;
    found.push_back({area, order, head, tail, meets || !head || !tail});
  }
  for (FoundArea& each : found) {
    each.stray |= room == 0;
    room -= each.stray ? 0 : 1;
  }
  return found;
}

}  // namespace ssdtlm
