#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// The requests of one queue. Their sectors count from the start of its namespace.
struct Flow {
  std::string name;
  std::uint32_t weight = 1;
  std::uint16_t name_space = 1;
  std::uint64_t first_sector = 0;  ///< Of the namespace in the drive.
  std::vector<std::unique_ptr<Workload>> phases;

  /// Zero if every phase is an open loop.
  [[nodiscard]] std::uint32_t deepest_queue() const;
  /// Fills in the facts of its first trace, if it has one.
  void describe_trace(nlohmann::ordered_json& trace) const;
};

/// All that the settings ask the host to do: flows side by side, each a row of phases, each a trace
/// or a generator. As a Workload it gives their requests one phase after another, with sectors
/// counted from the start of the drive; for a phase with a `reach`, it gives reads of all that.
class Load final : public Workload {
 public:
  /// Throws an InputError for bad settings or a bad trace.
  Load(const Settings& settings, const DriveShape& drive);

  [[nodiscard]] const std::vector<Flow>& flows() const { return flows_; }
  /// False for the one flow of settings that list none.
  [[nodiscard]] bool lists_flows() const { return lists_flows_; }

  bool next(Request& request) override;
  void rewind() override;
  [[nodiscard]] std::uint32_t queue_depth() const override;
  [[nodiscard]] std::uint64_t requests() const override { return requests_; }
  [[nodiscard]] std::vector<std::string> description() const override { return description_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }
  void describe_trace(nlohmann::ordered_json& trace) const override;

 private:
  void add_flow(const Settings& settings, DriveShape drive, bool weighted);
  void add_phase(const Settings& settings, const DriveShape& space, bool listed);
  bool next_of(Workload& phase, Request& request);

  std::vector<Flow> flows_;
  bool lists_flows_ = false;
  std::uint64_t requests_ = 0;
  std::vector<std::string> description_;
  std::vector<std::string> warnings_;
  std::size_t flow_ = 0;
  std::size_t phase_ = 0;
  std::uint64_t reached_ = 0;  ///< The sectors given of that phase's reach.
};

/// The least capacity that takes the traces of all flows and phases with their locality unchanged,
/// whatever `drive.capacity` is. Zero if no trace addresses anything.
std::uint64_t capacity_for_traces(const Settings& settings, const DriveShape& drive);

}  // namespace ssdtlm
