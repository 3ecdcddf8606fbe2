#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "hw/base/util/units.hpp"
#include "tb/app/output/placement_summary.hpp"
#include "tb/app/output/results.hpp"
#include "tb/observe/results/json.hpp"

namespace ssdtlm {
namespace {

std::string line(std::string_view label, const std::string& text) {
  return fmt::format("{:<14}{}\n", label, text);
}

/// Only the first has the label.
std::string lines(std::string_view label, const std::vector<std::string>& texts) {
  std::string text;
  for (const std::string& each : texts) text += line(std::exchange(label, ""), each);
  return text;
}

/// "1,234,567"
std::string grouped(const Json& number) {
  std::string digits = fmt::format("{:.0f}", number.get<double>());
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string rate_text(const Json& rate) {
  return rate.get<double>() < 100 ? fmt::format("{:.3g}", rate.get<double>()) : grouped(rate);
}

std::string time_text(const Json& us) {
  return readable_time(Time{static_cast<std::uint64_t>(std::round(us.get<double>() * 1e6))});
}

/// " (host 12, gc 3)": the fields of `parts` that are not zero, without the total.
template <class Format>
std::string breakdown(const Json& parts, Format format) {
  std::vector<std::string> items;
  for (const auto& part : parts.items()) {
    if (part.key() != "total" && part.value() != 0)
      items.push_back(part.key() + " " + format(part.value()));
  }
  return items.empty() ? "" : " (" + join(items, ", ") + ")";
}

std::string setup_lines(const Json& results) {
  const Json& drive = results["drive"];
  const Json& config = results["config"];
  const std::string firmware =
      is_all_zoned(results)
          ? "zoned"
          : fmt::format("{} FTL, {} GC", config["ftl"]["scheme"].get<std::string>(),
                        config["gc"]["policy"].get<std::string>());
  std::string text = line(
      "Drive", fmt::format("{} of {} raw; channels {}, dies {}, pages of {}; {}",
                           readable_size(drive["capacity_bytes"]),
                           readable_size(drive["raw_bytes"]), results["channels"].size(),
                           results["dies"].size(), readable_size(drive["page_bytes"]), firmware));
  const auto buffer = results["buffer"]["size_bytes"].get<std::uint64_t>();
  text += line(
      "",
      fmt::format("mapping units of {}; {}", readable_size(drive["mapping_unit_bytes"]),
                  buffer == 0 ? "no write buffer" : "a write buffer of " + readable_size(buffer)));
  if (drive["shrink"] != 1) {
    text += line(
        "", fmt::format(
                "simulated {} times smaller; capacities and the run's times are those at full size",
                drive["shrink"].get<unsigned>()));
  }
  text += lines("Workload", results["workload"].get<std::vector<std::string>>());
  text += line("Precondition", config["precondition"]["mode"]);
  const Json& warm_up = results["warmup"];
  if (warm_up["requests"] == 0) return text;
  return text +
         line("Warm-up", fmt::format("{} requests in {}, left out below",
                                     grouped(warm_up["requests"]), time_text(warm_up["time_us"])));
}

std::string steady_state_line(const Json& results) {
  const Json& state = results["steady_state"];
  if (state["settled"].is_null()) return "";
  std::vector<std::string> intervals;
  for (const auto& [name, field, path] :
       {std::tuple("IOPS", "iops", "/throughput/iops"),
        std::tuple("amplification", "write_amplification", "/write_amplification")}) {
    const Json& value = results[Json::json_pointer(path)];
    if (state["ci95"][field].is_null() || value.is_null() || value == 0) continue;
    intervals.push_back(fmt::format(
        "{} +/-{:.1f}%", name, 100 * state["ci95"][field].get<double>() / value.get<double>()));
  }
  return line("Steady state",
              (state["settled"] == true ? "settled" : "not settled") +
                  (intervals.empty() ? "" : "; with 95% confidence, " + join(intervals, ", ")));
}

std::string request_lines(const Json& results) {
  const Json& requests = results["requests"];
  const Json& rates = results["throughput"];
  const std::string time = rates["time_us"].is_null() ? "" : " in " + time_text(rates["time_us"]);
  std::string counts =
      fmt::format("{} of {} completed{}: {} reads ({}), {} writes ({})",
                  grouped(requests["completed"]), grouped(requests["issued"]), time,
                  grouped(requests["reads"]), readable_size(requests["bytes_read"]),
                  grouped(requests["writes"]), readable_size(requests["bytes_written"]));
  for (const char* kind : {"trims", "flushes"}) {
    if (requests[kind] != 0) counts += fmt::format(", {} {}", grouped(requests[kind]), kind);
  }
  std::string text = line("Requests", counts);
  if (requests["appends"] != 0)
    text += line("", grouped(requests["appends"]) + " of the writes are appends");
  if (requests["zone_commands"] != 0) {
    text += line("", grouped(requests["zone_commands"]) + " zone commands" +
                         breakdown(requests["zone_actions"], grouped));
  }
  if (requests["refused"] != 0) {
    text += line("", grouped(requests["refused"]) + " refused" +
                         breakdown(requests["refused_by_status"], grouped));
  }
  if (rates["iops"].is_null()) return text;
  std::string throughput =
      fmt::format("{} IOPS, {} MB/s", rate_text(rates["iops"]), rate_text(rates["mb_per_s"]));
  if (!rates["offered_iops"].is_null())
    throughput += fmt::format("; {} IOPS offered", rate_text(rates["offered_iops"]));
  return text + line("Throughput", throughput) + steady_state_line(results);
}

std::string latency_lines(const Json& results) {
  if (results["latency_us"]["all"]["mean"].is_null()) return "";
  const auto row = [](std::string_view label, auto cell) {
    std::string cells;
    for (const char* column : {"mean", "p50", "p90", "p99", "p99_9", "max"})
      cells += fmt::format("{:>10}", cell(column));
    return line(label, cells);
  };
  std::string text = "\n" + row("Latency", [](std::string name) {
                       std::ranges::replace(name, '_', '.');
                       return name;
                     });
  for (const auto& kind : results["latency_us"].items()) {
    if (kind.value()["mean"].is_null()) continue;
    text +=
        row("  " + kind.key(), [&](const char* column) { return time_text(kind.value()[column]); });
  }
  return text;
}

/// "gc 80%, host_read 20%"
std::string traffic_classes_text(const Json& traffic_classes, double whole) {
  std::vector<std::string> shares;
  for (const auto& traffic_class : traffic_classes.items()) {
    const double percent = 100 * traffic_class.value().get<double>() / whole;
    if (percent >= 0.5) shares.push_back(fmt::format("{} {:.0f}%", traffic_class.key(), percent));
  }
  return join(shares, ", ");
}

/// One of the parts of a latency, and its share of them all.
std::string part_cell(const Json& parts, const std::string& name) {
  double whole = 0;
  for (const Json& part : parts) whole += part.get<double>();
  return fmt::format("{:>12}{:>7.1f}%", time_text(parts[name]),
                     100 * parts[name].get<double>() / whole);
}

std::string stage_lines(const Json& results) {
  if (results["bottleneck"].is_null()) return "";
  std::string text = "\n" + line("Stages", fmt::format("{:>20}{:>20}  {}", "mean of all",
                                                       "of the slowest 1%", "who wait for"));
  const Json& slowest = results["stages_us"]["slowest_1pct"];
  const Json& waits = results["waited_for_us"]["slowest_1pct"];
  for (const auto& stage : results["stages_us"]["all"].items()) {
    if (stage.value() == 0) continue;
    const std::string& name = stage.key();
    std::string row = part_cell(results["stages_us"]["all"], name) + part_cell(slowest, name);
    if (waits.contains(name) && slowest[name] != 0)
      row += "  " + traffic_classes_text(waits[name], slowest[name]);
    text += line("  " + name, row);
  }
  return text;
}

/// The largest first, without those that would show as 0.0%.
std::string root_cause_lines(const Json& results) {
  if (results["bottleneck"].is_null() || results["bottleneck"]["root_cause_share"].is_null())
    return "";
  const Json& all = results["root_causes_us"]["all"];
  const Json& slowest = results["root_causes_us"]["slowest_1pct"];
  std::vector<std::pair<double, std::string>> causes;
  for (const auto& cause : all.items()) causes.emplace_back(cause.value(), cause.key());
  std::ranges::sort(causes, std::greater{});
  const double least_of_all = causes.front().first / 2000;
  const double least_of_slowest =
      std::max_element(slowest.begin(), slowest.end())->get<double>() / 2000;
  std::string text =
      "\n" + line("Root causes", fmt::format("{:>20}{:>20}", "mean of all", "of the slowest 1%"));
  for (const auto& [mean, name] : causes) {
    if (mean >= least_of_all || slowest[name] >= least_of_slowest)
      text += line("  " + name, part_cell(all, name) + part_cell(slowest, name));
  }
  return text;
}

std::string bottleneck_lines(const Json& results) {
  const Json& bottleneck = results["bottleneck"];
  if (bottleneck.is_null() || bottleneck["largest_stage_share"].is_null()) return "";
  std::string text = "\n" + line("Bottleneck", bottleneck["text"]) +
                     line("", fmt::format("the largest stage is {}, {:.0f}% of the mean latency",
                                          bottleneck["largest_stage"].get<std::string>(),
                                          100 * bottleneck["largest_stage_share"].get<double>()));
  text += line(
      "", fmt::format("the first root cause is {}, {:.0f}%; of the slowest 1% it is {}, {:.0f}%",
                      bottleneck["root_cause"].get<std::string>(),
                      100 * bottleneck["root_cause_share"].get<double>(),
                      bottleneck["tail_root_cause"].get<std::string>(),
                      100 * bottleneck["tail_root_cause_share"].get<double>()));
  if (bottleneck["kind"] != "bus") return text;
  const std::string channel(split(bottleneck["resource"].get_ref<const std::string&>(), '.')[1]);
  const Json& worst = results["channels"][std::stoul(channel)]["worst_waits"];
  if (worst.empty()) return text;
  return text +
         line("", fmt::format("to see its worst waits, add --vcd bus.vcd --channels {} --window {}",
                              channel, worst[0]["window"].get<std::string>()));
}

constexpr std::string_view load_row = "{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}";

template <class Format>
std::string cell_of(const Json& value, Format format) {
  return value.is_null() ? "-" : format(value);
}

/// A flow's or a phase's two cells of its own, and then its rates and latencies.
std::string load_line(const std::string& name, const std::string& first, const std::string& second,
                      const Json& load) {
  const Json& latency = load["latency_us"]["all"];
  return line("  " + name,
              fmt::format(load_row, first, second, cell_of(load["throughput"]["iops"], rate_text),
                          cell_of(load["throughput"]["mb_per_s"], rate_text),
                          cell_of(latency["mean"], time_text), cell_of(latency["p99"], time_text)));
}

bool plays_fio(const Json& results) {
  return !results["config"]["fio"]["file"].get_ref<const std::string&>().empty();
}

std::string phase_lines(const Json& results) {
  if (results["phases"].empty()) return "";
  std::string text =
      "\n" + line(plays_fio(results) ? "Jobs" : "Phases",
                  fmt::format(load_row, "requests", "time", "IOPS", "MB/s", "mean", "p99"));
  for (const Json& phase : results["phases"]) {
    const std::string flow = phase["flow"].is_null() ? "" : phase["flow"].get<std::string>() + ": ";
    text +=
        load_line(flow + phase["name"].get<std::string>(), grouped(phase["requests"]["completed"]),
                  cell_of(phase["throughput"]["time_us"], time_text), phase);
  }
  return text;
}

std::string flow_lines(const Json& results) {
  if (results["flows"].empty()) return "";
  // fio's threads have their jobs' lines, and no weights.
  if (plays_fio(results)) return "";
  std::string text =
      "\n" + line("Flows", fmt::format(load_row, "weight", "share", "IOPS", "MB/s", "mean", "p99"));
  const auto percent = [](const Json& share) {
    return fmt::format("{:.1f}%", 100 * share.get<double>());
  };
  for (const Json& flow : results["flows"]) {
    text += load_line(flow["name"], flow["weight"].is_number() ? grouped(flow["weight"]) : "urgent",
                      cell_of(flow["share"], percent), flow);
  }
  if (results["fairness"].is_null()) return text;
  return text + line("Fairness", fmt::format("{:.3f} (Jain's index of share / weight)",
                                             results["fairness"]["jain_index"].get<double>()));
}

std::string utilization_text(const Json& units) {
  double sum = 0;
  double most = 0;
  for (const Json& unit : units) {
    sum += unit["utilization"].get<double>();
    most = std::max(most, unit["utilization"].get<double>());
  }
  return fmt::format("{:.1f}% (busiest {:.1f}%)", 100 * sum / static_cast<double>(units.size()),
                     100 * most);
}

std::string die_time_text(const Json& dies) {
  const auto percent = [&](const char* share) {
    double sum = 0;
    for (const Json& die : dies) sum += die[share].get<double>();
    return 100 * sum / static_cast<double>(dies.size());
  };
  const double polls = percent("poll_wait_share");
  return fmt::format("array {:.1f}%, on the bus {:.1f}%, waiting for the bus {:.1f}%{}",
                     percent("array_share"), percent("transfer_share"), percent("bus_wait_share"),
                     polls == 0 ? "" : fmt::format(" and for a poll {:.1f}%", polls));
}

/// The firmware's profile: the steps that take at least a hundredth of its cycles, largest first.
std::string cycle_lines(const Json& results) {
  constexpr std::size_t steps_per_line = 4;
  std::vector<std::pair<double, std::string>> steps;
  double total = 0;
  for (const auto& step : results["cycles"].items()) {
    total += steps.emplace_back(step.value().get<double>(), step.key()).first;
  }
  const auto requests = results["requests"]["completed"].get<double>();
  if (total == 0 || requests == 0) return "";
  std::ranges::sort(steps, std::greater{});
  std::string text = fmt::format("{} a request:", grouped(total / requests));
  for (std::size_t rank = 0; rank < steps.size() && steps[rank].first >= total / 100; ++rank) {
    if (rank != 0) text += rank % steps_per_line == 0 ? fmt::format(",\n{:13}", "") : ",";
    text += fmt::format(" {} {:.0f}%", steps[rank].second, 100 * steps[rank].first / total);
  }
  return line("Cycles", text);
}

/// The parts that only some drives have, if the run has used them.
std::string cache_lines(const Json& results) {
  std::string text;
  if (results.contains("read_cache") && results["read_cache"]["units_read_ahead"] != 0) {
    const Json& cache = results["read_cache"];
    text +=
        line("Read cache", fmt::format("{}; {} units read ahead, {} hits",
                                       readable_size(cache["size_bytes"].get<std::uint64_t>()),
                                       grouped(cache["units_read_ahead"]), grouped(cache["hits"])));
  }
  if (!results["host"].contains("memory")) return text;
  const Json& lent = results["host"]["memory"];
  const auto size = [&](const char* field) {
    return readable_size(lent[field].get<std::uint64_t>());
  };
  return text + line("Host memory", fmt::format("{}; {} lookups, {} stored and {} fetched by DMA",
                                                size("size_bytes"), grouped(lent["lookups"]),
                                                size("bytes_stored"), size("bytes_fetched")));
}

std::string drive_lines(const Json& results) {
  std::string text = "\n";
  std::string_view label = "Flash";
  for (const char* kind : {"reads", "programs", "erases"}) {
    const Json& counts = results["flash"][kind];
    text += line(std::exchange(label, ""), fmt::format("{} {}{}", grouped(counts["total"]), kind,
                                                       breakdown(counts, grouped)));
  }
  if (!results["write_amplification"].is_null()) {
    const auto decimals = [](const Json& part) {
      return fmt::format("{:.2f}", part.get<double>());
    };
    text += line("Amplification", decimals(results["write_amplification"]) +
                                      breakdown(results["write_amplification_parts"], decimals));
  }
  text += lines("Zones", zone_summary(results)) + lines("Handles", handle_summary(results));
  text += lines("Host log", host_log_summary(results));
  const auto percent = [](const Json& unit) { return 100 * unit["utilization"].get<double>(); };
  text +=
      line("Utilization", fmt::format("channels {}, dies {}", utilization_text(results["channels"]),
                                      utilization_text(results["dies"])));
  text += line(
      "", fmt::format("cores {:.1f}%, DRAM {:.1f}%, SRAM {:.1f}%, link {:.1f}% in and {:.1f}% out",
                      percent(results["cores"]), percent(results["dram"]), percent(results["sram"]),
                      percent(results["link"]["to_drive"]), percent(results["link"]["to_host"])));
  text += line("", "a die's time: " + die_time_text(results["dies"])) + cycle_lines(results) +
          cache_lines(results);
  if (const Json& watts = results["power_w"]; !watts["total"].is_null()) {
    text +=
        line("Power", fmt::format("{:.2f} W (controller {:.2f}, flash {:.2f}), by assumed energies",
                                  watts["total"].get<double>(), watts["controller"].get<double>(),
                                  watts["flash"].get<double>()));
  }
  const Json& check = results["check"];
  return text + line("Data check", results["config"]["check"]["data"] == false
                                       ? "off"
                                       : fmt::format("{} sectors checked, {} wrong",
                                                     grouped(check["sectors_checked"]),
                                                     grouped(check["mismatches"])));
}

std::string power_lines(const Json& results) {
  if (!results.contains("power") || !results["power"].contains("cuts")) return "";
  const Json& power = results["power"];
  std::string cuts =
      line("Power cuts", fmt::format("{}; programs cut short {}, erases {}", grouped(power["cuts"]),
                                     grouped(power["torn_pages"]), grouped(power["torn_blocks"])));
  const Json& recovery = power["recovery"];
  if (recovery["count"] == 0) return cuts;
  const double mean = recovery["total_us"].get<double>() / recovery["count"].get<double>();
  return cuts + line("Recovery",
                     fmt::format("mean {}, longest {}; {} sectors read back", time_text(mean),
                                 time_text(recovery["max_us"]), grouped(power["sectors_checked"])));
}

}  // namespace

std::string summarize(const Json& results) {
  const std::string partial =
      results["partial"] == true ? "PARTIAL RESULTS: the run did not finish.\n\n" : "";
  return partial + setup_lines(results) + request_lines(results) + latency_lines(results) +
         stage_lines(results) + root_cause_lines(results) + phase_lines(results) +
         flow_lines(results) + drive_lines(results) + power_lines(results) +
         bottleneck_lines(results);
}

}  // namespace ssdtlm
