#include "tb/app/cli/run_options.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/settings_options.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/drive/snapshot/snapshot.hpp"

namespace ssdtlm {

std::vector<Option> simulation_options() {
  std::vector<Option> options = settings_options();
  options.insert(
      options.end(),
      {{"snapshot", "FILE", "Start from the drive that 'ssdtlm snapshot save' has aged."},
       {"out", "DIR", "Write DIR/results.json."},
       {"requests-csv", "", "Also write DIR/requests.csv: each request with its latency stages."},
       {"vcd", "FILE", "Record a waveform, with a save file for GTKWave beside it."},
       {"fst", "FILE", "The same in GTKWave's own format, which is far smaller."},
       {"perfetto", "FILE", "Record each request's way, as JSON for Perfetto."},
       {"window", "FROM..TO", "Record only this stretch of simulated time, such as 1ms..2.5ms."},
       {"channels", "LIST", "Record only these channels and their dies, such as 0,2-3."},
       {"pins", "", "Add each channel's pins to the waveform: CE#, CLE, ALE, WE#, DQ and R/B#."}});
  return options;
}

void start_from(std::shared_ptr<Snapshot> snapshot, Simulation& simulation) {
  simulation.start_from(std::move(snapshot));
  if (simulation.snapshot()->identity().simulator == simulator_hash()) return;
  fmt::print(stderr,
             "ssdtlm: warning: another build of the simulator or its plugins has made this "
             "snapshot, and this one might age the drive differently\n");
}

Outputs outputs_from(const Arguments& arguments) {
  return {.out = arguments.one("out"),
          .requests_csv = arguments.has("requests-csv"),
          .vcd = arguments.one("vcd"),
          .fst = arguments.one("fst"),
          .perfetto = arguments.one("perfetto"),
          .window = arguments.one("window"),
          .channels = arguments.one("channels"),
          .pins = arguments.has("pins")};
}

void print_warnings(const nlohmann::ordered_json& results,
                    const std::vector<std::string>& of_files) {
  std::fflush(stdout);
  for (const auto& warning : results["warnings"])
    fmt::print(stderr, "ssdtlm: warning: {}\n", warning.get<std::string>());
  for (const std::string& warning : of_files) fmt::print(stderr, "ssdtlm: warning: {}\n", warning);
}

}  // namespace ssdtlm
