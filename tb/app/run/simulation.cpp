#include "tb/app/run/simulation.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/fit.hpp"
#include "tb/app/run/memory_estimate.hpp"
#include "tb/app/run/progress.hpp"
#include "tb/check/monitor/monitored_wiring.hpp"
#include "tb/check/monitor/onfi_monitor.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"

namespace ssdtlm {
namespace {

const CountSetting warmup_requests{
    {.key = "warmup.requests",
     .initial = "0",
     .description = "So many of the load's first requests are left out of the results."}};
const DurationSetting warmup_time{
    {.key = "warmup.time",
     .initial = "0s",
     .description = "The requests that arrive before this time are left out of the results."}};

constexpr std::size_t most_stuck_lines = 40;

struct Interrupt {};

std::vector<FlowPlan> plans_of(const Load& load) {
  std::vector<FlowPlan> plans;
  for (const Flow& flow : load.flows())
    plans.push_back({flow.submitter.get(), flow.name_space, flow.first_sector});
  return plans;
}

std::string stuck_report(std::vector<std::string> waiting, Time at) {
  if (waiting.size() > most_stuck_lines) {
    const std::size_t more = waiting.size() - most_stuck_lines;
    waiting.resize(most_stuck_lines);
    waiting.push_back(fmt::format("and {} more", more));
  }
  return fmt::format("the run is stuck: nothing is left to happen after {}, and yet\n  {}",
                     readable_time(at), join(waiting, "\n  "));
}

}  // namespace

Simulation::Simulation(const Settings& settings)
    : given_(fit_drive(settings)),
      drive_("drive", given_, monitored_wiring()),
      monitor_(monitor_if_asked(drive_.hardware())),
      host_("host", settings_, drive_),
      workload_(settings_, shape_of_drive(settings_, drive_.geometry(), drive_.capacity())),
      warm_up_(plan_warm_up()),
      preconditioning_(plan_preconditioning(settings_, drive_, workload_)) {
  warn_of_loose_fit(settings_, drive_);
  std::vector<std::uint32_t> weights;
  for (const Flow& flow : workload_.flows()) weights.push_back(flow.weight);
  drive_.create_queues(weights);
  host_.create_threads(weights.size());
  drive_.pause_when_idle();
  if (workload_.lists_flows() || !workload_.named_phases().empty()) {
    for (const Flow& flow : workload_.flows())
      flow_statistics_.flows.emplace_back().phases.resize(flow.phases.size());
    listen(flow_statistics_);
  }
}

std::optional<WarmUp> Simulation::plan_warm_up() {
  WarmUp warm_up{settings_.get(warmup_requests), settings_.get(warmup_time),
                 [this] { end_warm_up(); }};
  if (warm_up.requests >= workload_.requests()) {
    throw InputError(fmt::format("warmup.requests: {} leaves none of the load's {} to measure",
                                 warm_up.requests, workload_.requests()));
  }
  if (warm_up.requests == 0 && warm_up.time == Time{} && !workload_.ramps()) return std::nullopt;
  return warm_up;
}

void Simulation::end_warm_up() {
  warm_up_end_ = drive_.event_queue().last_activity();
  drive_.hardware().statistics.reset(warm_up_end_);
  drive_.count_carried_bytes();
}

void Simulation::run() {
  Progress progress(drive_.event_queue());
  std::uint64_t untimed_activations = 0;
  try {
    if (snapshot_) {
      restore(progress);
    } else {
      precondition(progress);
    }
    drive_.end_preconditioning();
    timed_ = true;
    untimed_activations = drive_.event_queue().activations();
    progress.begin("Running", workload_.requests());
    listeners_.push_back(&progress);
    host_.keep_journals(journaled_);
    host_.play(plans_of(workload_), listeners_, warm_up_);
    play_out(progress);
    if (host_.warming_up()) {
      throw InputError(fmt::format(
          "{}: no request arrives after it, so none is measured; the load ends after {}",
          workload_.ramps() ? "ramp_time" : "warmup.time",
          readable_time(drive_.event_queue().last_activity())));
    }
  } catch (const Fault& fault) {
    fault_ = std::string(timed_ ? "" : "while preconditioning: ") + fault.what();
  } catch (const Interrupt&) {
    interrupted_ = true;
  }
  if (!timed_) drive_.end_preconditioning();
  if (host_.warming_up()) end_warm_up();
  elapsed_ = drive_.event_queue().last_activity();
  activations_ = timed_ ? drive_.event_queue().activations() - untimed_activations : 0;
}

void Simulation::precondition(Progress& progress) {
  require_memory_for(filled_units_, host_.scoreboard() != nullptr);
  if (!preconditioning_) preconditioning_ = plan_preconditioning(settings_, drive_, workload_);
  drive_.begin_preconditioning();
  for (auto& phase : preconditioning_->phases) {
    progress.begin("Preconditioning", 0);
    host_.play(*phase, {&progress});
    play_out(progress);
    phase.reset();
  }
  drive_.go_cold();
  run_to_rest(progress);
}

void Simulation::restore(const Progress& progress) {
  require_memory_for(filled_units_, host_.scoreboard() != nullptr);
  drive_.begin_preconditioning();
  run_to_rest(progress);  // The first boot, on dies with the same bad blocks as the file's.
  snapshot_->restore([this](Archive& archive) { persist(archive); });
}

void Simulation::persist(Archive& archive) { archive(drive_, host_); }

FirstWrites Simulation::first_writes() {
  auto plan = std::exchange(preconditioning_, std::nullopt);
  if (!plan) plan = plan_preconditioning(settings_, drive_, workload_);
  return plan->phases.empty() ? FirstWrites{} : digest_of(*plan->phases.front());
}

DriveIdentity Simulation::identity() {
  return DriveIdentity::of(given_, drive_, first_writes(), simulator_hash());
}

void Simulation::start_from(std::shared_ptr<Snapshot> snapshot) {
  snapshot->require_fit(drive_, first_writes());
  snapshot_ = std::move(snapshot);
}

void Simulation::require_persistence() {
  TrialArchive nowhere;
  persist(nowhere);
}

bool Simulation::precondition_into(Archive& archive) {
  const FirstWrites writes = first_writes();
  try {
    Progress progress(drive_.event_queue());
    precondition(progress);
  } catch (const Fault& fault) {
    throw Fault(std::string("while preconditioning: ") + fault.what());
  } catch (const Interrupt&) {
    return false;
  }
  // Only now has the firmware read every setting that it depends on.
  DriveIdentity aged = DriveIdentity::of(given_, drive_, writes, simulator_hash());
  archive(aged);
  persist(archive);
  return true;
}

void Simulation::play_out(const Progress& progress) {
  run_to_rest(progress);
  drive_.drain();
  run_to_rest(progress);
}

void Simulation::run_to_rest(const Progress& progress) {
  try {
    sc_core::sc_start();
  } catch (const sc_core::sc_report& report) {
    if (const auto failure = drive_.event_queue().failure()) progress.rethrow(failure);
    throw Fault(report.what());  // From a process of a user's model.
  }
  if (progress.interrupted()) throw Interrupt{};
  if (auto waiting = drive_.describe_waiting(); !waiting.empty()) {
    throw Fault(stuck_report(std::move(waiting), drive_.event_queue().last_activity()));
  }
}

}  // namespace ssdtlm
