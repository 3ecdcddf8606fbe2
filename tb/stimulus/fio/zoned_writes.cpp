// How FioZonedIo finds the zone of a write.

#include <algorithm>
#include <utility>

#include "tb/stimulus/fio/zoned_io.hpp"

namespace ssdtlm {

std::uint64_t FioZonedIo::room_in(std::uint32_t zone) const {
  if (!table()[zone].usable) return 0;
  return job_.zonecapacity - std::min(job_.zonecapacity, table()[zone].written);
}

bool FioZonedIo::is_full(std::uint32_t zone) const {
  return room_in(zone) < (job_.write_zone_remainder ? 1 : job_.sizes[HostOp::write].least);
}

/// Whether it has some room, but too little for a write.
bool FioZonedIo::has_stub(std::uint32_t zone) const { return is_full(zone) && room_in(zone) != 0; }

FioZoneStep FioZonedIo::adjust_write(FioRequest& request, bool idle, bool has_unverified) {
  while (!search_.claimed) {
    if (const auto step = choose_zone(request, idle)) return *step;
  }
  const std::uint32_t zone = search_.zone;
  if (const auto step = std::exchange(search_.finish_due, false) ? finish(zone) : std::nullopt)
    return *step;
  if (!std::exchange(search_.counted, true) && table().count_write(job_, *file().file))
    table().set_reset_due(zone, true);
  if (table()[zone].reset_due || is_full(zone)) {
    if (has_unverified) {
      table().release(zone);
      return {Step::read_back};
    }
    if (!idle) return {Step::drain};
    table().set_reset_due(zone, false);
    if (const auto step = reset(zone)) return *step;
  }
  const std::uint64_t least = job_.sizes[HostOp::write].least;
  const std::uint64_t bytes = std::min(request.bytes, room_in(zone));
  request.offset = start_of(zone) + table()[zone].written;
  request.bytes = bytes < least ? bytes : bytes / least * least;
  request.placement.append = job_.appends;
  request.holds_zone = true;
  return {};
}

/// Returns nothing once it has claimed a zone, or has moved on to another.
std::optional<FioZoneStep> FioZonedIo::choose_zone(const FioRequest& drawn, bool idle) {
  const std::uint32_t zone = search_.zone;
  if (search_.exhausted) return Step{Step::no_zone};
  if (is_locked(zone)) return wait_for_others(idle);
  if (has_stub(zone)) {
    if (!idle) return Step{Step::drain};
    search_.exhausted = !job_.random && zone + 1 == file().range.end;
    search_.zone = file().range.after(zone);
    return free_target(zone, finish(zone));
  }
  if (make_target(zone)) return claim(zone);

  std::uint32_t candidate = job_.max_open_zones == 0 ? zone : file().range.first;
  if (!table().targets().empty()) {
    const std::optional<std::uint32_t> target = target_for(drawn);
    if (!target) return Step{Step::crowded_out};
    candidate = *target;
    if (is_locked(candidate)) return wait_for_others(idle);
    if (room_in(candidate) >= job_.sizes[HostOp::write].least) return claim(candidate);
  }
  // A write in flight may fill a target, and so make way for another.
  if (!idle && !job_.write_zone_remainder && is_at_a_limit()) return Step{Step::drain};
  return choose_other_zone(drawn, job_.random ? zone : candidate, idle);
}

std::optional<FioZoneStep> FioZonedIo::choose_other_zone(const FioRequest& drawn,
                                                         std::uint32_t from, bool idle) {
  const FioZoneRange range = file().range;
  const std::uint32_t tries = is_at_a_limit() ? 0 : range.size();
  for (std::uint32_t tried = 0, zone = from; tried < tries; ++tried) {
    zone = range.after(zone);
    if (table()[zone].targeted_by) continue;
    if (is_locked(zone)) return wait_for_others(idle);
    if (!make_target(zone)) continue;
    search_.zone = zone;
    return has_stub(zone) ? std::nullopt : claim(zone);
  }
  for (const std::uint32_t zone : table().targets()) {
    if (range.holds(zone) && !is_full(zone))
      return is_locked(zone) ? wait_for_others(idle) : claim(zone);
  }
  if (!idle || std::ranges::any_of(table().targets(), [&](auto zone) { return is_locked(zone); }))
    return wait_for_others(idle);
  // All its targets are as good as full. To reset one would lose what is to be verified.
  const bool may_reuse = job_.random && !job_.verify && !job_.write_zone_remainder;
  const std::optional<std::uint32_t> target = may_reuse ? target_for(drawn) : std::nullopt;
  if (!target) return Step{Step::no_zone};
  search_.finish_due = true;
  return claim(*target);
}

bool FioZonedIo::make_target(std::uint32_t zone) {
  if (!table()[zone].usable || (job_.verify && is_full(zone))) return false;
  if (job_.max_open_zones == 0) return true;
  if (table()[zone].targeted_by) return room_in(zone) != 0;
  if (is_at_a_limit()) return false;
  table().add_target(zone, thread_);
  return true;
}

bool FioZonedIo::is_at_a_limit() const {
  return (job_.max_open_zones != 0 && table().targets().size() >= job_.max_open_zones) ||
         (job_.job_max_open_zones != 0 && table().targets_of(thread_) >= job_.job_max_open_zones);
}

/// The address that was drawn picks among the targets; those of other ranges pass to the next.
std::optional<std::uint32_t> FioZonedIo::target_for(const FioRequest& drawn) const {
  const std::vector<std::uint32_t>& targets = table().targets();
  const FioFile& whole = *file().file;
  const auto first = static_cast<std::size_t>(Wide{drawn.offset - whole.base - whole.offset} *
                                              targets.size() / whole.size);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const std::uint32_t zone = targets[(first + i) % targets.size()];
    if (file().range.holds(zone)) return zone;
  }
  return std::nullopt;
}

std::optional<FioZoneStep> FioZonedIo::claim(std::uint32_t zone) {
  search_.zone = zone;
  search_.claimed = true;
  table().hold(zone, thread_);
  return std::nullopt;
}

}  // namespace ssdtlm
