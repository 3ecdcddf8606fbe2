#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "tb/stimulus/host_log/log_cleaner.hpp"

namespace ssdtlm {

class Scoreboard;

/// A request of the load, while the log works on it.
struct LogJob {
  HostRequest* request = nullptr;
  std::uint32_t next_block = 0;  ///< Of a write or trim: the first that it has yet to change.
  std::uint32_t end_block = 0;
  std::uint32_t commands = 0;               ///< Those without an answer.
  std::vector<std::vector<Segment>> parts;  ///< Of a read's data.
};

/// A block device on a zoned drive, in the host's software: writes go to the end of a log, and a
/// map in the host's RAM finds them again.
///
/// The load's own data goes through the drive, also when it is cleaned. The scoreboard is told the
/// order in which the requests take effect, and nothing of the map.
class HostLog {
 public:
  struct Ports {
    LogQueue::Send send;                     ///< A command to the drive.
    std::function<void(HostRequest&)> done;  ///< A request of the load; never within `accept`.
    Scoreboard* scoreboard = nullptr;
  };

  HostLog(HardwareContext& hardware, const LogLayout& layout, std::uint32_t queue_depth,
          Ports ports);

  void accept(HostRequest& request);
  /// The drive has completed what `send` gave it.
  void answered(HostRequest& command);

  [[nodiscard]] const LogMap& map() const { return map_; }
  /// Only at rest.
  void persist(Archive& archive) { map_.persist(archive); }

 private:
  /// A block of which waiting requests change only a part. Other changes keep `data` up to date, so
  /// none has to wait for them.
  struct PartialBlock {
    Data data;
    bool known = false;
    std::uint32_t users = 0;
  };

  void begin_read(LogJob& job);
  void begin_change(LogJob& job);
  [[nodiscard]] std::vector<std::uint32_t> partial_blocks_of(const HostRequest& request) const;
  LogCommand& add_command(LogJob& job, HostOp op, std::uint64_t sector, std::uint32_t sectors);

  void work();
  void take_answer(LogCommand& command);
  void go_on();
  /// False if it has to wait for room.
  bool change_next_blocks(LogJob& job);
  [[nodiscard]] Data contents(const HostRequest& change, std::uint32_t first,
                              std::uint32_t blocks) const;
  void took_effect(LogJob& job, std::uint32_t blocks, const Data& data);
  void finish(LogJob& job);

  EventQueue& event_queue_;
  Ports ports_;
  LogMap map_;
  const LogLayout& layout_ = map_.layout();
  std::uint64_t& bytes_accepted_;
  std::uint64_t& blocks_read_first_;
  LogQueue queue_;
  LogCleaner cleaner_;
  Timer timer_;
  std::deque<LogJob> jobs_;
  std::vector<LogJob*> free_jobs_;
  std::map<std::uint32_t, PartialBlock> partial_;
  Fifo<LogCommand*> answers_;
  Fifo<LogJob*> changes_;  ///< Those that lack nothing but room.
  Fifo<LogJob*> finished_;
};

}  // namespace ssdtlm
