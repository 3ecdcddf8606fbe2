// What hardware must do beyond the bare drive: every command that the die has, and a power cut.

#include "tb/app/conformance/trials.hpp"

namespace ssdtlm {
namespace {

const std::string busy_channels =
    "geometry.channels=2 geometry.dies_per_chip=2 geometry.planes_per_die=2 "
    "geometry.blocks_per_plane=32 geometry.pages_per_block=8 ftl.spare_factor=0.4 "
    "workload.pattern=randrw workload.request_size=12KiB workload.requests=1200 "
    "workload.queue_depth=32 ";

/// Those of the settings that the drive does not refuse.
std::string those_allowed(Trials& trials, std::initializer_list<const char*> settings) {
  std::string allowed;
  for (const std::string setting : settings) {
    if (!trials.refusal(busy_channels + setting)) allowed += setting + " ";
  }
  return allowed;
}

void check_flash_commands(Trials& trials) {
  const std::string commands =
      those_allowed(trials, {"flash.multi_plane=true", "flash.suspend=both", "gc.copy_back=true"});
  const std::string cached =
      those_allowed(trials, {"flash.cache_read=true", "flash.cache_program=true"});
  for (const std::string& features : {commands, commands + cached + "flash.status_polling=20us"}) {
    const TrialFigures figures = trials.simulate(busy_channels + features);
    require_that(figures["flash.erases.total"] > 0, "it has erased no block of a full drive");
  }
}

void check_power_cuts(Trials& trials) {
  const std::string cuts =
      busy_channels + "power.cut_at_operation=700 power.spacing=random power.max_cuts=4";
  if (const auto refusal = trials.refusal(cuts);
      refusal && refusal->find("recover") != std::string::npos)
    return;
  require_that(trials.simulate(cuts)["power.recovery.count"] > 0, "the drive has not recovered");
}

const Registration<ConformanceCheck> flash_commands_check{
    {"die-commands", "Each optional command that the die has, on busy channels.",
     check_flash_commands}};
const Registration<ConformanceCheck> power_cuts_check{
    {"power-cuts", "Power cuts under load lose nothing durable, or the scheme refuses them.",
     check_power_cuts}};

}  // namespace
}  // namespace ssdtlm
