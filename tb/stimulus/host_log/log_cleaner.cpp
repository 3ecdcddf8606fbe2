#include "tb/stimulus/host_log/log_cleaner.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace ssdtlm {
namespace {

constexpr std::uint32_t longest_copy_sectors = 256;

}  // namespace

LogCleaner::LogCleaner(HardwareContext& hardware, LogMap& map, LogQueue& queue)
    : hardware_(hardware),
      map_(map),
      layout_(map.layout()),
      queue_(queue),
      victims_(hardware.statistics.counter("host_log.zones_cleaned",
                                           "Zones that the host-side log has emptied and reset.")),
      bytes_copied_(hardware.statistics.counter("host_log.bytes_copied",
                                                "The valid data that it moved out of them.")) {}

void LogCleaner::work(bool hurry) {
  // Preconditioning leaves no victim half done, which a snapshot would have to hold.
  hurry |= hardware_.untimed;
  const std::uint32_t depth = hardware_.untimed ? 1 : layout_.cleaning_depth;
  while (true) {
    if (!victim_) {
      const auto zone = map_.empty_zones() <= layout_.empty_zones ? map_.victim() : std::nullopt;
      if (!zone) break;
      victim_ = Victim{*zone, map_.valid_blocks(*zone)};
    }
    while (under_way_ < depth && victim_->passed < layout_.zone_blocks &&
           (hurry || allowance_ < lead_ || map_.valid_blocks(victim_->zone) == 0)) {
      read_next_run(*victim_);
      grant(*victim_);
    }
    if (under_way_ != 0 || victim_->passed < layout_.zone_blocks) return;
    queue_.add(HostOp::zone, layout_.sector_of(victim_->zone * layout_.zone_blocks), 0, next_id_++)
        .placement.action = ZoneAction::reset;
    map_.reset(victim_->zone);
    victim_.reset();
    ++victims_;
  }
  allowance_ = lead_;
}

void LogCleaner::read_next_run(Victim& victim) {
  const std::uint32_t start = victim.zone * layout_.zone_blocks;
  const std::uint32_t end = start + layout_.zone_blocks;
  const auto is_valid = [&](std::uint32_t place) {
    return map_.block_at(place) != LogMap::nowhere;
  };
  std::uint32_t first = start + victim.passed;
  while (first < end && !is_valid(first)) ++first;
  std::uint32_t count = 0;
  while (first + count < end && count * layout_.block_sectors < longest_copy_sectors &&
         is_valid(first + count))
    ++count;
  victim.passed = first + count - start;
  victim.read += count;
  if (count == 0) return;
  queue_.add(HostOp::read, layout_.sector_of(first), count * layout_.block_sectors, next_id_++)
      .number = first;
  ++under_way_;
}

void LogCleaner::grant(Victim& victim) {
  std::uint64_t due = layout_.zone_blocks - victim.valid;
  if (victim.passed < layout_.zone_blocks) due = due * victim.read / victim.valid;
  const std::uint64_t more = due - std::exchange(victim.granted, static_cast<std::uint32_t>(due));
  allowance_ =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(allowance_ + more, layout_.zone_blocks));
}

std::uint32_t LogCleaner::allow(std::uint32_t blocks) {
  if (!victim_) return blocks;
  blocks = std::min(blocks, allowance_);
  allowance_ -= blocks;
  return blocks;
}

void LogCleaner::answered(const LogCommand& command) {
  if (command.op == HostOp::zone) return;
  --under_way_;
  if (command.op == HostOp::read) copy(command);
}

void LogCleaner::copy(const LogCommand& read) {
  const std::vector<Data> found = read.sectors_read();
  const std::uint32_t stream = layout_.handles;
  const std::uint32_t each = layout_.block_sectors;
  std::vector<Data> kept;
  std::uint32_t first_place = 0;
  const auto write_kept = [&] {
    if (kept.empty()) return;
    const auto sectors = static_cast<std::uint32_t>(kept.size());
    queue_.add(HostOp::write, layout_.sector_of(first_place), sectors, next_id_++).write_data =
        Data::joined(kept);
    bytes_copied_ += std::uint64_t{sectors} * sector_size;
    ++under_way_;
    kept.clear();
  };
  for (std::uint32_t index = 0; index < read.sectors / each; ++index) {
    // The load may have overwritten or trimmed it since the read was sent.
    const std::uint32_t block = map_.block_at(read.number + index);
    if (block == LogMap::nowhere) continue;
    const std::uint32_t room = map_.room(stream, 0);
    const std::uint32_t place = map_.append(stream, block);
    if (kept.empty()) first_place = place;
    std::copy_n(&found[std::size_t{index} * each], each, std::back_inserter(kept));
    if (room == 1) write_kept();
  }
  write_kept();
}

}  // namespace ssdtlm
