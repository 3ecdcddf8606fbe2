#include "tb/app/run/simulation.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/ageing.hpp"
#include "tb/app/run/fit.hpp"
#include "tb/app/run/memory_estimate.hpp"
#include "tb/app/run/progress.hpp"
#include "tb/check/monitor/monitored_wiring.hpp"
#include "tb/check/monitor/onfi_monitor.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/drive/snapshot/snapshot_file.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t most_stuck_lines = 40;

struct Interrupt {};

class LoneFlush final : public SerialWrites {
 public:
  bool next(Request& request) override {
    request = {.op = HostOp::flush};
    return !std::exchange(sent_, true);
  }

 private:
  bool sent_ = false;
};

std::vector<FlowPlan> plans_of(const Load& load) {
  std::vector<FlowPlan> plans;
  for (const Flow& flow : load.flows())
    plans.push_back({flow.submitter.get(), flow.name_space, flow.first_sector});
  return plans;
}

/// A user's model may wait on the kernel's clock or read it, and the protocol monitors do.
bool needs_kernel_clock(const Settings& settings) {
  return std::ranges::any_of(
      std::array{"check.protocol", "controller.interconnect", "dram.model", "flash.controller",
                 "nand.model", "sram.model"},
      [&](const char* key) { return !settings.holds(key, find_setting(key).initial); });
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
      workload_(settings_, shape_of_drive(drive_), length_.open_end()),
      warm_up_(length_.plan_warm_up(workload_, [this] { end_warm_up(); })),
      preconditioning_(plan_preconditioning(settings_, drive_, &workload_)) {
  warn_of_loose_fit(settings_, drive_);
  std::vector<std::uint32_t> weights;
  for (const Flow& flow : workload_.flows()) weights.push_back(flow.weight);
  drive_.create_queues(weights);
  host_.create_threads(weights.size());
  drive_.pause_when_idle();
  if (!needs_kernel_clock(settings_)) drive_.event_queue().run_ahead();
  if (workload_.lists_flows() || !workload_.named_phases().empty()) {
    for (const Flow& flow : workload_.flows())
      flow_statistics_.flows.emplace_back().phases.resize(flow.phases.size());
    listen(flow_statistics_);
  }
}

void Simulation::end_warm_up() {
  warm_up_end_ = drive_.event_queue().last_activity();
  drive_.hardware().statistics.reset(warm_up_end_);
  drive_.count_carried_bytes();
  settling_.restart();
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
    settling_.restart();
    if (keeps_journals_) {
      host_.keep_journals();
      drive_.keep_journals();
    }
    if (other_load_ != nullptr) {
      if (Progress::signalled()) throw Interrupt{};  // A restore or a computed state sends nothing.
      host_.play({FlowPlan{other_load_}}, listeners_, std::nullopt);
    } else {
      progress.begin(open_ended() ? "Settling" : "Running", workload_.requests());
      listeners_.push_back(&progress);
      host_.play(plans_of(workload_), listeners_, warm_up_);
    }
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
  require_memory_for(preconditioning_.filled_units, host_.scoreboard() != nullptr);
  drive_.begin_preconditioning();
  run_to_rest(progress);  // The first boot.
  if (const auto& order = preconditioning_.computed) {
    drive_.compute(*order);
    host_.start_from_computed(*order);
  }
  for (auto& phase : preconditioning_.phases) {
    progress.begin("Preconditioning", 0);
    host_.play(*phase, {&progress});
    play_out(progress);
    phase.reset();
  }
  drive_.go_cold();
  run_to_rest(progress);
}

void Simulation::restore(const Progress& progress) {
  require_memory_for(preconditioning_.filled_units, host_.scoreboard() != nullptr);
  drive_.begin_preconditioning();
  run_to_rest(progress);  // The first boot, on dies with the same bad blocks as the file's.
  snapshot_->restore([this](Archive& archive) { persist(archive); });
}

void Simulation::persist(Archive& archive) { archive(drive_, host_); }

FirstWrites Simulation::first_writes() { return first_writes_of(settings_, drive_, workload_); }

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
  write_snapshot(archive, writes);
  return true;
}

void Simulation::save(Archive& archive) {
  const Progress progress(drive_.event_queue());
  drive_.hardware().untimed = true;
  LoneFlush flush;  // Only so does the durability checker learn that all is in flash.
  host_.play(flush, {});
  play_out(progress);
  drive_.go_cold();
  run_to_rest(progress);
  write_snapshot(archive, first_writes());
}

void Simulation::write_snapshot(Archive& archive, const FirstWrites& writes) {
  // Only now has the firmware read every setting that it depends on.
  DriveIdentity aged = DriveIdentity::of(given_, drive_, writes, simulator_hash());
  archive(aged);
  persist(archive);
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
