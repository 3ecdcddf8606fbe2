#include <algorithm>
#include <charconv>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/command.hpp"
#include "tb/app/cli/shell_word.hpp"
#include "tb/app/config/saved_run.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/plugins/identity.hpp"
#include "tb/app/run/child_process.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/drive/snapshot/snapshot.hpp"
#include "tb/observe/explain/narration.hpp"
#include "tb/observe/explain/percentile_finder.hpp"
#include "tb/observe/explain/request_finder.hpp"

namespace ssdtlm {
namespace {

/// Whether all of `text` is one.
template <class Number>
bool read_number(const std::string& text, Number& number) {
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  return parsed.ec == std::errc{} && parsed.ptr == end;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (std::size_t op = 0; op < host_op_count; ++op)
    names.emplace_back(name_of(static_cast<HostOp>(op)));
  names.emplace_back("append");
  names.insert(names.end(), zone_action_names.begin(), zone_action_names.end());
  return names;
}

std::optional<double> percentile_from(const Arguments& arguments) {
  const auto text = arguments.one("percentile");
  if (!text) return std::nullopt;
  double percent = 0;
  if (read_number(*text, percent) && percent >= 0 && percent <= 100) return percent;
  throw InputError("--percentile takes a number from 0 to 100, such as 99.9, not " + quote(*text));
}

RequestChoice choice_from(const Arguments& arguments) {
  const auto given = [&](const char* option) { return arguments.has(option); };
  if (std::ranges::count_if(std::array{"request", "slowest", "percentile"}, given) != 1)
    throw InputError("explain needs one of --request ID, --slowest and --percentile P");
  RequestChoice choice;
  if (const auto text = arguments.one("request"); text && !read_number(*text, choice.id.emplace()))
    throw InputError("--request takes an id of requests.csv, not " + quote(*text));
  if (const auto name = arguments.one("op")) {
    if (choice.id) throw InputError("--op goes with --slowest or --percentile");
    const std::vector<std::string> names = op_names();
    if (std::ranges::count(names, *name) == 0)
      throw InputError("--op: " + unknown_choice(*name, names));
    choice.op = *name;
  }
  if (const auto name = arguments.one("stage")) {
    if (!given("slowest"))
      throw InputError("--stage ranks the requests, so it goes with --slowest");
    const auto* const stage = std::ranges::find(stage_names, *name);
    if (stage == stage_names.end())
      throw InputError("--stage: " +
                       unknown_choice(*name, {stage_names.begin(), stage_names.end()}));
    choice.stage = static_cast<Stage>(stage - stage_names.begin());
  }
  return choice;
}

/// The command that repeats the run.
std::string run_words(const Arguments& arguments) {
  std::filesystem::path saved = arguments.operand("DIR");
  // A bare name might be that of a preset, or look like an option.
  if (!saved.has_parent_path()) saved = "." / saved;
  std::string words = "ssdtlm run -c " + shell_word(saved.string());
  for (const char* option : {"plugin", "trace"}) {
    for (const std::string& file : arguments.all(option))
      words += fmt::format(" --{} {}", option, shell_word(file));
  }
  return words;
}

nlohmann::json field_of(const nlohmann::json& results, const std::string& pointer) {
  const nlohmann::json::json_pointer path(pointer);
  return results.contains(path) ? results[path] : nlohmann::json();
}

std::string text_of(const nlohmann::json& results, const std::string& pointer) {
  const nlohmann::json field = field_of(results, pointer);
  return field.is_string() ? field.get<std::string>() : "";
}

bool is_stream(const std::string& name) {
  std::error_code error;
  return name == "-" || name == "/dev/stdin" || name.starts_with("/dev/fd/") ||
         name.starts_with("/proc/self/fd/") || std::filesystem::is_fifo(name, error);
}

void warn(std::string_view text) { fmt::print(stderr, "ssdtlm: warning: {}\n", text); }

/// Returns whether the run is sure to go as the saved one did.
bool compare_inputs(const nlohmann::json& saved, const Simulation& simulation) {
  bool same = true;
  const auto differs = [&](const std::string& pointer, const nlohmann::json& now) {
    const bool differ = field_of(saved, pointer) != now;
    same &= !differ;
    return differ;
  };
  if (differs("/simulator/hash", simulator_hash()))
    warn("the simulator or its plugins have changed since this run");
  bool same_traces = true;
  const Load& load = simulation.workload();
  for (std::size_t flow = 0; flow < load.flows().size(); ++flow) {
    nlohmann::ordered_json trace;
    load.flows()[flow].describe_trace(trace);
    const std::string place = load.lists_flows() ? fmt::format("/flows/{}", flow) : "";
    same_traces &= !differs(place + "/trace/hash", trace["hash"]);
  }
  if (!same_traces) warn("the trace has changed since this run");
  // Job files, and the traces of later phases, have no hash in the results.
  return same && text_of(saved, "/config/fio/file").empty() &&
         field_of(saved, "/config/phases").empty() && !load.lists_flows();
}

/// Starts from the saved run's snapshot, if it had one that is still there. Returns whether the
/// drive is sure to be that of the saved run.
bool reuse_snapshot(const nlohmann::json& saved, Simulation& simulation) {
  const std::string file = text_of(saved, "/simulator/snapshot/file");
  if (file.empty()) return true;
  try {
    simulation.start_from(std::make_shared<Snapshot>(file));
    return simulation.snapshot()->checksum() == text_of(saved, "/simulator/snapshot/checksum");
  } catch (const InputError&) {  // A sweep deletes its own. Ageing anew only takes longer.
    return text_of(saved, "/simulator/snapshot/hash") == text_of(saved, "/simulator/hash");
  }
}

void compare_outcome(const nlohmann::json& saved, const Simulation& simulation, bool same_inputs) {
  const nlohmann::json again = make_results(simulation);
  if (again["latency_us"] == field_of(saved, "/latency_us")) {
    if (!same_inputs)
      fmt::print(stderr, "ssdtlm: the repeated run has the saved run's latencies\n");
  } else if (field_of(saved, "/partial") == true) {
    warn("the saved run did not finish, and the repeated one went on to other requests");
  } else {
    warn("the repeated run has other latencies than the saved one; this explains the new run");
  }
  if (const auto& fault = simulation.fault()) warn("the run ended in a fault: " + *fault);
}

std::string why_none(const RequestChoice& choice, const Simulation& simulation) {
  if (choice.id) {
    return fmt::format("--request: no request {} has completed; the run issued {}, numbered from 0",
                       *choice.id, simulation.host().issued());
  }
  const std::string kind = choice.op == "zone" ? "zone command" : choice.op.value_or("request");
  if (!choice.stage) return fmt::format("no {} has completed in this run", kind);
  return fmt::format("--stage: no {} has spent time in {}", kind, stage_names[raw(*choice.stage)]);
}

/// Only the end of a run tells which request it is, and a process can simulate only once. Returns
/// the id; "none"; or nothing, if the run failed.
std::string find_percentile(const Settings& settings, const nlohmann::json& saved,
                            const RequestChoice& choice, double percent) {
  const auto search = [&](int pipe) {
    Simulation simulation(settings);
    reuse_snapshot(saved, simulation);
    PercentileFinder finder(choice);
    simulation.listen(finder);
    simulation.run();
    if (simulation.interrupted()) return;
    const auto id = finder.request_at(percent);
    dprintf(pipe, "%s", id ? std::to_string(*id).c_str() : "none");
  };
  return run_in_child(search).text;
}

ExitStatus explain(const Arguments& arguments) {
  RequestChoice choice = choice_from(arguments);
  const std::optional<double> percent = percentile_from(arguments);
  Settings settings;
  const nlohmann::json saved = apply_saved_run(settings, arguments.operand("DIR"));
  if (saved.contains("platform"))
    throw InputError(
        "a platform sent this run's requests, so explain cannot repeat it; after `serve`, explain "
        "a run of its served-trace.csv");
  if (const auto trace = arguments.one("trace")) {
    if (percent && is_stream(*trace))
      throw InputError("--percentile runs the trace twice, so --trace cannot be a pipe");
    settings.set("trace.file", *trace);
  } else if (is_stream(text_of(saved, "/config/trace/file"))) {
    throw InputError("this run read its trace from a pipe: name it with --trace FILE");
  }

  const std::string found = percent ? find_percentile(settings, saved, choice, *percent) : "";
  Simulation simulation(settings);  // It says what is wrong with the settings, if that is why.
  if (found == "none") throw InputError(why_none(choice, simulation));
  if (percent && !read_number(found, choice.id.emplace()))
    throw std::runtime_error("the run that ranks the requests did not finish");
  const bool same_drive = reuse_snapshot(saved, simulation);
  const bool same_inputs = compare_inputs(saved, simulation) && same_drive;
  RequestFinder finder(simulation.drive().hardware(), choice, choice.id && same_inputs);
  simulation.listen(finder);
  simulation.keep_journals();
  try {
    simulation.run();
    if (simulation.interrupted()) return exit_failed;
    compare_outcome(saved, simulation, same_inputs);
  } catch (const RequestFinder::Found&) {  // NOLINT(bugprone-empty-catch): the rest is not needed.
  }

  const Story* story = finder.story();
  if (story == nullptr) throw InputError(why_none(choice, simulation));
  const Geometry& geometry = simulation.drive().geometry();
  fmt::print("{}\nTo record the waveform around it:\n  {} {}\n",
             narrate(*story, geometry, choice.stage), run_words(arguments),
             recording_options(*story, geometry));
  return exit_done;
}

const Registration<Command> explain_registration{
    {.name = "explain",
     .description = "Repeat a saved run, and tell why one request took as long as it did.",
     .operands = {"DIR"},
     .options =
         {{"request", "ID", "The request with this id of requests.csv."},
          {"slowest", "", "The request with the longest latency."},
          {"percentile", "P", "The request at this percentile of latency, such as 99.9."},
          {.name = "op",
           .value = "NAME",
           .help = "Rank only those that are a read, write, trim, flush, append, reset and so on.",
           .suggest = [](auto&&...) { return op_names(); }},
          {"stage", "NAME", "With --slowest: the one that spent longest in this stage."},
          {"trace", "FILE", "Where the run's trace is now, if it has moved."}},
     .examples = {"ssdtlm explain results/mine --slowest",
                  "ssdtlm explain results/mine --percentile 99 --op read",
                  "ssdtlm explain results/mine --slowest --stage bus_wait",
                  "ssdtlm explain results/mine --request 4711"},
     .run = explain}};

}  // namespace
}  // namespace ssdtlm
