#include "tb/app/embed/recorder.hpp"

#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "tb/app/output/measurement.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/observe/results/json.hpp"

namespace ssdtlm {
namespace {

/// It sets the width of the request ids in a waveform.
constexpr std::uint64_t most_platform_requests = std::numeric_limits<std::uint32_t>::max();

std::string text_of_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Of the checks, only those inside the drive are known. Nobody has told it what a read must
/// return.
void add_fault(const EventQueue& events, const std::string& stuck, Json& results) {
  Json& check = results["check"];
  const bool stopped = sc_core::sc_get_curr_simcontext()->sim_status() == sc_core::SC_SIM_ERROR;
  if (stopped && !events.failure()) {
    check["fault"] = "an error in the platform or at the drive's socket has stopped SystemC";
  } else if (events.failure() || !stuck.empty()) {
    check["violations"] = 1;
    check["fault"] = events.failure() ? text_of_failure(events.failure()) : stuck;
  } else {
    check["violations"] = 0;
  }
  results["partial"] = !check["fault"].is_null();
}

}  // namespace

Recorder::Recorder(DriveModel& drive, const Outputs& wanted) : drive_(drive), outputs_(wanted) {
  note_input("/proc/self/exe", "platform");
  note_input(library_path(), "simulator");
  simulator_hash();  // Now, before a rebuild can replace the library during a long run.
  HardwareContext& hardware = drive.hardware();
  try {
    listeners_ = outputs_.attach(hardware, most_platform_requests);
  } catch (const std::exception&) {
    outputs_.detach(hardware);  // The platform may go on without files.
    throw;
  }
  listeners_.insert(listeners_.end(), {&requests_, &series_});
  hardware.submissions.bind(submissions_);
  hardware.completions.bind(completions_);
}

void Recorder::submitted() {
  if (!drive_.hardware().untimed) ++issued_;
}

void Recorder::completed(const HostCommand& command) {
  if (drive_.hardware().untimed) return;
  const StageTimes& stages = command.breakdown.stages();
  const Time latency = std::accumulate(stages.begin(), stages.end(), Time{});
  request_.id = command.id;
  request_.op = command.op;
  request_.drive_sector = command.sector;
  request_.sectors = command.sectors;
  request_.queue = command.queue;
  request_.placement = command.placement;
  request_.status = command.status;
  request_.appended_at = command.appended_at;
  request_.unmapped = command.unmapped;
  request_.arrival = request_.submitted = drive_.event_queue().now() - latency;
  for (CompletionListener* listener : listeners_)
    listener->completed(
        {request_, request_.arrival, latency, stages, command.breakdown.roots(), false});
}

std::vector<std::string> Recorder::publish(const std::string& name, const std::string& stuck) {
  HardwareContext& hardware = drive_.hardware();
  hardware.submissions.unbind(submissions_);
  hardware.completions.unbind(completions_);
  outputs_.detach(hardware);

  const EventQueue& events = drive_.event_queue();
  const Measurement run{drive_.shown_settings(), drive_, requests_, series_, issued_, events.now()};
  Json results = measured_results(run);
  results["workload"].push_back(fmt::format("what a platform sent to its drive '{}'", name));
  results["platform"] = {{"drive", name}};
  add_fault(events, stuck, results);
  std::vector<std::string> warnings = find_warnings(run, results);
  results["warnings"] = warnings;
  results["simulator"] = describe_simulator(events.activations(), nullptr);
  for (std::string& warning : outputs_.publish(std::move(results), run.time))
    warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace ssdtlm
