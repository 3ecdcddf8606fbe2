#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include <boost/container/static_vector.hpp>
#include <tlm_utils/simple_initiator_socket.h>

#include "tb/check/scoreboard/scoreboard.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

class Archive;
class BaseProtocolMonitor;
class DurabilityChecker;

/// What the host plays on one queue.
struct FlowPlan {
  /// Each begins when the one before has completed, and counts its arrival times from then.
  std::vector<RequestSource*> phases;
  std::uint16_t name_space = 0;
  std::uint64_t first_sector = 0;  ///< Of that namespace in the drive.
};

/// Lasts until the first request that has `requests` before it and arrives no earlier than `time`.
struct WarmUp {
  std::uint64_t requests = 0;
  Time time{};
  std::function<void()> on_end;
};

/// Plays a workload against a drive, and checks what comes back.
///
/// While the drive's queue is full, later requests stay in the workload, so an overload needs no
/// memory. Their latency still counts from their arrival.
class Host : public sc_core::sc_module {
 public:
  Host(const sc_core::sc_module_name& name, const Settings& settings, DriveModel& drive);

  /// Begins the workload, with requests numbered from zero. The last one must have ended.
  void play(RequestSource& workload, std::vector<CompletionListener*> listeners);

  /// The same with several flows at once, for each of which the drive must have a queue.
  void play(const std::vector<FlowPlan>& flows, std::vector<CompletionListener*> listeners,
            std::optional<WarmUp> warm_up);

  /// A journal costs time.
  void keep_journals(IdRange requests) { journaled_ = requests; }

  [[nodiscard]] bool warming_up() const { return warm_up_.has_value(); }
  /// With those of the warm-up.
  [[nodiscard]] std::uint64_t issued() const { return issued_; }
  /// Without them.
  [[nodiscard]] std::uint64_t measured(std::size_t flow) const { return players_[flow]->measured; }
  /// Null if checking is off.
  [[nodiscard]] const Scoreboard* scoreboard() const {
    return scoreboard_ ? &*scoreboard_ : nullptr;
  }

  /// What it knows of the drive's contents. Only between two workloads.
  void persist(Archive& archive);

 private:
  /// How far a flow has come.
  struct Player {
    Player(Host& host, std::uint16_t number)
        : queue(number), timer(host.event_queue_, [this, &host] { host.issue_due(*this); }) {}

    std::uint16_t queue;
    Timer timer;
    FlowPlan plan;
    std::size_t phases_begun = 0;
    RequestSource* source = nullptr;
    Time phase_start{};
    Time phase_end{};  ///< Of a closed loop that has a duration; otherwise never.
    Request next;
    /// Those after it, the last first.
    boost::container::static_vector<Request, 32> coming;
    bool source_ended = false;
    bool has_next = false;
    bool closed_loop = false;
    std::uint32_t depth = 0;
    std::uint32_t outstanding = 0;
    std::uint64_t measured = 0;
  };

  void begin_phase(Player& player);
  void issue_due(Player& player);
  void look_ahead(Player& player);
  void draw_requests(Player& player);
  void run_out(Player& player);
  void issue(Player& player, Time arrival);
  tlm::tlm_sync_enum respond(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);

  tlm_utils::simple_initiator_socket<Host> socket_{"socket"};
  std::shared_ptr<BaseProtocolMonitor> monitor_;
  DriveModel& drive_;
  EventQueue& event_queue_;
  std::uint32_t drive_depth_;
  Stamps stamps_;
  std::optional<Scoreboard> scoreboard_;
  std::shared_ptr<DurabilityChecker> durability_;  ///< Only if the power is to be cut.
  PayloadPool<HostRequest> requests_;
  /// The base protocol wants a buffer even though data moves as stamps. These are never touched.
  std::vector<ZeroedArray<unsigned char>> buffers_;

  std::vector<std::unique_ptr<Player>> players_;
  std::vector<CompletionListener*> listeners_;
  std::optional<WarmUp> warm_up_;  ///< Empty once it has ended.
  bool contended_ = false;
  std::set<std::uint16_t> issuing_;  ///< The flows that have requests left.
  IdRange journaled_;
  std::uint64_t issued_ = 0;
};

}  // namespace ssdtlm
