#include "tb/stimulus/trace/replay/zone_walk.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/trace/parse/zone_commands.hpp"

namespace ssdtlm {

bool ZoneWalk::follow(const TraceRecord& record) {
  if (record.op == HostOp::trim) throw InputError("a zone takes no trim");
  if (record.op == HostOp::read) read(record);
  if (record.op == HostOp::zone) manage(record);
  return record.op == HostOp::write && write(record);
}

ZoneWalk::Zone& ZoneWalk::zone_at(std::uint64_t sector) {
  return zones_.try_emplace(sector / zone_sectors_, Zone{.known = all_were_reset_}).first->second;
}

ZoneWalk::Zone& ZoneWalk::zone_named_by(const TraceRecord& record) {
  if (record.offset % (zone_sectors_ * sector_size) != 0) {
    throw InputError(fmt::format("the {} names byte {}, where no zone of {} begins",
                                 operation_name(record.op, record.placement), record.offset,
                                 readable_size(zone_sectors_ * sector_size)));
  }
  return zone_at(record.first_sector());
}

void ZoneWalk::read(const TraceRecord& record) {
  const std::uint64_t first = record.first_sector();
  const std::uint64_t start = first - first % zone_sectors_;
  if (zone_sectors_ != drive_.zone_sectors &&
      record.end_sector() - start > std::min<std::uint64_t>(zone_sectors_, drive_.zone_sectors))
    throw InputError(
        "the read passes the end of its zone, and the drive's zones have another size");
  for (std::uint64_t sector = start; sector < record.end_sector(); sector += zone_sectors_)
    zone_at(sector);
}

bool ZoneWalk::write(const TraceRecord& record) {
  const bool appends = record.placement.append;
  const std::uint64_t first = record.first_sector();
  const std::uint64_t number = first / zone_sectors_;
  const std::uint64_t offset = first % zone_sectors_;
  Zone& zone = appends ? zone_named_by(record) : zone_at(first);
  Zone next = zone;
  if (!zone.known) written_unreset_.add(record.line);
  if (!zone.known && offset != 0) {
    begun_before_.add(record.line);
    most_active_ += zone.active() ? 0 : 1;  // It has been active all along.
    next.written = offset;
  }
  if (zone.full) throw InputError(fmt::format("zone {} is full, and has not been reset", number));
  if (!appends && offset != next.written) {
    throw InputError(fmt::format("the write begins at byte {} of zone {}, whose pointer is at {}",
                                 offset * sector_size, number, next.written * sector_size));
  }
  next.written += record.end_sector() - first;
  if (next.written > capacity_) {
    throw InputError(fmt::format("the write ends at byte {} of zone {}, which holds {}",
                                 next.written * sector_size, number, capacity_ * sector_size));
  }
  require_resources(zone);
  next.known = next.changed = true;
  next.full = next.written == capacity_;
  next.opened &= !next.full;
  change(zone, next);
  return next.full;
}

void ZoneWalk::manage(const TraceRecord& record) {
  const ZoneAction action = record.placement.action;
  if (action == ZoneAction::report) return;
  if (!record.placement.all_zones) {
    Zone& zone = zone_named_by(record);
    zone.changed |= action != ZoneAction::offline;
    return act(zone, action);
  }
  // Which zones are closed, and so would be opened, depends on the drive.
  if (action == ZoneAction::open) return;
  all_were_reset_ |= action == ZoneAction::reset;
  for (auto& [number, zone] : zones_) {
    if (action == ZoneAction::reset || zone.active()) act(zone, action);
  }
}

/// An action that does not suit the zone's state changes nothing, as on the traced drive.
void ZoneWalk::act(Zone& zone, ZoneAction action) {
  Zone next = zone;
  next.opened =
      action == ZoneAction::open ? !zone.full : action == ZoneAction::offline && zone.opened;
  next.was_opened |= next.opened;
  if (action == ZoneAction::open && next.opened) require_resources(zone);
  if (action == ZoneAction::reset) next = {.known = true, .changed = zone.changed};
  if (action == ZoneAction::finish) next.known = next.full = true;
  change(zone, next);
}

void ZoneWalk::require_resources(const Zone& zone) {
  most_active_ = std::max(most_active_, active_ + (zone.active() ? 0 : 1));
  if (most_active_ > drive_.most_active) {
    throw InputError(fmt::format("{} zones are active at once, and zns.max_active allows {}",
                                 most_active_, drive_.most_active));
  }
  if (!zone.opened && opened_ >= drive_.most_open) {
    throw InputError(fmt::format("{} zones are open at once, and zns.max_open allows {}",
                                 opened_ + 1, drive_.most_open));
  }
}

void ZoneWalk::change(Zone& zone, const Zone& to) {
  active_ = active_ + (to.active() ? 1 : 0) - (zone.active() ? 1 : 0);
  opened_ = opened_ + (to.opened ? 1 : 0) - (zone.opened ? 1 : 0);
  zone = to;
}

}  // namespace ssdtlm
