#include "tb/stimulus/host_log/log_queue.hpp"

#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

std::vector<Data> LogCommand::sectors_read() const {
  std::vector<Data> each;
  each.reserve(sectors);
  for (const Segment& segment : read_data) {
    for (std::uint32_t at = 0; at < segment.sectors; ++at)
      each.push_back(segment.data.slice(at, 1));
  }
  if (each.size() == sectors) return each;
  throw Fault(
      fmt::format("the host-side log asked for {} sectors and got {}", sectors, each.size()));
}

LogQueue::LogQueue(HardwareContext& hardware, std::uint32_t depth, Send send)
    : hardware_(hardware),
      depth_(depth),
      send_(std::move(send)),
      commands_(hardware.statistics.counter("host_log.commands",
                                            "Commands that the host-side log sent to the drive.")),
      bytes_written_(hardware.statistics.counter(
          "host_log.bytes_written", "What it wrote to zones: whole blocks, and its copies.")) {}

LogCommand& LogQueue::add(HostOp op, std::uint64_t sector, std::uint32_t sectors,
                          std::uint64_t id) {
  LogCommand& command = pool_.acquire();
  command.id = id;
  command.op = op;
  command.fua = false;
  command.placement = {};
  command.sector = command.drive_sector = sector;
  command.sectors = sectors;
  command.write_data = Data();
  command.job = nullptr;
  command.breakdown.start(hardware_.event_queue.now());
  ++commands_;
  bytes_written_ += op == HostOp::write ? std::uint64_t{sectors} * sector_size : 0;
  waiting_.push(&command);
  return command;
}

void LogQueue::dispatch() {
  // One at a time while preconditioning, so that the drive's timing does not shape its state.
  const std::uint32_t depth = hardware_.untimed ? 1 : depth_;
  while (!waiting_.empty() && outstanding_ < depth) {
    LogCommand& command = *waiting_.pop();
    command.submitted = hardware_.event_queue.now();
    ++outstanding_;
    send_(command);
  }
}

void LogQueue::answered(const LogCommand& command) {
  --outstanding_;
  if (!is_refusal(command.status)) return;
  throw Fault(fmt::format("the drive refused the host-side log's {} at sector {}: {}",
                          name_of(command.op), command.sector, name_of(command.status)));
}

}  // namespace ssdtlm
