#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/submitter.hpp"
#include "tb/stimulus/workload/zone_use.hpp"

namespace ssdtlm {

class FioThread;
struct FioLine;

/// The requests of one queue. Their sectors count from the start of its namespace.
struct Flow {
  std::string name;
  std::uint32_t weight = 1;
  std::uint16_t name_space = 1;
  std::uint64_t first_sector = 0;  ///< Of the namespace in the drive.
  std::unique_ptr<Submitter> submitter;
  const FioThread* fio = nullptr;  ///< The submitter, if it is a thread of a fio job.
  std::vector<std::unique_ptr<Workload>> phases;
  bool zoned = false;  ///< Whether it addresses zones, and not the host-side log on them.
  ZoneUses zone_uses;  ///< Only then, and not for fio.

  /// Zero if every phase is an open loop.
  [[nodiscard]] std::uint32_t deepest_queue() const;
  /// Fills in the facts of its first trace, if it has one.
  void describe_trace(nlohmann::ordered_json& trace) const;
};

/// What has figures of its own in `phases[]`: a listed phase, or all threads of a fio job.
struct NamedPhase {
  std::string name;
  std::size_t first_flow = 0;
  std::size_t flows = 1;
  std::size_t phase = 0;  ///< Of each of them.
};

/// All that the settings ask the host to do: flows side by side, each a thread of fio or a row of
/// phases, each a trace or a generator. As a Workload it gives their requests one phase after
/// another, with sectors counted from the start of the drive; for a phase with a `reach`, it gives
/// reads of all that. It leaves out the flows that address zones.
class Load final : public Workload {
 public:
  /// Throws an InputError for bad settings or a bad trace. `open_end` is for a load that has no
  /// length; see `is_open_ended`.
  Load(const Settings& settings, const DriveShape& drive, const OpenEnd* open_end = nullptr);
  ~Load() override;

  [[nodiscard]] const std::vector<Flow>& flows() const { return flows_; }
  /// False for the one flow of settings that list none.
  [[nodiscard]] bool lists_flows() const { return lists_flows_; }

  [[nodiscard]] const std::vector<NamedPhase>& named_phases() const { return named_phases_; }
  /// Whether it is the same throughout: it has no trace, and no phases or jobs in a row.
  [[nodiscard]] bool stationary() const { return stationary_; }
  /// Whether a fio job has a `ramp_time`.
  [[nodiscard]] bool ramps() const;
  [[nodiscard]] const std::vector<FioLine>& fio_globals() const { return fio_globals_; }

  bool next(Request& request) override;
  void rewind() override;
  [[nodiscard]] std::uint32_t queue_depth() const override;
  [[nodiscard]] std::uint64_t requests() const override { return requests_; }
  [[nodiscard]] std::vector<std::string> description() const override { return description_; }
  [[nodiscard]] bool writes_unevenly() const override;
  [[nodiscard]] std::vector<std::string> warnings() const override;
  void describe_trace(nlohmann::ordered_json& trace) const override;

 private:
  void add_fio_threads(const Settings& settings, const DriveShape& drive);
  void add_flow(const Settings& settings, const DriveShape& drive, bool weighted);
  void share_zones(const Settings& settings, const DriveShape& drive);
  void add_phase(const Settings& settings, const DriveShape& space, bool listed);
  void add_workload(std::unique_ptr<Workload> phase, const std::string& label);
  bool next_of(Workload& phase, Request& request);

  const OpenEnd* open_end_;
  bool stationary_ = true;
  std::vector<Flow> flows_;
  bool lists_flows_ = false;
  std::uint64_t requests_ = 0;
  std::vector<std::string> description_;
  std::vector<std::pair<std::string, const Workload*>> labelled_;
  std::vector<NamedPhase> named_phases_;
  std::vector<FioLine> fio_globals_;
  std::size_t flow_ = 0;
  std::size_t phase_ = 0;
  std::uint64_t reached_ = 0;  ///< The sectors given of that phase's reach.
};

/// The drive as the load sees it: the host-side log makes a conventional one of it.
DriveShape shape_for_load(const Settings& settings, DriveShape drive);

/// Whether every flow is one generator without a length.
bool is_open_ended(const Settings& settings);

/// The least capacity that takes the traces of all flows and phases with their locality unchanged,
/// whatever `drive.capacity` is. Zero if no trace addresses anything.
std::uint64_t capacity_for_traces(const Settings& settings, const DriveShape& drive);

}  // namespace ssdtlm
