#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include <tlm>

#include "hw/base/kernel/event_queue.hpp"
#include "hw/base/util/zeroed_array.hpp"
#include "hw/nvme/entries.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/payload.hpp"

namespace ssdtlm::nvme {

/// The initiator that hands commands to the drive's host interface.
class DrivePort final : public tlm::tlm_bw_transport_if<> {
 public:
  static constexpr std::uint32_t longest_transfer = 32 << 20;

  struct Job;
  class Owner {
   public:
    virtual ~Owner() = default;
    /// `last` is the part that has ended last, if it had any.
    virtual void ended(const Job& job, const HostCommand* last) = 0;
  };

  /// An NVMe command, which can be several commands of the host interface: its parts.
  struct Job {
    Owner* owner = nullptr;  ///< Null once it is an orphan.
    std::uint16_t queue = 0;
    Command command;
    std::optional<std::uint64_t> tag;  ///< The transport's. The flush of a shutdown has none.
    bool drains = false;  ///< It, and all after it, wait until the earlier jobs have ended.
    Status status = Status::success;
    std::uint32_t parts_left = 0;
    bool begun = false;
  };

  DrivePort(tlm::tlm_initiator_socket<>& socket, EventQueue& event_queue,
            std::uint16_t drive_queues);

  /// There must be a part.
  void start(const Job& job, std::vector<HostCommand>& parts);
  /// Ends a job without parts as soon as there are no orphans.
  void end_after_orphans(const Job& job);
  /// Ends it with `abort_requested`, if the drive has seen nothing of it yet.
  bool abort(const Owner& owner, std::uint16_t queue, std::uint16_t id);
  /// Drops what the drive has not seen of that queue's jobs, or of all. The rest become orphans.
  void disown(const Owner& owner, std::optional<std::uint16_t> queue = {});

  [[nodiscard]] bool has_orphans() const { return orphans_ != 0; }
  [[nodiscard]] bool idle() const { return jobs_.empty(); }
  /// For which it has not been idle.
  [[nodiscard]] Time busy_time() const;

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*from*/, sc_dt::uint64 /*to*/) override {}

 private:
  using JobHandle = std::list<Job>::iterator;
  struct Part : Payload<HostCommand> {
    JobHandle job;
  };

  void describe(Part& part) const;
  void send_waiting();
  void drop_waiting(const std::function<bool(const Job&)>& meant);
  void end(JobHandle job, const HostCommand* last);

  tlm::tlm_initiator_socket<>& socket_;
  EventQueue& event_queue_;
  std::uint16_t drive_queues_;
  /// The base protocol demands a data pointer. The data itself moves in the extension.
  ZeroedArray<unsigned char> unused_data_{longest_transfer};
  PayloadPool<Part> parts_;
  std::list<Job> jobs_;
  std::vector<Job> after_orphans_;
  std::deque<Part*> waiting_;
  bool request_open_ = false;  ///< Its END_REQ is still to come.
  Timer resume_;
  std::uint64_t sent_ = 0;
  std::uint64_t orphans_ = 0;
  Time busy_since_{};
  Time busy_{};
};

}  // namespace ssdtlm::nvme
