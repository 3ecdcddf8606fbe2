#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tb/app/run/load.hpp"
#include "tb/app/run/precondition.hpp"
#include "tb/app/run/run_length.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/observe/results/request_statistics.hpp"
#include "tb/observe/results/time_series.hpp"
#include "tb/stimulus/host/host.hpp"

namespace ssdtlm {

class Archive;
class OnfiMonitor;
class Progress;
class Snapshot;
struct DriveIdentity;
struct FirstWrites;

/// One run: a drive, a host and a workload. A process can hold only one, as SystemC can.
class Simulation {
 public:
  /// Throws an InputError for bad settings or a bad trace.
  explicit Simulation(const Settings& settings);

  /// It hears the requests of the timed run.
  void listen(CompletionListener& listener) { listeners_.push_back(&listener); }

  /// The requests and threads of the timed run will have a journal.
  void keep_journals() { keeps_journals_ = true; }

  /// In the timed run it sends the requests, and the workload has only aged the drive.
  void replace_load(Submitter& submitter) { other_load_ = &submitter; }

  /// Preconditions the drive, plays the workload and drains the drive. A fault or an interrupt
  /// ends it early, with the figures so far.
  void run();

  /// `run` will restore the drive instead of preconditioning it. Throws an InputError, and changes
  /// nothing, if it is no snapshot of this drive.
  void start_from(std::shared_ptr<Snapshot> snapshot);
  /// Null unless it starts from one.
  [[nodiscard]] const Snapshot* snapshot() const { return snapshot_.get(); }
  /// Throws an InputError if some part of the drive cannot be saved.
  void require_persistence();
  [[nodiscard]] DriveIdentity identity();
  /// In place of `run`: preconditions the drive and saves it. False if it was interrupted.
  bool precondition_into(Archive& archive);
  /// After `run`, and at the cost of its figures: saves the drive as that has left it.
  void save(Archive& archive);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  DriveModel& drive() { return drive_; }
  [[nodiscard]] const DriveModel& drive() const { return drive_; }
  Host& host() { return host_; }
  [[nodiscard]] const Host& host() const { return host_; }
  [[nodiscard]] const Load& workload() const { return workload_; }
  [[nodiscard]] const RequestStatistics& requests() const { return requests_; }
  [[nodiscard]] const TimeSeries& series() const { return series_; }
  [[nodiscard]] const Settling& settling() const { return settling_; }
  /// Whether the load had no length, and so was to end once its figures had settled.
  [[nodiscard]] bool open_ended() const { return length_.open_end() != nullptr; }
  /// Empty unless the load has flows or phases.
  [[nodiscard]] const FlowStatistics& flow_statistics() const { return flow_statistics_; }

  /// Requests that were given to the drive after the warm-up: all, or those of one phase of a flow.
  [[nodiscard]] std::uint64_t issued() const { return timed_ ? host_.measured() : 0; }
  [[nodiscard]] std::uint64_t issued(std::size_t flow, std::size_t phase) const {
    return timed_ ? host_.measured(flow, phase) : 0;
  }
  [[nodiscard]] std::uint64_t warm_up_requests() const {
    return timed_ ? host_.issued() - issued() : 0;
  }
  /// From the first arrival until the drive came to rest.
  [[nodiscard]] Time elapsed() const { return elapsed_; }
  /// The same, from the end of the warm-up.
  [[nodiscard]] Time measured_time() const { return elapsed_ - warm_up_end_; }
  /// Of the timed run.
  [[nodiscard]] std::uint64_t kernel_activations() const { return activations_; }
  /// Whether it has got past preconditioning.
  [[nodiscard]] bool timed() const { return timed_; }
  [[nodiscard]] bool interrupted() const { return interrupted_; }
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }

 private:
  /// Both leave the drive untimed.
  void precondition(Progress& progress);
  void restore(const Progress& progress);
  void persist(Archive& archive);
  void write_snapshot(Archive& archive, const FirstWrites& writes);
  [[nodiscard]] FirstWrites first_writes();
  void end_warm_up();
  /// Runs what the host has been given, and drains the drive.
  void play_out(const Progress& progress);
  void run_to_rest(const Progress& progress);

  Settings given_;  ///< What a snapshot keeps: on another die, more of it may be in force.
  DriveModel drive_;
  const Settings& settings_ = drive_.shown_settings();
  std::shared_ptr<OnfiMonitor> monitor_;
  Host host_;
  Settling settling_{drive_.hardware()};
  RunLength length_{settings_, settling_};
  Load workload_;
  std::optional<WarmUp> warm_up_;
  Preconditioning preconditioning_;
  std::shared_ptr<Snapshot> snapshot_;
  RequestStatistics requests_;
  FlowStatistics flow_statistics_;
  TimeSeries series_{drive_.hardware()};
  std::vector<CompletionListener*> listeners_{&requests_, &series_, &settling_};
  Submitter* other_load_ = nullptr;
  bool keeps_journals_ = false;

  bool timed_ = false;
  bool interrupted_ = false;
  Time elapsed_{};
  Time warm_up_end_{};
  std::uint64_t activations_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace ssdtlm
