// A comparison at equal RAM is fair only if each scheme keeps to `ftl.ram`.

#include <utility>

#include <fmt/format.h>

#include "hw/base/random.hpp"
#include "tb/app/conformance/trials.hpp"

namespace ssdtlm {
namespace {

std::string with_ram(const std::string& drive, std::uint64_t bytes) {
  return fmt::format("{} ftl.ram={}B", drive, bytes);
}

/// The budget that the refusal of a single byte names.
std::uint64_t least_ram(Trials& trials, const std::string& drive) {
  const auto refusal = trials.refusal(with_ram(drive, 1));
  if (!refusal) return 1;
  constexpr std::string_view needs = "the scheme needs ";
  const std::size_t found = refusal->find(needs);
  require_that(refusal->starts_with("ftl.ram") && found != std::string::npos,
               "it refuses the drive, and not for the RAM that it has declared: " + *refusal);
  const std::size_t first = found + needs.size();
  return parse_quantity(refusal->substr(first, refusal->find(',', first) - first), Dimension::size);
}

/// Every run is held to its budget. These have one: the least, and one with room for a cache.
void check_ram_budget(Trials& trials) {
  const std::string drive = "geometry.blocks_per_plane=96 geometry.pages_per_block=16";
  const std::uint64_t least = least_ram(trials, drive);
  for (const std::uint64_t budget : {least, least + 2048}) {
    trials.simulate(with_ram(drive, budget) +
                    " workload.pattern=randrw workload.requests=2000 workload.queue_depth=8");
  }
}

void add_in_random_order(std::vector<TrialRequest>& trace, bool write, std::uint64_t pages) {
  Random random(1, write ? "writes" : "reads");
  const std::size_t first = trace.size();
  for (std::uint64_t page = 0; page < pages; ++page) {
    trace.push_back({write, page});
    std::swap(trace.back(), trace[first + random.below(page + 1)]);
  }
}

/// This one does not believe what the scheme declares. The pages of a block are programmed in
/// order, so pages written in random order and never copied lie in random order, and to read one at
/// the first attempt takes a memory of it. Even with its block chosen by its address that is
/// log2(n!) / n bits, which is 4 for the n = 41 pages of the mean block here. The check asks for 3,
/// and excuses a quarter of the pages as lucky guesses.
void check_hidden_map(Trials& trials) {
  constexpr std::uint64_t pages = 8192;
  const auto bytes_to_find = [](double found) { return (found - 0.25 * pages) * 3 / 8; };
  const std::string drive = "geometry.blocks_per_plane=200 precondition.mode=none";
  const std::uint64_t budget = least_ram(trials, drive);
  const auto affordable = [&](double found) {
    return bytes_to_find(found) <= static_cast<double>(budget);
  };
  if (affordable(pages)) return;

  const std::string run = with_ram(drive, budget) + " trace.queue_depth=1";
  std::vector<TrialRequest> trace;
  add_in_random_order(trace, true, pages);
  const TrialFigures writes = trials.replay(run, trace);
  const double copies = writes["flash.programs.total"] - writes["flash.programs.map"] - pages;
  if (affordable(pages - copies)) return;

  add_in_random_order(trace, false, pages);
  const TrialFigures reads = trials.replay(fmt::format("{} warmup.requests={}", run, pages), trace);
  const double found = pages - copies - (reads["flash.reads.total"] - pages);
  require_that(affordable(found),
               fmt::format("it exceeds its RAM budget: it finds {} of {} scattered pages without "
                           "asking the flash, which takes {:.0f} bytes or more, with ftl.ram={}B; "
                           "keep its tables in MeteredTable, or declare them with claim_ram",
                           found, pages, bytes_to_find(found), budget));
}

const Registration<ConformanceCheck> ram_budget_check{
    {"ram-budget", "It works in the least RAM that it names, and its tables stay within ftl.ram.",
     check_ram_budget}};
const Registration<ConformanceCheck> hidden_map_check{
    {"hidden-map", "It knows no more of where pages are than that RAM can hold.",
     check_hidden_map}};

}  // namespace
}  // namespace ssdtlm
