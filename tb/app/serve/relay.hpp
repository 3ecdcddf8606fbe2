#pragma once

#include <cstdint>
#include <vector>

#include <tlm_utils/passthrough_target_socket.h>

#include "tb/app/serve/wall_clock.hpp"
#include "tb/observe/results/latency_distribution.hpp"
#include "tb/stimulus/host/host.hpp"

namespace ssdtlm {

class ServedTrace;

/// Stands for the drive towards an NVMe subsystem, and has the test bench's host send each command,
/// which so is checked and measured as in any run.
class Relay final : public sc_core::sc_module, public CompletionListener {
 public:
  /// `trace` may be null.
  Relay(const sc_core::sc_module_name& name, DriveModel& drive, Host& host, const WallClock& clock,
        ServedTrace* trace);

  /// For payloads with a HostExtension.
  tlm_utils::passthrough_target_socket<Relay> socket{"socket"};

  void completed(const Completion& completion) override;
  /// The completions so far have gone to the network.
  void note_sent();
  /// How much longer than their simulated latencies the commands have taken.
  [[nodiscard]] const LatencyDistribution& lateness() const { return lateness_; }

 private:
  struct Outstanding {
    tlm::tlm_generic_payload* payload = nullptr;
    Time arrival{};  ///< On the wall clock.
  };

  tlm::tlm_sync_enum request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  void pass_on(tlm::tlm_generic_payload& payload);
  void admit_held();
  void answer(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase);

  EventQueue& events_;
  Host& host_;
  const WallClock& clock_;
  ServedTrace* trace_;
  std::uint32_t depth_;
  std::vector<Outstanding> outstanding_;  ///< By tag.
  std::vector<std::uint32_t> free_tags_;
  tlm::tlm_generic_payload* held_ = nullptr;  ///< It waits for room in the drive's queue.
  Timer room_{events_, [this] { admit_held(); }};
  std::vector<Time> due_;  ///< Of the completions that are not yet sent, on the wall clock.
  LatencyDistribution lateness_;
};

}  // namespace ssdtlm
