#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "hw/nvme/subsystem.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/app/serve/relay.hpp"
#include "tb/serve/network.hpp"
#include "tb/serve/target.hpp"

namespace ssdtlm {

/// Takes the place of a simulation's load, and lets NVMe/TCP hosts use its drive in real time.
///
/// Each time that it wakes it serves the network, waits for a moment, and lets the drive go on as
/// far as the wall clock has come. So whatever has completed is due, and may be sent.
class Server final : public Submitter {
 public:
  struct Options {
    std::string nqn;
    Time peer_timeout;
  };

  /// Only during elaboration. `trace` may be null. Throws an InputError.
  Server(Simulation& simulation, nvme::tcp::Network& network, Options options, ServedTrace* trace);

  /// Whether it has ended by itself, since the memory was running out.
  [[nodiscard]] bool out_of_memory() const { return out_of_memory_; }
  /// Closes the network. After a fault, the hosts so learn of it at once.
  void hang_up();
  /// Adds what only it knows.
  void describe(nlohmann::ordered_json& results) const;
  /// The last line of the summary.
  [[nodiscard]] std::string summarize_pacing() const;

 private:
  void start(SubmissionQueue& queue) override;
  void wake() override;
  void completed(const Outcome& /*outcome*/) override {}

  void listen();
  void tell_of_peer(const std::string& peer, const std::string& why);
  void follow_power();
  void watch_memory();

  DriveModel& drive_;
  nvme::tcp::Network& network_;
  Options options_;
  WallClock clock_;
  Relay relay_;
  nvme::Subsystem subsystem_;
  nvme::tcp::Target target_;
  SubmissionQueue* queue_ = nullptr;

  bool stopping_ = false;
  bool out_of_memory_ = false;
  bool cut_wanted_ = false;
  Time last_failure_told_{};
  Time memory_watched_at_{};
  std::uint64_t memory_at_start_ = 0;
  Time served_for_{};  ///< On the wall clock.
  std::uint64_t connections_ = 0;
  std::uint64_t connections_ended_ = 0;
};

}  // namespace ssdtlm
