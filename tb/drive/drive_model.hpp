#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hw/base/namespaces.hpp"
#include "hw/context.hpp"
#include "tb/drive/wiring.hpp"

namespace ssdtlm {

class Archive;
class PowerSupply;
struct StateOrder;

/// A whole SSD, hardware and firmware, behind one base-protocol target socket. It owns its
/// settings, statistics and pools. The testbench steers and watches it from the inside.
class DriveModel : public sc_core::sc_module {
 public:
  /// Throws an InputError for settings that cannot work.
  DriveModel(const sc_core::sc_module_name& name, Settings settings,
             std::unique_ptr<Wiring> wiring = std::make_unique<Wiring>());
  ~DriveModel() override;

  tlm::tlm_target_socket<> host{"host"};

  /// As given, but without the commands that the die lacks. Results show these.
  [[nodiscard]] const Settings& shown_settings() const { return shown_settings_; }
  /// With the sizes that `ftl.mapping_unit` and `buffer.size` have come to, after any
  /// `geometry.shrink`.
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// The bytes that the host can address. In a zone it may not be able to write all.
  [[nodiscard]] std::uint64_t capacity() const;
  [[nodiscard]] const Namespaces& namespaces() const;
  /// All zones, as a report would give them now. It takes no time, and is for checkers and results.
  [[nodiscard]] std::vector<ZoneDescriptor> zones() const;
  /// What its scheme declares; see Ftl::merges_blocks.
  [[nodiscard]] bool merges_blocks() const;
  /// Commands that the host may have outstanding in each queue.
  [[nodiscard]] std::uint32_t queue_depth() const;
  /// Makes a queue pair for each weight. Without this call there is one. Only during elaboration.
  void create_queues(const std::vector<std::uint32_t>& weights);

  [[nodiscard]] const Statistics& statistics() const { return statistics_; }
  EventQueue& event_queue() { return event_queue_; }
  /// For binding listeners to its probes.
  HardwareContext& hardware() { return context_; }
  /// Null unless the settings ask for a power cut.
  [[nodiscard]] PowerSupply* power() const;

  /// Until `end_preconditioning`, commands take no time. Both need the drive to be at rest.
  void begin_preconditioning();
  /// Whether it can be put into that state without any write.
  [[nodiscard]] bool can_compute(const StateOrder& order) const;
  /// Only once the first boot has come to rest.
  void compute(const StateOrder& order);
  /// Sets the statistics to zero.
  void end_preconditioning();
  /// Follows the reset of the statistics after a warm-up: counts what that has left in the buffers.
  void count_carried_bytes();
  /// The run has no more commands to come, so idle-time work ends.
  void last_command_issued();

  /// A hint that speeds up the simulator, not the drive: a command for that sector is coming.
  void prefetch(std::uint64_t sector) const;
  /// Some time after that, if the command is a write.
  void prefetch_overwrite(std::uint64_t sector) const;

  /// While `held`, requests on the socket wait.
  void hold_host(bool held);
  /// Of the firmware's threads, for `ssdtlm explain`.
  void keep_journals();
  /// Serves a request that does not come through the socket, while `caller` sleeps.
  void execute(tlm::tlm_generic_payload& request, Thread& caller);

  /// Has the firmware write out the host's data that is only in RAM.
  void drain();
  /// It writes out all else too, and its caches are emptied: the last step of preconditioning.
  void go_cold();

  /// Has `sc_start` return when the drive has nothing left to do, even if a module of the user's
  /// has.
  void pause_when_idle();

  /// Who waits for what, a line each. Empty when the drive is at rest.
  [[nodiscard]] std::vector<std::string> describe_waiting() const;

  /// Saves the drive after `go_cold`, or restores a new one. Only at rest, while preconditioning.
  void persist(Archive& archive);

  /// Whether the firmware has looked at that setting so far.
  [[nodiscard]] bool firmware_consults(const std::string& key) const;

 private:
  struct Parts;

  Settings shown_settings_;
  Settings settings_;
  Geometry geometry_;
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  EventQueue event_queue_{"event_queue"};
  HardwareContext context_;
  std::unique_ptr<Wiring> wiring_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ssdtlm
