#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/text.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/app/cli/run_options.hpp"
#include "tb/app/cli/settings_options.hpp"
#include "tb/app/output/fio_json.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/output/run_outputs.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/drive/snapshot/snapshot.hpp"

namespace ssdtlm {
namespace {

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
  print_warnings(results, file_warnings);
  if (const auto& fault = simulation.fault()) throw Fault(*fault);
  return simulation.interrupted() ? exit_failed : exit_done;
}

std::vector<Option> run_options() {
  std::vector<Option> options = simulation_options();
  options.push_back({"output-format", "normal|json",
                     "Print the summary, or each job's figures in the JSON of fio."});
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
