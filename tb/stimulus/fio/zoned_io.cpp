#include "tb/stimulus/fio/zoned_io.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

FioZonedIo::FioZonedIo(const FioThreadPlan& plan, FioCrew& crew, std::size_t thread,
                       std::function<void()> alert)
    : plan_(plan), job_(*plan.job), thread_(thread), alert_(std::move(alert)) {
  for (const FioFile& each : plan.files) {
    FioZoneTable& zones = crew.zones_of(each.name);
    files_.push_back({&each, &zones, zones.join(thread, job_, each)});
  }
}

void FioZonedIo::set_up(const SubmissionQueue& queue) {
  if (!plan_.zoned) return;
  FioZoneTable& zones = table();
  if (zones.knowledge() != FioZoneTable::Knowledge::none) return;
  std::vector<ZoneDescriptor> report = queue.zones();
  if (report.empty() && plan_.needs_data) {
    // No drive is behind the queue, so they are as preconditioning would leave them.
    report.resize(file().range.first);
    report.resize(file().range.end,
                  {ZoneState::full, static_cast<std::uint32_t>(job_.zonecapacity / sector_size)});
  }
  zones.learn(report);
}

std::uint64_t FioZonedIo::written_at(std::size_t file, std::uint64_t offset) const {
  const FioZoneTable& zones = *files_[file].table;
  const std::uint64_t zone = offset / job_.zonesize;
  return zone < zones.size() ? zones[static_cast<std::uint32_t>(zone)].written : 0;
}

std::uint64_t FioZonedIo::start_of(std::uint32_t zone) const {
  return file().file->base + zone * job_.zonesize;
}

std::uint32_t FioZonedIo::zone_of(const FioRequest& request) const {
  return static_cast<std::uint32_t>((request.offset - files_[request.file].file->base) /
                                    job_.zonesize);
}

bool FioZonedIo::is_locked(std::uint32_t zone) const {
  return table().is_held_by_another(zone, thread_);
}

FioZoneStep FioZonedIo::wait_for_others(bool idle) {
  // It gives up its own zones first, or two threads could wait for each other.
  if (!idle) return {Step::drain};
  table().await_release(alert_);
  return {Step::blocked};
}

/// After a refusal, as a power cut brings, all threads wait for one new report.
std::optional<FioZoneStep> FioZonedIo::catch_up(bool idle) {
  if (table().knowledge() == FioZoneTable::Knowledge::outdated)
    return idle && table().is_idle() ? command(ZoneAction::report, 0) : wait_for_others(idle);
  if (refusal_ == CommandStatus::success) return std::nullopt;
  // A zone too many is the job's own fault, unless a cut has reopened one.
  if (table().surprises() == surprises_at_refusal_) return Step{Step::refused};
  refusal_ = CommandStatus::success;
  return std::nullopt;
}

/// Zones that fio emulates need none.
std::optional<FioZoneStep> FioZonedIo::command(ZoneAction action, std::uint32_t zone) {
  if (!plan_.zoned) return std::nullopt;
  table().hold(zone, thread_);
  return Step{Step::send,
              {.op = HostOp::zone,
               .offset = start_of(zone),
               .file = search_.file,
               .placement = {.action = action},
               .holds_zone = true}};
}

std::optional<FioZoneStep> FioZonedIo::reset(std::uint32_t zone) {
  if (table()[zone].written == 0) return std::nullopt;
  table().set_written(zone, 0);
  ++resets_;
  return command(ZoneAction::reset, zone);
}

std::optional<FioZoneStep> FioZonedIo::finish(std::uint32_t zone) {
  table().set_written(zone, job_.zonesize);
  return command(ZoneAction::finish, zone);
}

/// Only after the command, which a write to a new zone on another queue could overtake.
std::optional<FioZoneStep> FioZonedIo::free_target(std::uint32_t zone,
                                                   std::optional<Step> sending) {
  if (sending) {
    sending->command.frees_target = true;
  } else {
    table().drop_target(zone);
  }
  return sending;
}

void FioZonedIo::begin_pass() {
  search_ = {};
  if (!job_.does[HostOp::write]) return;
  for (const File& each : files_) each.table->restart_count();
}

FioZoneStep FioZonedIo::clear() {
  if (const auto step = catch_up(true)) return *step;
  for (;; ++search_.file, search_.zone = 0) {
    for (std::uint32_t& zone = search_.zone; zone < file().range.end; ++zone) {
      if (!file().range.holds(zone) || table()[zone].written == 0) continue;
      if (is_locked(zone)) return wait_for_others(true);
      if (const auto step = free_target(zone, reset(zone))) return *step;
    }
    if (search_.file + 1 == files_.size()) return {};
  }
}

void FioZonedIo::begin(const FioRequest& drawn) {
  search_ = {.file = drawn.file, .zone = zone_of(drawn)};
}

FioZoneStep FioZonedIo::adjust(FioRequest& request, bool idle, bool has_unverified) {
  if (const auto step = search_.claimed ? std::nullopt : catch_up(idle)) return *step;
  if (request.op == HostOp::write) return adjust_write(request, idle, has_unverified);
  return request.op == HostOp::read ? adjust_read(request, idle) : adjust_trim(request, idle);
}

/// The next zone with so many bytes, or for a random job the nearest on either side.
std::optional<std::uint32_t> FioZonedIo::nearest_with(std::uint64_t bytes) const {
  const FioZoneRange range = file().range;
  const auto suits = [&](std::uint32_t zone) {
    return range.holds(zone) && table()[zone].written >= bytes;
  };
  for (std::uint32_t distance = 1; distance < range.size(); ++distance) {
    if (suits(search_.zone + distance)) return search_.zone + distance;
    if (job_.random && suits(search_.zone - distance)) return search_.zone - distance;
  }
  return std::nullopt;
}

FioZoneStep FioZonedIo::adjust_read(FioRequest& request, bool idle) {
  if (job_.read_beyond_wp && table()[search_.zone].usable) {
    const FioFile& whole = *file().file;
    return {request.offset + request.bytes <= whole.base + whole.length ? Step::done
                                                                        : Step::no_zone};
  }
  if (is_locked(search_.zone)) return wait_for_others(idle);
  const std::uint64_t least = job_.sizes[HostOp::read].least;
  std::uint64_t place = request.offset - start_of(search_.zone);
  std::optional<std::uint32_t> zone = search_.zone;
  if (table()[*zone].written < least + (job_.random ? 0 : place)) {
    zone = nearest_with(least);
    if (!zone) return {Step::no_zone};
    if (is_locked(*zone)) return wait_for_others(idle);
    if (!job_.random) place = 0;
  }
  const std::uint64_t written = table()[*zone].written;
  if (written <= request.bytes) {
    place = 0;
  } else if (job_.random) {
    place = place % (written - request.bytes) / least * least;
  }
  request.offset = start_of(*zone) + place;
  request.bytes = std::min(request.bytes, written - place) / least * least;
  request.holds_zone = true;
  table().hold(*zone, thread_);
  return {};
}

FioZoneStep FioZonedIo::adjust_trim(FioRequest& request, bool idle) {
  if (is_locked(search_.zone)) return wait_for_others(idle);
  const std::optional<std::uint32_t> zone =
      job_.random && table()[search_.zone].written == 0 ? nearest_with(1) : search_.zone;
  if (!zone) return {Step::no_zone};
  if (is_locked(*zone)) return wait_for_others(idle);
  request.offset = start_of(*zone);
  request.placement.action = ZoneAction::reset;
  request.holds_zone = request.frees_target = free_target(*zone, reset(*zone)).has_value();
  return {};
}

void FioZonedIo::sent(const FioRequest& request) {
  if (request.op != HostOp::write) return;
  const std::uint32_t zone = zone_of(request);
  table().set_written(zone, request.offset + request.bytes - start_of(zone));
}

void FioZonedIo::completed(const FioRequest& request, const Outcome& outcome) {
  if (!request.holds_zone) return;
  FioZoneTable& zones = *files_[request.file].table;
  const std::uint32_t zone = zone_of(request);
  const std::uint64_t end = request.offset + request.bytes - files_[request.file].file->base;
  if (is_refusal(outcome.status)) {
    zones.doubt();
    if (outcome.status == CommandStatus::too_many_active_zones ||
        outcome.status == CommandStatus::too_many_open_zones) {
      refusal_ = outcome.status;
      surprises_at_refusal_ = zones.surprises();
    }
  } else if (request.op == HostOp::zone && request.placement.action == ZoneAction::report) {
    zones.learn(outcome.zone_report);
  } else if (request.frees_target ||
             (request.op == HostOp::write && end == zone * job_.zonesize + job_.zonecapacity &&
              zones[zone].written >= job_.zonecapacity)) {
    zones.drop_target(zone);
  }
  zones.release(zone);
}

}  // namespace ssdtlm
