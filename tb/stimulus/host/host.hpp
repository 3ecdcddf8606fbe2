#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <tlm_utils/simple_initiator_socket.h>

#include "tb/check/scoreboard/scoreboard.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/stimulus/workload/submitter.hpp"

namespace ssdtlm {

class Archive;
class BaseProtocolMonitor;
class DurabilityChecker;
class HostLog;
class HostThreads;
struct StateOrder;

/// What the host plays on one queue.
struct FlowPlan {
  Submitter* submitter = nullptr;
  std::uint16_t name_space = 0;
  std::uint64_t first_sector = 0;  ///< Of that namespace in the drive.
};

/// Lasts until the first request that has `requests` before it, arrives no earlier than `time` and
/// is no part of a ramp.
struct WarmUp {
  [[nodiscard]] bool ends_at(std::uint64_t request, Time arrival) const {
    return (request >= requests && arrival >= time) || (ends_early != nullptr && *ends_early);
  }

  std::uint64_t requests = 0;
  Time time{};
  std::function<void()> on_end;
  const bool* ends_early = nullptr;  ///< If there is one, it ends as soon as that holds.
};

/// Plays a workload against a drive, and checks what comes back.
class Host : public sc_core::sc_module {
 public:
  Host(const sc_core::sc_module_name& name, const Settings& settings, DriveModel& drive);
  ~Host() override;

  /// Makes the threads on which the software of so many flows runs, if that takes any time. Only
  /// during elaboration.
  void create_threads(std::size_t flows);

  /// The drive has that computed state. Only before the first workload.
  void start_from_computed(const StateOrder& order);

  /// Begins the workload, with requests numbered from zero. The last one must have ended.
  void play(RequestSource& workload, std::vector<CompletionListener*> listeners);

  /// The same with several flows at once, for each of which the drive must have a queue.
  void play(const std::vector<FlowPlan>& flows, std::vector<CompletionListener*> listeners,
            std::optional<WarmUp> warm_up);

  /// Sends on its first queue, which must have room, a command that brings its own data. Its
  /// sectors count from the start of the drive.
  void relay(const HostCommand& command, std::uint32_t tag);

  /// A journal costs time.
  void keep_journals() { keeps_journals_ = true; }

  [[nodiscard]] bool warming_up() const { return warm_up_.has_value(); }
  /// With those of the warm-up.
  [[nodiscard]] std::uint64_t issued() const { return issued_; }
  /// Without them.
  [[nodiscard]] std::uint64_t measured() const { return measured_; }
  /// Of one phase of a flow, in its last era.
  [[nodiscard]] std::uint64_t measured(std::size_t flow, std::size_t phase) const;
  /// Null if checking is off.
  [[nodiscard]] const Scoreboard* scoreboard() const {
    return scoreboard_ ? &*scoreboard_ : nullptr;
  }

  /// Null unless the settings ask for the host-side log.
  [[nodiscard]] const HostLog* log() const { return log_.get(); }

  /// What it knows of the drive's contents. Only between two workloads.
  void persist(Archive& archive);

 private:
  class Player;

  void issue(Player& player, const Request& next, Time arrival, const RequestLabel& label,
             const HostCommand* relayed = nullptr);
  void pass_to_drive(HostRequest& request);
  void transmit(HostRequest& request);
  void submitted(HostRequest& request);
  void tell_if_last();
  tlm::tlm_sync_enum respond(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  void answered(HostRequest& request);
  void finish(HostRequest& request);

  tlm_utils::simple_initiator_socket<Host> socket_{"socket"};
  std::shared_ptr<BaseProtocolMonitor> monitor_;
  DriveModel& drive_;
  EventQueue& event_queue_;
  std::uint32_t drive_depth_;
  Stamps stamps_;
  std::optional<Scoreboard> scoreboard_;
  std::shared_ptr<DurabilityChecker> durability_;  ///< Only if the power is to be cut.
  std::unique_ptr<HostLog> log_;                   ///< If there is one, all requests go through it.
  PayloadPool<HostRequest> requests_;
  /// The base protocol wants a buffer even though data moves as stamps. These are never touched.
  std::vector<ZeroedArray<unsigned char>> buffers_;

  std::vector<std::unique_ptr<HostThreads>> threads_;  ///< For each flow, or one for all.
  std::uint64_t unsubmitted_ = 0;  ///< Requests that those have yet to pass to the drive.
  std::vector<std::unique_ptr<Player>> players_;
  std::vector<CompletionListener*> listeners_;
  std::optional<WarmUp> warm_up_;  ///< Empty once it has ended.
  std::unique_ptr<Submitter> lone_submitter_;
  std::size_t flows_ = 0;
  std::size_t begun_ = 0;   ///< Of the flows.
  std::size_t closed_ = 0;  ///< Those that have no requests left.
  bool keeps_journals_ = false;
  std::uint64_t issued_ = 0;
  std::uint64_t measured_ = 0;
};

}  // namespace ssdtlm
