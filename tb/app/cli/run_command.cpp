#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/text.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/app/cli/settings_options.hpp"
#include "tb/app/output/fio_json.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/output/run_outputs.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/drive/snapshot/snapshot.hpp"

namespace ssdtlm {
namespace {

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

bool prints_json(const Arguments& arguments) {
  const std::string format = arguments.one("output-format").value_or("normal");
  if (format != "normal" && format != "json")
    throw InputError("--output-format: " + unknown_choice(format, {"normal", "json"}));
  return format == "json";
}

ExitStatus run_simulation(const Arguments& arguments) {
  std::optional<FioJson> as_fio;
  if (prints_json(arguments)) as_fio.emplace();
  RunOutputs outputs(outputs_from(arguments));

  const Settings given = settings_from(arguments);
  const auto file = arguments.one("snapshot");
  const auto snapshot = file ? std::make_shared<Snapshot>(*file) : nullptr;
  Simulation simulation(snapshot ? snapshot->complete(given) : given);
  if (snapshot) start_from(snapshot, simulation);
  for (CompletionListener* listener :
       outputs.attach(simulation.drive().hardware(), simulation.workload().requests())) {
    simulation.listen(*listener);
  }
  if (as_fio) simulation.listen(*as_fio);
  simulation.run();
  if (simulation.interrupted() && !simulation.timed()) {
    fmt::print(stderr, "ssdtlm: interrupted while preconditioning, and nothing is written\n");
    return exit_failed;
  }
  const nlohmann::ordered_json results = make_results(simulation);
  const std::vector<std::string> file_warnings = outputs.publish(results, simulation.elapsed());

  constexpr auto mend_bytes = nlohmann::json::error_handler_t::replace;
  fmt::print("{}", as_fio ? as_fio->describe(simulation).dump(2, ' ', false, mend_bytes) + "\n"
                          : summarize(results));
  std::fflush(stdout);
  for (const auto& warning : results["warnings"])
    fmt::print(stderr, "ssdtlm: warning: {}\n", warning.get<std::string>());
  for (const std::string& warning : file_warnings)
    fmt::print(stderr, "ssdtlm: warning: {}\n", warning);
  if (const auto& fault = simulation.fault()) throw Fault(*fault);
  return simulation.interrupted() ? exit_failed : exit_done;
}

std::vector<Option> run_options() {
  std::vector<Option> options = settings_options();
  options.insert(
      options.end(),
      {{"snapshot", "FILE", "Start from the drive that 'ssdtlm snapshot save' has aged."},
       {"out", "DIR", "Write DIR/results.json."},
       {"output-format", "normal|json",
        "Print the summary, or each job's figures in the JSON of fio."},
       {"requests-csv", "", "Also write DIR/requests.csv: each request with its latency stages."},
       {"vcd", "FILE", "Record a waveform, with a save file for GTKWave beside it."},
       {"fst", "FILE", "The same in GTKWave's own format, which is far smaller."},
       {"perfetto", "FILE", "Record each request's way, as JSON for Perfetto."},
       {"window", "FROM..TO", "Record only this stretch of simulated time, such as 1ms..2.5ms."},
       {"channels", "LIST", "Record only these channels and their dies, such as 0,2-3."},
       {"pins", "", "Add each channel's pins to the waveform: CE#, CLE, ALE, WE#, DQ and R/B#."}});
  return options;
}

const Registration<Command> run_registration{
    {.name = "run",
     .description = "Simulate one drive under a trace or a synthetic load.",
     .options = run_options(),
     .examples = {"ssdtlm run --trace my-trace.csv --out results/mine",
                  "ssdtlm run --set geometry.channels=4 --set workload.pattern=randwrite",
                  "ssdtlm run -c tiny --set precondition.mode=steady --set workload.pattern=randrw "
                  "--fst bus.fst --window 0..20ms"},
     .run = run_simulation}};

}  // namespace
}  // namespace ssdtlm
