#include "tb/stimulus/host_log/host_log.hpp"

#include <algorithm>
#include <utility>

#include "tb/check/scoreboard/scoreboard.hpp"

namespace ssdtlm {
namespace {

void declare_log_figures(HardwareContext& hardware, const LogLayout& layout) {
  Statistics& figures = hardware.statistics;
  const std::uint64_t page_size = hardware.geometry.page_size;
  figures.constant("host_log.capacity_bytes", "What the host-side log offers the load.",
                   layout.capacity());
  figures.constant("host_log.spare_bytes", "The rest of the zones' capacity.",
                   layout.places() * layout.block_bytes() - layout.capacity());
  figures.constant(
      "host_log.ram_bytes",
      "The host's RAM for the log: its map, the block at each place, a count for each zone, "
      "and the open zone of each handle and of cleaning.",
      LogMap::entry_bytes *
          (std::uint64_t{layout.blocks} + layout.places() + layout.zones + layout.handles + 1));
  figures.derived("host_log.write_amplification",
                  "Bytes that the log wrote to zones, for each byte of the load's writes.",
                  [&figures](Time) {
                    return Statistics::ratio(figures.count("host_log.bytes_written"),
                                             figures.count("host_log.bytes_accepted"));
                  });
  figures.derived("host_log.drive_write_amplification",
                  "Bytes that the drive programmed, for each byte that the log wrote.",
                  [&figures, page_size](Time) {
                    return Statistics::ratio(figures.count("flash.programs.total") * page_size,
                                             figures.count("host_log.bytes_written"));
                  });
}

/// The request's time since it last waited is explained by the command that ended last.
void adopt_time_of(const LogCommand& command, HostRequest& request) {
  request.breakdown.charge_until(Stage::host_queue, command.submitted, RootCause::host);
  request.breakdown.adopt(command.breakdown);
  if (!request.journal) return;
  for (Journal::Entry& entry : request.journal->entries) {
    if (entry.source == command.breakdown.journal()) entry.source = nullptr;
  }
}

}  // namespace

HostLog::HostLog(HardwareContext& hardware, const LogLayout& layout, std::uint32_t queue_depth,
                 Ports ports)
    : event_queue_(hardware.event_queue),
      ports_(std::move(ports)),
      map_(layout),
      bytes_accepted_(hardware.statistics.counter("host_log.bytes_accepted",
                                                  "What the load wrote to the host-side log.")),
      blocks_read_first_(hardware.statistics.counter(
          "host_log.partial_block_reads", "Blocks that it read in order to change a part.")),
      queue_(hardware, queue_depth, ports_.send),
      cleaner_(hardware, map_, queue_),
      timer_(event_queue_, [this] { work(); }) {
  declare_log_figures(hardware, layout);
}

void HostLog::accept(HostRequest& request) {
  if (free_jobs_.empty()) free_jobs_.push_back(&jobs_.emplace_back());
  LogJob& job = *free_jobs_.back();
  free_jobs_.pop_back();
  job.request = &request;
  job.next_block = job.end_block = 0;
  request.breakdown.start(event_queue_.now(), request.journal.get());
  request.status = CommandStatus::success;
  request.unmapped = false;
  if (request.op == HostOp::flush) {
    add_command(job, HostOp::flush, 0, 0);
  } else if (request.op == HostOp::read) {
    begin_read(job);
  } else {
    begin_change(job);
  }
  go_on();
  if (!finished_.empty() && !timer_.armed()) timer_.fire_at(event_queue_.now());
}

LogCommand& HostLog::add_command(LogJob& job, HostOp op, std::uint64_t sector,
                                 std::uint32_t sectors) {
  LogCommand& command = queue_.add(op, sector, sectors, job.request->id);
  command.job = &job;
  if (const auto& journal = job.request->journal)
    command.breakdown.start(event_queue_.now(), &journal->branch());
  ++job.commands;
  return command;
}

void HostLog::begin_read(LogJob& job) {
  HostRequest& read = *job.request;
  if (ports_.scoreboard != nullptr) ports_.scoreboard->fetched(read);
  const std::uint32_t each = layout_.block_sectors;
  const std::uint64_t end = read.sector + read.sectors;
  LogCommand* last = nullptr;
  for (std::uint64_t at = read.sector; at < end;) {
    const auto sectors = static_cast<std::uint32_t>(std::min(end - at, each - at % each));
    const std::uint32_t place = map_.place_of(static_cast<std::uint32_t>(at / each));
    const std::uint64_t sector = layout_.sector_of(place) + at % each;
    if (place == LogMap::nowhere) {
      if (last != nullptr || job.parts.empty()) job.parts.emplace_back(1);
      job.parts.back().front().sectors += sectors;
      read.unmapped = true;
      last = nullptr;
    } else if (last != nullptr && last->sector + last->sectors == sector) {
      last->sectors += sectors;
    } else {
      last = &add_command(job, HostOp::read, sector, sectors);
      last->number = static_cast<std::uint32_t>(job.parts.size());
      job.parts.emplace_back();
    }
    at += sectors;
  }
  if (job.commands == 0) finished_.push(&job);
}

std::vector<std::uint32_t> HostLog::partial_blocks_of(const HostRequest& request) const {
  std::vector<std::uint32_t> blocks;
  for (const std::uint64_t edge : {request.sector, request.sector + request.sectors}) {
    const auto block = static_cast<std::uint32_t>(edge / layout_.block_sectors);
    if (edge % layout_.block_sectors != 0 && (blocks.empty() || blocks.back() != block))
      blocks.push_back(block);
  }
  return blocks;
}

void HostLog::begin_change(LogJob& job) {
  const HostRequest& change = *job.request;
  const std::uint32_t each = layout_.block_sectors;
  job.next_block = static_cast<std::uint32_t>(change.sector / each);
  job.end_block = static_cast<std::uint32_t>(divide_up(change.sector + change.sectors, each));
  for (const std::uint32_t block : partial_blocks_of(change)) {
    PartialBlock& partial = partial_[block];
    const std::uint32_t place = map_.place_of(block);
    ++partial.users;
    partial.known |= place == LogMap::nowhere;
    if (partial.known) continue;
    add_command(job, HostOp::read, layout_.sector_of(place), each).number = block;
    ++blocks_read_first_;
  }
  if (job.commands == 0) changes_.push(&job);
}

void HostLog::answered(HostRequest& command) {
  // No command may be sent from within the drive's call.
  answers_.push(&static_cast<LogCommand&>(command));
  if (!timer_.armed()) timer_.fire_at(event_queue_.now());
}

void HostLog::work() {
  while (!answers_.empty()) {
    LogCommand& command = *answers_.pop();
    queue_.answered(command);
    if (command.job != nullptr) {
      take_answer(command);
    } else {
      cleaner_.answered(command);
    }
    command.release();
  }
  go_on();
  while (!finished_.empty()) finish(*finished_.pop());
}

void HostLog::take_answer(LogCommand& command) {
  LogJob& job = *command.job;
  HostRequest& request = *job.request;
  const bool completes_block = command.op == HostOp::read && request.op != HostOp::read;
  if (completes_block) {
    PartialBlock& partial = partial_.at(command.number);
    if (!std::exchange(partial.known, true)) partial.data = Data::joined(command.sectors_read());
  } else if (command.op == HostOp::read) {
    job.parts[command.number].swap(command.read_data);
    if (command.status != CommandStatus::success) request.status = command.status;
  }
  if (--job.commands != 0) return;
  adopt_time_of(command, request);
  if (completes_block) changes_.push(&job);
  if (job.next_block == job.end_block) finished_.push(&job);
}

void HostLog::go_on() {
  for (cleaner_.work(false); !changes_.empty(); cleaner_.work(false)) {
    LogJob& job = *changes_.front();
    if (!change_next_blocks(job)) {
      cleaner_.work(true);
      if (!change_next_blocks(job)) break;
    }
    if (job.next_block != job.end_block) continue;
    for (const std::uint32_t block : partial_blocks_of(*job.request)) {
      if (--partial_.at(block).users == 0) partial_.erase(block);
    }
    if (job.commands == 0) finished_.push(&job);
    changes_.pop();
  }
  queue_.dispatch();
}

bool HostLog::change_next_blocks(LogJob& job) {
  const HostRequest& change = *job.request;
  const std::uint32_t each = layout_.block_sectors;
  const std::uint32_t first = job.next_block;
  std::uint32_t blocks = job.end_block - first;
  if (change.op == HostOp::trim) {
    // It drops whole blocks, and writes zeros into a part of one that holds data.
    const auto whole_end = static_cast<std::uint32_t>((change.sector + change.sectors) / each);
    const bool whole = std::uint64_t{first} * each >= change.sector && first < whole_end;
    blocks = whole ? whole_end - first : 1;
    if (whole || map_.place_of(first) == LogMap::nowhere) {
      for (std::uint32_t block = first; block < first + blocks; ++block) map_.drop(block);
      took_effect(job, blocks, Data());
      return true;
    }
  }
  const std::uint32_t stream = change.placement.id.handle;
  // The last empty zone is the cleaner's.
  blocks = cleaner_.allow(std::min(blocks, map_.room(stream, 1)));
  if (blocks == 0) return false;
  const std::uint32_t place = map_.append(stream, first);
  for (std::uint32_t block = first + 1; block < first + blocks; ++block) map_.append(stream, block);
  LogCommand& write = add_command(job, HostOp::write, layout_.sector_of(place), blocks * each);
  write.fua = change.fua;
  write.write_data = contents(change, first, blocks);
  took_effect(job, blocks, write.write_data);
  return true;
}

Data HostLog::contents(const HostRequest& change, std::uint32_t first, std::uint32_t blocks) const {
  const std::uint32_t each = layout_.block_sectors;
  const std::uint64_t begin = std::uint64_t{first} * each;
  const std::uint64_t end = begin + std::uint64_t{blocks} * each;
  const auto is_new = [&](std::uint64_t sector) {
    return sector >= change.sector && sector - change.sector < change.sectors;
  };
  const auto new_data = [&](std::uint64_t sector, std::uint32_t sectors) {
    return change.write_data.slice(static_cast<std::uint32_t>(sector - change.sector), sectors);
  };
  if (is_new(begin) && is_new(end - 1)) return new_data(begin, blocks * each);
  std::vector<Data> sectors;
  for (std::uint64_t sector = begin; sector < end; ++sector) {
    sectors.push_back(
        is_new(sector)
            ? new_data(sector, 1)
            : partial_.at(static_cast<std::uint32_t>(sector / each)).data.slice(sector % each, 1));
  }
  return Data::joined(sectors);
}

void HostLog::took_effect(LogJob& job, std::uint32_t blocks, const Data& data) {
  HostRequest& change = *job.request;
  const std::uint32_t each = layout_.block_sectors;
  const std::uint32_t first = std::exchange(job.next_block, job.next_block + blocks);
  change.breakdown.charge_until(Stage::space_wait, event_queue_.now());
  for (auto at = partial_.lower_bound(first); at != partial_.end() && at->first < job.next_block;
       ++at) {
    at->second.data = data.slice((at->first - first) * each, each);
    at->second.known = true;
  }
  const std::uint64_t begin = std::max(change.sector, std::uint64_t{first} * each);
  const auto sectors = static_cast<std::uint32_t>(
      std::min(change.sector + change.sectors, std::uint64_t{job.next_block} * each) - begin);
  bytes_accepted_ += change.op == HostOp::write ? std::uint64_t{sectors} * sector_size : 0;
  if (ports_.scoreboard == nullptr) return;
  const auto skipped = static_cast<std::uint32_t>(begin - change.sector);
  ports_.scoreboard->assume(begin, sectors, change.write_data.slice(skipped, sectors).run_start());
}

void HostLog::finish(LogJob& job) {
  HostRequest& request = *job.request;
  request.read_data.clear();
  for (const std::vector<Segment>& part : job.parts)
    request.read_data.insert(request.read_data.end(), part.begin(), part.end());
  job.parts.clear();
  free_jobs_.push_back(&job);
  request.set_response_status(request.status == CommandStatus::success
                                  ? tlm::TLM_OK_RESPONSE
                                  : tlm::TLM_GENERIC_ERROR_RESPONSE);
  ports_.done(request);
}

}  // namespace ssdtlm
