// What a scheme must do on a full drive: keep the data, and never get stuck for space.

#include <cstdlib>

#include <fmt/format.h>

#include "tb/app/conformance/trials.hpp"

namespace ssdtlm {
namespace {

constexpr double spare_step = 1e-6;

std::string with_spare(const std::string& drive, double spare) {
  return fmt::format("{} ftl.spare_factor={}", drive, spare);
}

/// The spare factor that the refusal of a drive without spare names.
double least_spare(Trials& trials, const std::string& drive) {
  const auto refusal = trials.refusal(with_spare(drive, 0));
  require_that(refusal.has_value(), "it takes a drive without spare; call require_spare");
  require_that(refusal->starts_with("ftl.spare_factor") &&
                   refusal->find("the least that works") != std::string::npos,
               "it refuses the drive, and not through require_spare: " + *refusal);
  return std::strtod(refusal->c_str() + refusal->rfind(' '), nullptr);
}

double exported_bytes(Trials& trials, const std::string& drive) {
  return trials.simulate(drive +
                         " precondition.mode=none workload.requests=1 "
                         "workload.request_size=512B")["drive.capacity_bytes"];
}

void require_erases(const TrialFigures& figures) {
  require_that(figures["flash.erases.total"] > 0, "it has erased no block of a full drive");
}

/// Unaligned reads, writes, trims and flushes at depth, which write the full drive four times
/// over. It has `extra_spare` more than the scheme needs.
TrialFigures churn(Trials& trials, const std::string& geometry, double extra_spare,
                   const std::string& load) {
  const std::string drive = with_spare(geometry, least_spare(trials, geometry) + extra_spare);
  const double bytes = exported_bytes(trials, drive);
  TrialFigures figures = trials.simulate(fmt::format(
      "{} workload.pattern=randrw workload.read_fraction=0.4 workload.trim_fraction=0.03 "
      "workload.flush_fraction=0.02 workload.fua_fraction=0.02 workload.alignment=512B "
      "workload.sizes=512B-4KiB:95,512B-32KiB:5 workload.requests={:.0f} {}",
      drive, 1000 + bytes / 350, load));
  require_that(figures["requests.bytes_written"] > 4 * bytes &&
                   figures["requests.trims"] * figures["requests.flushes"] > 0,
               "with these settings the load falls short of what the check needs");
  require_erases(figures);
  require_that(figures["check.sectors_checked"] * 512 == figures["requests.bytes_read"] &&
                   figures["check.sectors_lost"] == 0,
               "some sectors that were read were lost");
  return figures;
}

void check_one_die(Trials& trials) {
  churn(trials, "geometry.blocks_per_plane=41 geometry.pages_per_block=7 geometry.page_size=1536B",
        0, "workload.queue_depth=64");
}

void check_many_dies(Trials& trials) {
  churn(trials,
        "geometry.channels=3 geometry.planes_per_die=2 geometry.blocks_per_plane=23 "
        "geometry.pages_per_block=6 geometry.page_size=1KiB controller.max_transfer=8KiB",
        0.1, "workload.queue_depth=48 workload.distribution=hot-cold workload.hot_share=0.5");
}

void check_bad_blocks(Trials& trials) {
  const TrialFigures figures =
      churn(trials,
            "geometry.dies_per_chip=2 geometry.blocks_per_plane=50 geometry.pages_per_block=10 "
            "geometry.page_size=1KiB nand.factory_bad_blocks=0.06 nand.grown_bad_blocks=0.16 "
            "nand.program_failure_rate=0.002 nand.erase_failure_rate=0.01",
            0.03, "workload.queue_depth=32");
  require_that(figures["flash.programs.bad_block"] > 0,
               "it has programmed nothing with Cause::bad_block, though programs failed");
}

void check_small_units(Trials& trials) {
  const std::string geometry =
      "geometry.channels=2 geometry.blocks_per_plane=29 geometry.pages_per_block=5 "
      "geometry.page_size=3KiB ftl.mapping_unit=1KiB";
  const auto refusal = trials.refusal(with_spare(geometry, 0));
  if (refusal && refusal->find("ftl.mapping_unit") != std::string::npos) return;
  churn(trials, geometry, 0.1, "workload.queue_depth=16");
}

void check_least_spare(Trials& trials) {
  const std::string drive =
      "geometry.channels=2 geometry.blocks_per_plane=24 geometry.pages_per_block=8";
  const double least = least_spare(trials, drive);
  require_that(trials.refusal(with_spare(drive, least - spare_step)).has_value(),
               "it takes less spare than the least that it names");
  const std::string tight = with_spare(drive, least);
  const TrialFigures figures =
      trials.simulate(fmt::format("{} workload.pattern=randwrite workload.requests={:.0f}", tight,
                                  5 * exported_bytes(trials, tight) / 4096));
  require_erases(figures);
  const double usable = figures["space.usable_spare_blocks"];
  require_that(usable > 0 && usable < least * 2 * 24,
               "space.usable_spare_blocks is not between none and all of the spare blocks");
}

void check_stalls(Trials& trials) {
  constexpr std::uint64_t block_pages = 64;
  const std::string tight = with_spare("", least_spare(trials, ""));
  const auto blocks =
      static_cast<std::uint64_t>(exported_bytes(trials, tight)) / 4096 / block_pages;
  // A page of each block in turn leaves garbage collection the least to gain.
  std::vector<TrialRequest> trace;
  for (std::uint64_t write = 0; write < 600; ++write)
    trace.push_back({.write = true, .place = write % blocks * block_pages + write / blocks});
  const TrialFigures figures = trials.replay(tight + " trace.queue_depth=64", trace);
  require_erases(figures);
  require_that(figures["stages_us.all.space_wait"] + figures["stages_us.all.buffer_wait"] > 0,
               "it has charged no wait for space to Stage::space_wait");
}

const Registration<ConformanceCheck> one_die_check{
    {"one-die", "Mixed, unaligned commands on a full die with the least spare.", check_one_die}};
const Registration<ConformanceCheck> many_dies_check{
    {"many-dies", "The same on several dies and planes, with crowded addresses.", check_many_dies}};
const Registration<ConformanceCheck> bad_blocks_check{
    {"bad-blocks", "The same with bad blocks, and programs and erases that fail.",
     check_bad_blocks}};
const Registration<ConformanceCheck> small_units_check{
    {"small-units", "Pages of several mapping units work, or are refused.", check_small_units}};
const Registration<ConformanceCheck> least_spare_check{
    {"least-spare", "Too little spare is refused, and the least that is named works.",
     check_least_spare}};
const Registration<ConformanceCheck> stalls_check{
    {"stalls", "Writes that find no space wait, and go on.", check_stalls}};

}  // namespace
}  // namespace ssdtlm
