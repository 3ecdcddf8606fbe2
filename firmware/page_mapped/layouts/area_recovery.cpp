#include "firmware/page_mapped/layouts/area_recovery.hpp"

#include "firmware/recovery/spare_marks.hpp"

namespace ssdtlm {

std::vector<FoundArea> find_areas(RecoveryScan& scan, std::uint32_t unit_sectors,
                                  std::uint64_t room) {
  std::vector<FoundArea> found;
  for (const std::uint32_t address : scan.data.addresses()) {
    if (address < scan.units()) continue;
    const std::uint32_t boundary = address - scan.units();
    const std::uint64_t sequence = scan.data.find(address).sequence;
    const std::uint64_t order = SpareMarks::order(sequence);
    const auto lives = [&](std::uint32_t unit, std::uint32_t mark) {
      const std::uint64_t own = scan.data.find(unit).sequence;
      return SpareMarks::order(own) < order || (SpareMarks::layout(own) & mark) != 0;
    };
    const bool head = lives(boundary, AreaMarks::under_area_after);
    const bool tail = lives(boundary + 1, AreaMarks::under_area_before);
    if (!head && !tail) {
      scan.data.forget(address);
      continue;
    }
    const std::uint32_t extent = SpareMarks::layout(sequence);
    const Area area{boundary, extent >> AreaMarks::side_bits,
                    extent % AreaMarks::most_unit_sectors};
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
