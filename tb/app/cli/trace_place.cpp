// `ssdtlm trace place`

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/settings_options.hpp"
#include "tb/app/run/fit.hpp"
#include "tb/app/run/load.hpp"

namespace ssdtlm {
namespace {

ExitStatus place_traces(const Arguments& arguments) {
  const Settings settings = fit_drive(settings_from(arguments));
  const DriveShape drive = shape_of_drive(settings);
  const std::uint64_t capacity = shape_for_load(settings, drive).capacity;
  const Load load(settings, drive);

  auto traces = nlohmann::ordered_json::array();
  for (const Flow& flow : load.flows()) {
    for (const auto& phase : flow.phases) {
      nlohmann::ordered_json facts;
      phase->describe_trace(facts);
      if (!facts.is_null()) traces.push_back(std::move(facts));
    }
  }
  const nlohmann::ordered_json placement{{"capacity_bytes", capacity}, {"traces", traces}};
  fmt::print("{}\n", placement.dump(2));
  for (const std::string& warning : load.warnings())
    fmt::print(stderr, "ssdtlm: warning: {}\n", warning);
  return exit_done;
}

const Registration<Command> trace_place_command{
    {.name = "trace place",
     .description = "Print as JSON how a trace fits onto a drive, without simulating.",
     .options = settings_options(),
     .examples = {"ssdtlm trace place -c sata --trace hm_0.csv.gz",
                  "ssdtlm trace place --trace hm_0.csv.gz --set geometry.fit=trace"},
     .run = place_traces}};

}  // namespace
}  // namespace ssdtlm
