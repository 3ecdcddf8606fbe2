#include "firmware/page_mapped/data_queue.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

DataQueue::DataQueue(FirmwareContext& context, std::unique_ptr<Ftl> layout, MapStore& map,
                     std::uint32_t depth)
    : layout_(std::move(layout)),
      map_(map),
      depth_(depth),
      units_per_page_(context.geometry.slots_per_page),
      reads_{context.signals.declare({"firmware.data_queue.reads"})},
      writes_{context.signals.declare({"firmware.data_queue.writes"})},
      waited_(context.statistics.duration(
          "ftl.data_queue_wait_us", "What all commands together waited for the data queue.")) {}

void DataQueue::pass(Task& task, Area& area, std::span<Piece> pieces, Access access) {
  while (!pieces.empty()) {
    const std::size_t count = std::min<std::size_t>(pieces.size(), depth_ * units_per_page_);
    const std::uint64_t pages = divide_up(count, units_per_page_);
    const Time start = task.now();
    const TrafficClass holder =
        &area == &reads_ ? TrafficClass::host_read : TrafficClass::host_write;
    area.line.pass(task, {Stage::lock_wait, holder}, "a place in the data queue",
                   [&] { return area.pages + pages <= depth_; });
    waited_ += task.now() - start;
    task.begin_hold();
    area.level.set(area.pages += pages);
    area.line.signal();
    (*layout_.*access)(task, pieces.first(count));
    area.level.set(area.pages -= pages);
    area.line.signal();
    pieces = pieces.subspan(count);
  }
  if (reads_.pages + writes_.pages == 0 && reads_.line.empty() && writes_.line.empty())
    map_.data_queue_emptied();
}

}  // namespace ssdtlm
