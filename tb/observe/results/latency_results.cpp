#include "tb/observe/results/latency_results.hpp"

#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "tb/observe/results/json.hpp"

namespace ssdtlm {
namespace {

/// Eight bars to an octave, of nearly equal width on a logarithmic axis.
std::size_t first_bucket_of(std::size_t bar) {
  constexpr std::size_t buckets = LatencyDistribution::per_octave;
  const double growth = std::exp2(static_cast<double>(bar % 8) / 8) - 1;
  return bar / 8 * buckets + static_cast<std::size_t>(std::lround(growth * buckets));
}

auto distributions_of(const RequestStatistics& requests) {
  return std::to_array<std::pair<std::string, LatencyDistribution>>(
      {{"all", requests.all()},
       {"read", requests.of(HostOp::read).latency},
       {"write", requests.of(HostOp::write).latency}});
}

Json distribution_json(const LatencyDistribution& latency) {
  Json json;
  const auto add = [&](const char* name, auto figure) {
    json[name] = latency.count() == 0 ? Json() : Json(figure());
  };
  add("mean", [&] { return latency.mean(); });
  add("stddev", [&] { return latency.stddev(); });
  add("min", [&] { return latency.min(); });
  add("p50", [&] { return latency.percentile(500'000); });
  add("p90", [&] { return latency.percentile(900'000); });
  add("p99", [&] { return latency.percentile(990'000); });
  add("p99_9", [&] { return latency.percentile(999'000); });
  add("p99_99", [&] { return latency.percentile(999'900); });
  add("max", [&] { return latency.max(); });
  return json;
}

void add_root_causes(const RootCauses<double>& means, const char* group, std::uint64_t requests,
                     Json& results) {
  for (std::size_t cause = 0; cause < means.size(); ++cause) {
    results["root_causes_us"][group][std::string(root_cause_names[cause])] =
        requests == 0 ? Json() : Json(means[cause]);
  }
}

void add_stages(const StageProfile& profile, const char* group, std::uint64_t requests,
                Json& results) {
  const auto [means, roots] = profile.means_of_slowest(requests);
  const auto figure = [&](double mean) { return requests == 0 ? Json() : Json(mean); };
  for (std::size_t number = 0; number < stage_names.size(); ++number) {
    const auto stage = static_cast<Stage>(number);
    const std::string name(stage_names[number]);
    results["stages_us"][group][name] = figure(means.total(stage));
    for (std::size_t traffic_class = 0;
         is_split_by_class(stage) && traffic_class < traffic_class_names.size(); ++traffic_class) {
      results["waited_for_us"][group][name][std::string(traffic_class_names[traffic_class])] =
          figure(means.of({stage, static_cast<TrafficClass>(traffic_class)}));
    }
  }
  add_root_causes(roots, group, requests, results);
}

Json histogram_json(const RequestStatistics& requests) {
  const LatencyDistribution all = requests.all();
  std::size_t first = 0;
  while (all.count() != 0 && first_bucket_of(first + 1) <= all.first_bucket()) ++first;
  std::size_t end = first;
  while (first_bucket_of(end) < all.buckets().size()) ++end;
  Json histogram = {{"edges_us", Json::array()}};
  for (std::size_t bar = first; bar <= end; ++bar)
    histogram["edges_us"].push_back(LatencyDistribution::lower_edge(first_bucket_of(bar)));
  for (const auto& [name, latency] : distributions_of(requests)) {
    std::vector<std::uint64_t> counts(end - first);
    std::size_t bar = first;
    for (std::size_t bucket = first_bucket_of(bar); bucket < latency.buckets().size(); ++bucket) {
      if (bucket == first_bucket_of(bar + 1)) ++bar;
      counts[bar - first] += latency.buckets()[bucket];
    }
    histogram[name] = counts;
  }
  return histogram;
}

/// Seven quantiles to each further nine, for as long as a request is left beyond them.
Json tail_json(const RequestStatistics& requests) {
  constexpr std::uint64_t million = 1'000'000;
  const std::uint64_t count = requests.all().count();
  std::vector<std::uint64_t> beyond;
  for (std::uint64_t decade = million; decade >= 10; decade /= 10) {
    for (const std::uint64_t percent : {90, 70, 50, 40, 30, 20, 10}) {
      if (count * (decade * percent / 100) >= million) beyond.push_back(decade * percent / 100);
    }
  }
  Json tail = {{"quantiles", Json::array()}};
  for (const std::uint64_t part : beyond)
    tail["quantiles"].push_back(static_cast<double>(million - part) / million);
  for (const auto& [name, latency] : distributions_of(requests)) {
    Json& column = tail[name + "_us"] = Json::array();
    for (const std::uint64_t part : beyond)
      column.push_back(latency.count() == 0 ? Json() : Json(latency.percentile(million - part)));
  }
  return tail;
}

}  // namespace

void add_latency(const RequestStatistics& requests, Json& results) {
  for (const auto& [name, latency] : distributions_of(requests))
    results["latency_us"][name] = distribution_json(latency);
  for (std::size_t action = 0; action < zone_action_names.size(); ++action) {
    if (const LatencyDistribution& latency = requests.by_action[action]; latency.count() != 0)
      results["latency_us"][std::string(zone_action_names[action])] = distribution_json(latency);
  }
  StageProfile profile;
  for (const RequestStatistics::OfOneOp& one : requests.by_op) profile.merge(one.stages);
  add_stages(profile, "all", profile.count(), results);
  add_stages(profile, "slowest_1pct", divide_up(profile.count(), 100), results);
  for (const auto& [group, op] : {std::pair{"slowest_1pct_of_reads", HostOp::read},
                                  std::pair{"slowest_1pct_of_writes", HostOp::write}}) {
    const StageProfile& own = requests.of(op).stages;
    const std::uint64_t slowest = divide_up(own.count(), 100);
    add_root_causes(own.means_of_slowest(slowest).roots, group, slowest, results);
  }
}

void add_latency_curves(const RequestStatistics& requests, Json& results) {
  results["latency_histogram"] = histogram_json(requests);
  results["latency_tail"] = tail_json(requests);
}

}  // namespace ssdtlm
