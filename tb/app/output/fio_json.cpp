#include "tb/app/output/fio_json.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "tb/app/run/simulation.hpp"
#include "tb/observe/results/json.hpp"
#include "tb/stimulus/fio/thread.hpp"

namespace ssdtlm {
namespace {

constexpr Time fio_sample_time = std::chrono::milliseconds(500);

/// One entry of `jobs`.
struct ReportedJob {
  std::string name;
  const FioThread* thread = nullptr;  ///< The first, if it is of a job file.
  RequestStatistics requests;
  Time runtime{};  ///< The longest of its threads.
  Time summed_runtime{};
  int error = 0;
  std::optional<std::uint64_t> zone_resets;
  std::vector<FioJson::OfOnePhase> sampled;
};

std::int64_t whole(double number) { return std::llround(number); }

Json options_json(const std::vector<FioLine>& lines) {
  Json options = Json::object();
  for (const FioLine& line : lines) options[line.option] = line.value;
  return options;
}

Json fio_latency_json(const LatencyDistribution& latency, const std::vector<double>& percentiles) {
  if (latency.count() == 0)
    return {{"min", 0}, {"max", 0}, {"mean", 0.0}, {"stddev", 0.0}, {"N", 0}};
  Json json{{"min", whole(1e3 * latency.min())},
            {"max", whole(1e3 * latency.max())},
            {"mean", 1e3 * latency.mean()},
            {"stddev", 1e3 * latency.stddev()},
            {"N", latency.count()}};
  for (const double percent : percentiles) {
    const auto per_million =
        static_cast<std::uint64_t>(std::max<std::int64_t>(whole(1e4 * percent), 1));
    json["percentile"][fmt::format("{:f}", percent)] = whole(1e3 * latency.percentile(per_million));
  }
  return json;
}

/// As in fio, the samples of a group's threads add up. A run too short for one gives its `mean`.
void add_samples(const std::vector<const FioJson::Samples*>& all, double scale, double mean,
                 const std::string& name, Json& json) {
  FioJson::Samples total;
  double deviation = 0;
  for (const FioJson::Samples* one : all) {
    if (one->sum == 0) continue;
    const double own_mean = one->sum / one->count;
    total = {0, total.count + one->count, total.sum + own_mean,
             0, total.least + one->least, total.most + one->most};
    deviation += std::sqrt(std::max(0.0, one->squares / one->count - own_mean * own_mean));
  }
  scale /= to_seconds(fio_sample_time);
  const auto rate = [&](double amount) { return total.count == 0 ? mean : amount * scale; };
  json[name + "_min"] = whole(rate(total.least));
  json[name + "_max"] = whole(rate(total.most));
  json[name + "_mean"] = rate(total.sum);
  json[name == "bw" ? "bw_dev" : "iops_stddev"] = deviation * scale;
  json[name + "_samples"] = whole(total.count);
}

Json direction_json(const ReportedJob& job, const std::vector<HostOp>& ops,
                    const std::vector<double>& percentiles) {
  LatencyDistribution latency;
  std::uint64_t bytes = 0;
  std::vector<const FioJson::Samples*> sampled_requests;
  std::vector<const FioJson::Samples*> sampled_bytes;
  for (const HostOp op : ops) {
    latency.merge(job.requests.of(op).latency);
    bytes += job.requests.of(op).bytes;
    for (const FioJson::OfOnePhase& phase : job.sampled) {
      sampled_requests.push_back(&phase.requests[raw(op)]);
      sampled_bytes.push_back(&phase.bytes[raw(op)]);
    }
  }
  const double seconds = bytes == 0 ? 0 : to_seconds(job.runtime);
  const double bandwidth = seconds == 0 ? 0 : static_cast<double>(bytes) / seconds;
  const double iops = seconds == 0 ? 0 : static_cast<double>(latency.count()) / seconds;
  // The host takes no time, so all of a latency is completion latency.
  Json json{{"io_bytes", bytes},
            {"io_kbytes", bytes / 1024},
            {"bw_bytes", whole(bandwidth)},
            {"bw", whole(bandwidth / 1024)},
            {"iops", iops},
            {"runtime", whole(std::ceil(1e3 * seconds))},
            {"total_ios", latency.count()},
            {"short_ios", 0},
            {"drop_ios", 0},
            {"slat_ns", fio_latency_json({}, {})},
            {"clat_ns", fio_latency_json(latency, percentiles)},
            {"lat_ns", fio_latency_json(latency, percentiles)}};
  add_samples(sampled_bytes, 1.0 / 1024, bandwidth / 1024, "bw", json);
  add_samples(sampled_requests, 1, iops, "iops", json);
  return json;
}

/// The percentage of the transfers in each of fio's classes of latency.
void add_latency_classes(const RequestStatistics& requests, Json& json) {
  LatencyDistribution latency;
  for (const HostOp op : fio_directions) latency.merge(requests.of(op).latency);
  const std::vector<std::uint64_t>& buckets = latency.buckets();
  std::size_t bucket = 0;
  const auto percent_below = [&](double us) {
    double count = 0;
    for (; bucket < buckets.size() && LatencyDistribution::lower_edge(bucket + 1) <= us; ++bucket)
      count += static_cast<double>(buckets[bucket]);
    return 100 * count / std::max(1.0, static_cast<double>(latency.count()));
  };
  for (const auto& [name, us] :
       {std::pair{"latency_ns", 1e-3}, {"latency_us", 1.0}, {"latency_ms", 1e3}}) {
    for (const int edge : {2, 4, 10, 20, 50, 100, 250, 500, 750, 1000})
      json[name][std::to_string(edge)] = percent_below(edge * us);
  }
  json["latency_ms"]["2000"] = percent_below(2e6);
  json["latency_ms"][">=2000"] = percent_below(HUGE_VAL);
}

Json job_json(const ReportedJob& reported) {
  static const FioJob usual;
  const FioJob& job = reported.thread != nullptr ? *reported.thread->plan().job : usual;
  Json json{{"jobname", reported.name},
            {"groupid", reported.thread != nullptr ? reported.thread->plan().group : 0},
            {"error", reported.error},
            {"elapsed", whole(std::ceil(to_seconds(reported.runtime)))},
            {"job options", options_json(job.own_lines)}};
  const std::string& unified = job.unified_rw_reporting;
  for (const HostOp op : fio_directions) {
    if (unified != "mixed" && unified != "1")
      json[std::string(name_of(op))] = direction_json(reported, {op}, job.percentile_list);
  }
  if (unified != "none" && unified != "0")
    json["mixed"] = direction_json(reported, {fio_directions.begin(), fio_directions.end()},
                                   job.percentile_list);
  const LatencyDistribution& flushes = reported.requests.of(HostOp::flush).latency;
  json["sync"] = {{"total_ios", flushes.count()},
                  {"lat_ns", fio_latency_json(flushes, job.percentile_list)}};
  json["job_runtime"] = whole(1e3 * to_seconds(reported.summed_runtime));
  json.update({{"usr_cpu", 0.0}, {"sys_cpu", 0.0}, {"ctx", 0}});
  add_latency_classes(reported.requests, json);
  if (reported.thread == nullptr) return json;
  if (reported.zone_resets) json["zone_resets"] = *reported.zone_resets;
  json["latency_depth"] = reported.thread->outcome().depth;
  if (!job.steadystate.figure.empty())
    json["steadystate"]["attained"] = reported.thread->outcome().steady ? 1 : 0;
  return json;
}

/// With `zonemode=zbd` the drive gets a reset for a trim, or nothing if the zone is empty.
void add_zone_figures(const FioThread& thread, const RequestStatistics& requests,
                      ReportedJob& job) {
  const FioJob& options = *thread.plan().job;
  if (!options.is_zbd() || !(options.does[HostOp::write] || options.does[HostOp::trim])) return;
  job.zone_resets = job.zone_resets.value_or(0) + thread.outcome().zone_resets;
  if (!options.does[HostOp::trim]) return;
  const LatencyDistribution& resets = requests.by_action[raw(ZoneAction::reset)];
  RequestStatistics::OfOneOp& trims = job.requests.by_op[raw(HostOp::trim)];
  trims.latency.merge(resets);
  for (std::uint64_t i = 0; i < thread.outcome().unsent_trims; ++i) trims.latency.add({});
  trims.bytes += (resets.count() + thread.outcome().unsent_trims) * options.zonesize;
  FioJson::OfOnePhase& sampled = job.sampled.back();
  const FioJson::Samples& each = sampled.requests[raw(HostOp::trim)] =
      sampled.requests[raw(HostOp::zone)];
  const auto size = static_cast<double>(options.zonesize);
  sampled.bytes[raw(HostOp::trim)] = {0,
                                      each.count,
                                      each.sum * size,
                                      each.squares * size * size,
                                      each.least * size,
                                      each.most * size};
}

std::string name_of_phase(const Load& load, std::size_t flow, std::size_t phase) {
  const Flow& own = load.flows()[flow];
  if (own.fio != nullptr) return own.fio->plan().job->name;
  const auto named = std::ranges::find_if(load.named_phases(), [&](const NamedPhase& each) {
    return each.first_flow == flow && each.phase == phase;
  });
  if (named == load.named_phases().end()) return load.lists_flows() ? own.name : "workload";
  return load.lists_flows() ? own.name + ": " + named->name : named->name;
}

}  // namespace

void FioJson::Samples::end_sample() {
  least = count == 0 ? open : std::min(least, open);
  most = std::max(most, open);
  ++count;
  sum += open;
  squares += open * open;
  open = 0;
}

void FioJson::completed(const Completion& completion) {
  const HostRequest& command = completion.command;
  if (!command.measured) return;
  const OfOnePhase fresh{command.era, completion.arrival + fio_sample_time};
  OfOnePhase& phase = phases_.try_emplace({command.queue, command.phase}, fresh).first->second;
  if (command.era > phase.era) phase = fresh;
  for (; completion.arrival + completion.latency > phase.sample_end;
       phase.sample_end += fio_sample_time) {
    for (Samples& samples : phase.requests) samples.end_sample();
    for (Samples& samples : phase.bytes) samples.end_sample();
  }
  ++phase.requests[raw(command.op)].open;
  phase.bytes[raw(command.op)].open += static_cast<double>(bytes_served(command));
}

Json FioJson::describe(const Simulation& simulation) const {
  const Load& load = simulation.workload();
  const auto& statistics = simulation.flow_statistics().flows;
  std::vector<ReportedJob> jobs;
  for (std::size_t flow = 0; flow < load.flows().size(); ++flow) {
    const FioThread* thread = load.flows()[flow].fio;
    if (thread != nullptr && !thread->plan().job->stats) continue;
    for (std::size_t phase = 0; phase < load.flows()[flow].phases.size(); ++phase) {
      const bool joins = thread != nullptr && thread->plan().job->group_reporting &&
                         !jobs.empty() && jobs.back().thread->plan().group == thread->plan().group;
      if (!joins) jobs.push_back({name_of_phase(load, flow, phase), thread});
      ReportedJob& job = jobs.back();
      const RequestStatistics& requests =
          statistics.empty() ? simulation.requests() : statistics[flow].phases[phase].requests;
      job.requests.merge(requests);
      const Time end =
          std::max(requests.last_completion, thread != nullptr ? thread->outcome().end : Time{});
      const Time runtime = end - std::min(requests.first_arrival, end);
      job.runtime = std::max(job.runtime, runtime);
      job.summed_runtime += std::min(runtime, Time::max() - job.summed_runtime);
      if (thread != nullptr && job.error == 0) job.error = thread->outcome().error;
      job.sampled.push_back(phases_.contains({flow, phase}) ? phases_.at({flow, phase})
                                                            : OfOnePhase{});
      if (thread != nullptr) add_zone_figures(*thread, requests, job);
    }
  }
  Json json{{"fio version", "ssdtlm-" SSDTLM_VERSION},
            {"global options", options_json(load.fio_globals())},
            {"jobs", Json::array()}};
  for (const ReportedJob& job : jobs) json["jobs"].push_back(job_json(job));
  return json;
}

}  // namespace ssdtlm
