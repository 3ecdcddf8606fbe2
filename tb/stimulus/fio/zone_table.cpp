#include "tb/stimulus/fio/zone_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ssdtlm {

FioZoneRange FioZoneTable::join(std::size_t thread, const FioJob& job, const FioFile& file) {
  const auto zone_at = [&](std::uint64_t offset) {
    return static_cast<std::uint32_t>(offset / job.zonesize);
  };
  const FioZoneRange range{zone_at(file.offset), zone_at(file.offset + file.size)};
  zones_.resize(std::max<std::size_t>(zones_.size(), range.end));
  capacity_ = job.zonecapacity;
  has_targets_ = job.max_open_zones != 0;
  if (job.does[HostOp::write]) writers_.emplace_back(thread, range);
  if (job.does[HostOp::write] && job.zone_reset_threshold != 0) counted_ = range;
  return range;
}

void FioZoneTable::learn(std::span<const ZoneDescriptor> report) {
  knowledge_ = Knowledge::current;
  for (std::uint32_t number = 0; number < std::min(report.size(), zones_.size()); ++number) {
    const ZoneState state = report[number].state;
    Zone& zone = zones_[number];
    zone.usable = state != ZoneState::read_only && state != ZoneState::offline;
    const bool active = zone.usable && state != ZoneState::empty && state != ZoneState::full;
    if (active && (zone.written == 0 || zone.written >= capacity_)) ++surprises_;
    set_written(number, std::uint64_t{report[number].written} * sector_size);
    if (!active) drop_target(number);
    if (!active || !has_targets_ || zone.targeted_by) continue;
    const auto writer = std::ranges::find_if(
        writers_, [&](const auto& candidate) { return candidate.second.holds(number); });
    if (writer != writers_.end()) add_target(number, writer->first);
  }
}

void FioZoneTable::set_written(std::uint32_t zone, std::uint64_t bytes) {
  const std::uint64_t before = std::exchange(zones_[zone].written, bytes);
  if (counted_.holds(zone))
    counted_bytes_ = counted_bytes_ + std::min(bytes, capacity_) - std::min(before, capacity_);
}

bool FioZoneTable::count_write(const FioJob& job, const FioFile& file) {
  if (job.zone_reset_frequency == 0 ||
      static_cast<double>(counted_bytes_) <
          static_cast<double>(file.size) * job.zone_reset_threshold) {
    return false;
  }
  if (static_cast<double>(++writes_counted_) < std::floor(1 / job.zone_reset_frequency))
    return false;
  restart_count();
  return true;
}

std::size_t FioZoneTable::targets_of(std::size_t thread) const {
  return std::ranges::count_if(
      targets_, [&](std::uint32_t zone) { return zones_[zone].targeted_by == thread; });
}

void FioZoneTable::add_target(std::uint32_t zone, std::size_t thread) {
  zones_[zone].targeted_by = thread;
  targets_.push_back(zone);
}

void FioZoneTable::drop_target(std::uint32_t zone) {
  if (std::exchange(zones_[zone].targeted_by, std::nullopt)) std::erase(targets_, zone);
}

void FioZoneTable::hold(std::uint32_t zone, std::size_t thread) {
  zones_[zone].holder = thread;
  ++zones_[zone].holds;
  ++holds_;
}

void FioZoneTable::release(std::uint32_t zone) {
  --holds_;
  if (--zones_[zone].holds != 0) return;
  for (const auto& alert : std::exchange(waiters_, {})) alert();
}

}  // namespace ssdtlm
