#include "tb/app/output/bottleneck.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "hw/base/latency/root_causes.hpp"
#include "hw/base/util/text.hpp"
#include "hw/channel/worst_waits.hpp"
#include "tb/app/output/measurement.hpp"
#include "tb/observe/results/json.hpp"

namespace ssdtlm {
namespace {

/// Below this, more load would still buy throughput at little cost in latency.
constexpr double near_saturation = 0.85;

struct Resource {
  std::string figure;
  double utilization = -1;
  std::string kind;
  std::string name;
};

/// Any part, a plugin's too, takes part by a figure whose name ends in "utilization".
/// A die that reads with one of its independent planes has room, so its planes stand for it.
Resource busiest_resource(const Measurement& run, const Json& results) {
  const bool by_planes = results["dies"][0].contains("plane_utilization");
  Resource busiest;
  for (const Statistics::Figure& figure : run.drive.statistics().figures()) {
    if (!figure.name.ends_with("utilization")) continue;
    if (by_planes && figure.name.starts_with("dies.") && figure.name.ends_with(".utilization"))
      continue;
    const Statistics::Value value = figure.read(run.time);
    const double* share = std::get_if<double>(&value);
    if (share != nullptr && *share > busiest.utilization) busiest = {figure.name, *share};
  }
  return busiest;
}

void name_resource(Resource& resource, const Json& results) {
  const std::vector<std::string_view> path = split(resource.figure, '.');
  resource.kind = path[0];
  if (path[0] == "dies") {
    const Json& die = results["dies"][std::stoul(std::string(path[1]))];
    resource.name = DiePosition{die["channel"], die["chip"], die["die"]}.name();
  } else if (path[0] == "channels" && path[2] == "utilization") {
    resource.kind = "bus";
    resource.name = fmt::format("the bus of channel {}", path[1]);
  } else if (path[0] == "channels") {
    resource.kind = "ecc";
    resource.name =
        fmt::format("the ECC {} of channel {}", path[2].substr(0, path[2].find('_')), path[1]);
  } else if (path[0] == "dram" || path[0] == "sram") {
    resource.kind = "memory";
    resource.name = path[0] == "dram" ? "the DRAM" : "the SRAM";
  } else if (path[0] == "link") {
    resource.name =
        path.size() == 2 ? "the link" : fmt::format("the link to the {}", path[1].substr(3));
  } else if (path[0] == "host") {
    resource.kind = "host_software";
    resource.name = fmt::format("thread {} of the host", path[2]);
  } else if (path[0] == "cores") {
    resource.name = "the processor";
  } else if (path[0] == "accelerators") {
    resource.kind = "accelerator";
    resource.name = fmt::format("{}the {} accelerator",
                                path[2] == "utilization" ? "" : "the queue of ", path[1]);
  } else if (resource.figure == "map.translation.utilization") {
    resource.name = "the map, which translates for one request at a time";
  } else {
    resource.name = resource.figure.substr(0, resource.figure.rfind('.'));
  }
}

std::string largest_key(const Json& amounts) {
  return std::max_element(amounts.begin(), amounts.end()).key();
}

/// The first root cause of a group of requests.
struct Root {
  Root(const Json& results, const char* group) {
    const Json& causes = results["root_causes_us"][group];
    double whole = 0;
    for (const Json& cause : causes) whole += cause.get<double>();
    name = largest_key(causes);
    words = root_cause_words[std::ranges::find(root_cause_names, name) - root_cause_names.begin()];
    share = quotient(causes[name], whole);
  }

  /// It is work that the host has not asked for.
  [[nodiscard]] bool is_overhead() const { return name == "gc" || name == "map"; }
  [[nodiscard]] bool overhead_prevails() const { return is_overhead() && share > 0.5; }

  [[nodiscard]] std::string text() const {
    return fmt::format("{}, the root cause of {:.0f}% of the latency", words,
                       100 * share.get<double>());
  }

  std::string name;
  std::string_view words;
  Json share;
};

/// What holds the load back when no resource is near saturation.
struct Limit {
  std::string kind;
  std::string words;
};

/// A die that is always taken, though partly in waiting for the controller.
std::optional<Limit> held_die(const Json& results) {
  if (results["simulated_time_us"] == 0) return std::nullopt;
  const auto taken = [](const Json& die) {
    return die.value("plane_utilization", die["utilization"].get<double>()) +
           die["bus_wait_share"].get<double>() + die["poll_wait_share"].get<double>();
  };
  const Json& dies = results["dies"];
  const Json& die = *std::max_element(
      dies.begin(), dies.end(), [&](const Json& a, const Json& b) { return taken(a) < taken(b); });
  if (taken(die) < near_saturation) return std::nullopt;
  const bool polls = die["poll_wait_share"] > die["bus_wait_share"];
  const std::string wait =
      fmt::format("{} waits for it {:.0f}% of the time",
                  DiePosition{die["channel"], die["chip"], die["die"]}.name(),
                  100 * die[polls ? "poll_wait_share" : "bus_wait_share"].get<double>());
  if (polls) return Limit{"status_polling", "the next poll of the status: " + wait};
  return Limit{"bus_contention", fmt::format("contention for the bus of channel {}: {}",
                                             die["channel"].get<int>(), wait)};
}

/// Work that the firmware does one piece at a time, and that takes nearly all of a request's time.
std::optional<Limit> firmware_wait(const Json& results, std::initializer_list<Limit> waits) {
  const Json& stages = results["stages_us"]["all"];
  const double in_drive = results["latency_us"]["all"]["mean"].get<double>() -
                          stages["host_queue"].get<double>() -
                          stages["host_software"].get<double>();
  for (const auto& [stage, words] : waits) {
    const double share = stages[stage] == 0 ? 0 : stages[stage].get<double>() / in_drive;
    if (share < near_saturation) continue;
    return Limit{stage,
                 fmt::format("{}, {:.0f}% of a request's time in the drive", words, 100 * share)};
  }
  return std::nullopt;
}

std::optional<Limit> limit_in_drive(const Json& results, const Root& root) {
  if (auto limit = held_die(results); limit && !root.overhead_prevails()) return limit;
  if (auto limit =
          firmware_wait(results, {{"outage", "the recovery from power cuts"},
                                  {"space_wait", "reclaiming space"},
                                  {"map_miss", "loading the map"},
                                  {"host_memory", "round trips to the host memory buffer"}}))
    return limit;
  // These only pass on the waits of their holders.
  auto limit = firmware_wait(results, {{"buffer_wait", "the write buffer"},
                                       {"lock_wait", "requests to the same addresses"}});
  if (limit ? root.is_overhead() : root.overhead_prevails())
    return Limit{root.name == "gc" ? "gc" : "map_miss", root.text()};
  if (limit) limit->words += fmt::format(", chiefly in waiting for {}", root.words);
  return limit;
}

Limit limit_of_load(const Measurement& run, const Json& results, const Root& root) {
  if (const auto limit = limit_in_drive(results, root)) return *limit;
  const Json& host = results["host"];
  const std::uint64_t slots = host["command_slots"];
  const std::uint64_t queued = host["queue_depth"].get<std::uint64_t>() * host["queues"].size();
  const std::uint64_t depth = run.load != nullptr ? run.load->queue_depth() : 0;
  // By Little's law, the mean number of requests under way.
  const double under_way = results["throughput"]["iops"].is_null()
                               ? 0
                               : results["throughput"]["iops"].get<double>() *
                                     results["latency_us"]["all"]["mean"].get<double>() / 1e6;
  if (queued < slots &&
      std::max(under_way, static_cast<double>(depth)) > static_cast<double>(queued))
    return {"host_queue_depth", fmt::format("the {} commands that the host's queues hold", queued)};
  if (under_way > static_cast<double>(slots) && results["stages_us"]["all"]["host_queue"] != 0)
    return {"command_slots", fmt::format("the {} command slots", slots)};
  if (depth != 0) return {"queue_depth", fmt::format("the queue depth of {}", depth)};
  if (run.load == nullptr) return {"platform", "the platform's requests"};
  return {"arrival_rate", "the arrival rate"};
}

}  // namespace

Json find_bottleneck(const Measurement& run, const Json& results) {
  const Json& mean = results["latency_us"]["all"]["mean"];
  if (mean.is_null()) return nullptr;
  Resource busiest = busiest_resource(run, results);
  name_resource(busiest, results);
  const Root root(results, "all");
  const Root tail(results, "slowest_1pct");
  std::string kind = busiest.kind;
  std::string text = fmt::format("{}, {:.0f}% busy", busiest.name, 100 * busiest.utilization);
  if (busiest.utilization < near_saturation) {
    const auto [limit, words] = limit_of_load(run, results, root);
    kind = limit;
    text = fmt::format("{}; the busiest part is {}", words, text);
  } else if (root.overhead_prevails() && kind != root.name) {
    text += fmt::format("; behind it is {}", root.text());
  }
  const Json& stages = results["stages_us"]["all"];
  const std::string largest = largest_key(stages);
  const auto first_cause = [&](const char* group) {
    const Json& causes = results["root_causes_us"][group];
    return causes.front().is_null() ? Json() : Json(largest_key(causes));
  };
  return {{"kind", kind},
          {"resource", busiest.figure.substr(0, busiest.figure.rfind("utilization") - 1)},
          {"utilization", busiest.utilization},
          {"largest_stage", largest},
          {"largest_stage_share", quotient(stages[largest], mean)},
          {"root_cause", root.name},
          {"root_cause_share", root.share},
          {"tail_root_cause", tail.name},
          {"tail_root_cause_share", tail.share},
          {"read_tail_root_cause", first_cause("slowest_1pct_of_reads")},
          {"write_tail_root_cause", first_cause("slowest_1pct_of_writes")},
          {"text", text}};
}

void rank_worst_waits(Json& results) {
  const auto time_text = [](double us) {
    return format_quantity(static_cast<std::uint64_t>(std::round(us)) * 1'000'000, Dimension::time);
  };
  for (Json& channel : results["channels"]) {
    std::vector<std::pair<double, double>> waits;
    for (const Json& place : channel["worst_waits"]) {
      if (place["wait_us"] != 0)
        waits.emplace_back(-place["wait_us"].get<double>(), place["from_us"]);
    }
    std::ranges::sort(waits);
    waits.resize(std::min(waits.size(), WorstWaits::promised));
    Json& list = channel["worst_waits"] = Json::array();
    for (const auto& [negated_wait, from] : waits) {
      const double to = from + to_us(WorstWaits::interval);
      list.push_back({{"from_us", from},
                      {"to_us", to},
                      {"wait_us", -negated_wait},
                      {"window", time_text(from) + ".." + time_text(to)}});
    }
  }
}

}  // namespace ssdtlm
