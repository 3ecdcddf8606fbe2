#include "tb/app/output/results.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "hw/host/queue_arbiter.hpp"
#include "tb/app/config/saved_run.hpp"
#include "tb/app/config/settings_json.hpp"
#include "tb/app/output/bottleneck.hpp"
#include "tb/app/output/measurement.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/observe/results/json.hpp"
#include "tb/observe/results/latency_results.hpp"
#include "tb/stimulus/fio/thread.hpp"

namespace ssdtlm {
namespace {

Json drive_json(const DriveModel& drive) {
  const Geometry& geometry = drive.geometry();
  const std::uint32_t shrink = shrink_factor(drive.settings());
  return {{"capacity_bytes", drive.namespaces().writable_sectors() * sector_size * shrink},
          {"raw_bytes", geometry.pages() * geometry.page_size * shrink},
          {"shrink", shrink},
          {"dies", geometry.dies},
          {"page_bytes", geometry.page_size},
          {"mapping_unit_bytes", geometry.slot_size}};
}

/// "zone_is_full"
std::string key_of(CommandStatus status) {
  std::string key(name_of(status));
  for (char& letter : key) letter = letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
  return key;
}

Json counts_json(const RequestStatistics& requests, std::uint64_t issued) {
  const auto count = [&](HostOp op) { return requests.of(op).latency.count(); };
  Json by_action = Json::object();
  for (std::size_t action = 0; action < zone_action_names.size(); ++action) {
    if (const std::uint64_t times = requests.by_action[action].count(); times != 0)
      by_action[std::string(zone_action_names[action])] = times;
  }
  Json by_status = Json::object();
  std::uint64_t refused = 0;
  for (const auto& [status, times] : requests.refused) {
    by_status[key_of(status)] = times;
    refused += times;
  }
  return {{"issued", issued},
          {"completed", requests.all().count()},
          {"reads", count(HostOp::read)},
          {"writes", count(HostOp::write)},
          {"trims", count(HostOp::trim)},
          {"flushes", count(HostOp::flush)},
          {"appends", requests.appends},
          {"zone_commands", count(HostOp::zone)},
          {"zone_actions", by_action},
          {"refused", refused},
          {"refused_by_status", by_status},
          {"unmapped_reads", requests.unmapped_reads},
          {"read_errors", requests.read_errors},
          {"bytes_read", requests.of(HostOp::read).bytes},
          {"bytes_written", requests.of(HostOp::write).bytes}};
}

Json throughput_json(const RequestStatistics& requests, bool open_loop) {
  const auto count = static_cast<double>(requests.all().count());
  const auto seconds_until = [&](Time end) {
    return count == 0 ? 0 : to_seconds(end - requests.first_arrival);
  };
  const auto bytes =
      static_cast<double>(requests.of(HostOp::read).bytes + requests.of(HostOp::write).bytes);
  return {{"time_us",
           count == 0 ? Json() : Json(to_us(requests.last_completion - requests.first_arrival))},
          {"iops", quotient(count, seconds_until(requests.last_completion))},
          {"mb_per_s", quotient(bytes / 1e6, seconds_until(requests.last_completion))},
          {"offered_iops",
           open_loop ? quotient(count - 1, seconds_until(requests.last_arrival)) : Json()}};
}

/// The figures of some phases of some flows together.
void add_figures_of(const Simulation& simulation, const NamedPhase& first, std::size_t phases,
                    Json& entry) {
  RequestStatistics requests;
  std::uint64_t issued = 0;
  bool open_loop = true;
  for (std::size_t flow = first.first_flow; flow < first.first_flow + first.flows; ++flow) {
    for (std::size_t phase = first.phase; phase < first.phase + phases; ++phase) {
      requests.merge(simulation.flow_statistics().flows[flow].phases[phase].requests);
      issued += simulation.issued(flow, phase);
      if (const FioThread* thread = simulation.workload().flows()[flow].fio)
        requests.last_completion = std::max(requests.last_completion, thread->outcome().end);
      open_loop &= simulation.workload().flows()[flow].phases[phase]->queue_depth() == 0;
    }
  }
  entry["requests"] = counts_json(requests, issued);
  entry["throughput"] = throughput_json(requests, open_loop);
  add_latency(requests, entry);
}

Json flows_json(const Simulation& simulation) {
  const auto& flows = simulation.flow_statistics().flows;
  double contended = 0;
  for (const auto& flow : flows) contended += static_cast<double>(flow.contended);
  Json list = Json::array();
  for (std::size_t number = 0; simulation.workload().lists_flows() && number < flows.size();
       ++number) {
    const Flow& flow = simulation.workload().flows()[number];
    list.push_back({{"name", flow.name},
                    {"weight", flow.weight == urgent_weight ? Json("urgent") : Json(flow.weight)},
                    {"namespace", flow.name_space},
                    {"share", quotient(static_cast<double>(flows[number].contended), contended)},
                    {"trace", nullptr}});
    add_figures_of(simulation, {.first_flow = number}, flow.phases.size(), list.back());
    flow.describe_trace(list.back()["trace"]);
  }
  return list;
}

Json phases_json(const Simulation& simulation) {
  const Load& load = simulation.workload();
  Json list = Json::array();
  for (const NamedPhase& phase : load.named_phases()) {
    const Flow& flow = load.flows()[phase.first_flow];
    list.push_back(
        {{"name", phase.name},
         {"flow", load.lists_flows() && flow.fio == nullptr ? Json(flow.name) : Json()}});
    add_figures_of(simulation, phase, 1, list.back());
  }
  return list;
}

/// How equal the flows' shares are for each unit of weight. An urgent flow has no fair share.
Json fairness_json(const Json& flows) {
  std::vector<double> served;
  double sum = 0;
  double squares = 0;
  for (const Json& flow : flows) {
    if (!flow["weight"].is_number() || flow["share"].is_null()) continue;
    served.push_back(flow["share"].get<double>() / flow["weight"].get<double>());
    sum += served.back();
    squares += served.back() * served.back();
  }
  if (served.size() < 2 || sum == 0) return nullptr;
  return {{"jain_index", sum * sum / (static_cast<double>(served.size()) * squares)},
          {"min_over_max", std::ranges::min(served) / std::ranges::max(served)}};
}

void add_amplification(const Measurement& run, Json& results) {
  // What a warm-up leaves in the buffer is programmed in the measured time.
  const auto written = static_cast<double>(run.requests.of(HostOp::write).bytes +
                                           run.drive.statistics().count("buffer.carried_bytes"));
  const auto programmed = [&](const std::string& cause) {
    return static_cast<double>(run.drive.statistics().count("flash.programs." + cause)) *
           run.drive.geometry().page_size;
  };
  results["write_amplification"] = quotient(programmed("total"), written);
  Json& parts = results["write_amplification_parts"];
  // What was overwritten or trimmed in a buffer never reached the flash.
  const auto absorbed = static_cast<double>(run.drive.statistics().count("buffer.absorbed_bytes"));
  const double kept = std::clamp(written - absorbed, 0.0, programmed("host"));
  parts["host"] = quotient(kept, written);
  double padding = programmed("host") - kept;
  if (run.settings.holds("host_log.enabled", "true")) {
    const Statistics& figures = run.drive.statistics();
    const double added = std::min<double>(padding, figures.count("host_log.bytes_written") -
                                                       figures.count("host_log.bytes_accepted"));
    parts["host_log"] = quotient(added, written);
    padding -= added;
  }
  parts["padding"] = quotient(padding, written);
  if (run.drive.namespaces().zones().count() != 0) {
    const auto filling = static_cast<double>(run.drive.statistics().count("zones.padding_pages") *
                                             run.drive.geometry().page_size);
    parts["padding"] = quotient(padding - std::min(padding, filling), written);
    parts["zone_padding"] = quotient(std::min(padding, filling), written);
  }
  for (const Cause cause : {Cause::gc, Cause::merge, Cause::map, Cause::wear, Cause::bad_block,
                            Cause::recovery, Cause::parity, Cause::fold, Cause::refresh}) {
    const std::string name(cause_names[raw(cause)]);
    parts[name] = quotient(programmed(name), written);
  }
}

Json steady_state_json(const Simulation& simulation) {
  // A trace is as it is, and a new drive that reclaims nothing has no steady state in sight.
  const bool matters = simulation.workload().stationary() &&
                       (starts_steady(simulation.settings()) ||
                        simulation.drive().statistics().count("flash.erases.total") != 0);
  const bool moving_on = simulation.settings().holds("precondition.mode", "steady") &&
                         simulation.workload().writes_unevenly() &&
                         simulation.settling().all_bytes_written() <
                             conventional_bytes(simulation.settings(), simulation.drive());
  return {
      {"settled", matters ? Json(!moving_on && simulation.settling().settled()) : Json()},
      {"open_ended", simulation.open_ended()},
      {"ci95", simulation.workload().stationary() ? simulation.settling().confidence() : Json()}};
}

/// The capacities, and the durations of the run, that the drive would have at its full size.
void enlarge(Json& results) {
  const auto factor = results["drive"]["shrink"].get<std::uint64_t>();
  const std::function<void(Json&)> multiply = [&](Json& value) {
    if (value.is_number_unsigned()) value = value.get<std::uint64_t>() * factor;
    if (value.is_number_float()) value = value.get<double>() * static_cast<double>(factor);
    if (value.is_structured()) std::for_each(value.begin(), value.end(), multiply);
  };
  for (const char* path :
       {"/simulated_time_us", "/warmup/time_us", "/throughput/time_us", "/series/interval_us",
        "/series/time_us", "/wear/lifetime", "/slc/fixed_bytes", "/slc/borrowed_bytes",
        "/map/ram_bytes", "/fdp/unit_bytes"}) {
    if (const Json::json_pointer field(path); results.contains(field)) multiply(results[field]);
  }
  for (const char* list : {"flows", "phases"}) {
    for (Json& entry : results[list]) multiply(entry["throughput"]["time_us"]);
  }
  if (!results.contains("fdp")) return;
  for (Json& handle : results["fdp"]["handles"]) {
    for (Json& group : handle["groups"]) multiply(group["available_bytes"]);
  }
}

void add_drive_figures(const Measurement& run, Json& results) {
  for (const Statistics::Figure& figure : run.drive.statistics().figures()) {
    std::string path = "/" + figure.name;
    std::ranges::replace(path, '.', '/');
    Json& field = results[Json::json_pointer(path)];
    const Statistics::Value value = figure.read(run.time);
    if (const auto* count = std::get_if<std::uint64_t>(&value)) field = *count;
    if (const auto* number = std::get_if<double>(&value)) field = *number;
  }
}

}  // namespace

Json measured_results(const Measurement& run) {
  const bool open_loop = run.load != nullptr && run.load->queue_depth() == 0;
  Json results = {
      {"format_version", results_format_version},
      {"partial", run.interrupted},
      {"warnings", Json::array()},
      {"workload", Json::array()},
      {"trace", nullptr},
      {"drive", drive_json(run.drive)},
      {"simulated_time_us", to_us(run.time)},
      {"warmup", {{"requests", 0}, {"time_us", 0.0}}},
      {"requests", counts_json(run.requests, run.issued)},
      {"bottleneck", nullptr},
      {"latency_us", nullptr},
      {"stages_us", nullptr},
      {"waited_for_us", nullptr},
      {"root_causes_us", nullptr},
      {"throughput", throughput_json(run.requests, open_loop)},
      {"steady_state", {{"settled", nullptr}, {"open_ended", false}, {"ci95", nullptr}}},
      {"phases", Json::array()},
      {"flows", Json::array()},
      {"fairness", nullptr},
      {"check",
       {{"sectors_checked", nullptr},
        {"sectors_lost", nullptr},
        {"mismatches", nullptr},
        {"violations", nullptr},
        {"fault", nullptr}}}};
  add_latency(run.requests, results);
  add_amplification(run, results);
  add_drive_figures(run, results);
  rank_worst_waits(results);
  results["bottleneck"] = find_bottleneck(run, results);
  add_latency_curves(run.requests, results);
  results["series"] = run.series.to_json();
  results["config"] = to_json(run.settings);
  return results;
}

Json check_results(const Simulation& simulation) {
  const Scoreboard* scoreboard = simulation.host().scoreboard();
  const std::uint64_t mismatches = scoreboard != nullptr ? scoreboard->mismatches() : 0;
  return {{"sectors_checked", scoreboard != nullptr ? scoreboard->sectors_checked() : 0},
          {"sectors_lost", scoreboard != nullptr ? scoreboard->sectors_lost() : 0},
          {"mismatches", mismatches},
          {"violations", simulation.fault() && mismatches == 0 ? 1 : 0},
          {"fault", simulation.fault() ? Json(*simulation.fault()) : Json()}};
}

Json make_results(const Simulation& simulation) {
  const Measurement run{.settings = simulation.settings(),
                        .drive = simulation.drive(),
                        .requests = simulation.requests(),
                        .series = simulation.series(),
                        .issued = simulation.issued(),
                        .time = simulation.measured_time(),
                        .load = &simulation.workload(),
                        .interrupted = simulation.interrupted()};
  Json results = measured_results(run);
  if (simulation.fault()) results["partial"] = true;
  results["workload"] = simulation.workload().description();
  simulation.workload().describe_trace(results["trace"]);
  results["warmup"] = {{"requests", simulation.warm_up_requests()},
                       {"time_us", to_us(simulation.elapsed() - simulation.measured_time())}};
  results["steady_state"] = steady_state_json(simulation);
  results["phases"] = phases_json(simulation);
  results["flows"] = flows_json(simulation);
  results["fairness"] = fairness_json(results["flows"]);
  results["check"].update(check_results(simulation));
  results["warnings"] = find_warnings(run, results);
  enlarge(results);
  results["simulator"] = describe_simulator(simulation.kernel_activations(), simulation.snapshot());
  return results;
}

}  // namespace ssdtlm
