#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "hw/base/util/fifo.hpp"
#include "hw/context.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

struct LogJob;

/// A command of the host-side log to the drive.
struct LogCommand : HostRequest {
  /// What a read has returned, a handle for each sector.
  [[nodiscard]] std::vector<Data> sectors_read() const;

  LogJob* job = nullptr;  ///< Null for the cleaner's.
  /// Of a read: its part of the job's data, the block that it completes, or the place to clean.
  std::uint32_t number = 0;
};

/// The log's one queue to the drive. Commands take effect in its order, so the log changes its map
/// as it adds them, and a read never has to wait for the write before it.
class LogQueue {
 public:
  using Send = std::function<void(HostRequest&)>;

  LogQueue(HardwareContext& hardware, std::uint32_t depth, Send send);

  /// The caller fills in the rest before the next `dispatch`.
  LogCommand& add(HostOp op, std::uint64_t sector, std::uint32_t sectors, std::uint64_t id);
  void dispatch();
  /// Throws a Fault if the drive has refused it.
  void answered(const LogCommand& command);

 private:
  const HardwareContext& hardware_;
  std::uint32_t depth_;
  Send send_;
  PayloadPool<LogCommand> pool_;
  Fifo<LogCommand*> waiting_;
  std::uint32_t outstanding_ = 0;
  std::uint64_t& commands_;
  std::uint64_t& bytes_written_;
};

}  // namespace ssdtlm
