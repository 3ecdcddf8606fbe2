#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/util/text.hpp"
#include "tb/app/output/measurement.hpp"
#include "tb/app/output/placement_summary.hpp"
#include "tb/app/output/results.hpp"
#include "tb/app/run/precondition.hpp"
#include "tb/drive/power_supply.hpp"

namespace ssdtlm {
namespace {

bool gc_was_configured(const Settings& settings) {
  for (const auto& [key, spec] : declared_settings()) {
    if (!key.starts_with("gc.") || settings.holds(key, spec.initial)) continue;
    if (settings.value(key) != spec.plain_value()) return true;
  }
  return false;
}

bool overloaded(const nlohmann::ordered_json& results) {
  // In a short run the last request's own latency is enough to part the two rates.
  constexpr std::uint64_t enough_requests = 100;
  const auto& rates = results["throughput"];
  return results["requests"]["completed"] >= enough_requests && rates["offered_iops"].is_number() &&
         rates["offered_iops"].get<double>() > 1.1 * rates["iops"].get<double>();
}

/// What the buffer holds at the last completion reaches flash outside latency and throughput.
void warn_of_buffer(const Measurement& run, const nlohmann::ordered_json& results,
                    std::vector<std::string>& warnings) {
  const auto size = results.value("/buffer/size_bytes"_json_pointer, std::uint64_t{0});
  const auto carried = results.value("/buffer/carried_bytes"_json_pointer, std::uint64_t{0});
  const auto written = results["requests"]["bytes_written"].get<std::uint64_t>();
  if (written == 0 || size <= written / 10 || carried >= size / 4) return;
  const char* advice = results["warmup"]["requests"] != 0
                           ? "or fill it in a longer warm-up"
                           : "or fill it in a warm-up (warmup.requests)";
  if (run.load == nullptr) advice = "and end with a flush";
  warnings.push_back(fmt::format(
      "The buffer of {} starts {}empty and can hold much of the {} written, so throughput and "
      "write latency may be the buffer's and not the flash's. Write more, {}.",
      readable_size(size), carried == 0 ? "" : "nearly ", readable_size(written), advice));
}

void warn_of_missing_gc(const Settings& settings, const nlohmann::ordered_json& results,
                        std::vector<std::string>& warnings) {
  if (const auto log = results.find("host_log"); log != results.end()) {
    if (results["requests"]["writes"] == 0 || (*log)["zones_cleaned"] != 0 ||
        (*log)["bytes_copied"] != 0)
      return;
    warnings.emplace_back(
        "The host-side log cleaned no zone, so these figures say nothing about cleaning. Age a "
        "small drive (--set precondition.mode=steady), or write more.");
    return;
  }
  // On a large drive, GC can be at work for a whole run without finishing a victim.
  if (results["flash"]["erases"]["total"] != 0 || results["flash"]["programs"]["gc"] != 0) return;
  const bool writes = results["requests"]["writes"] != 0;
  if (is_all_zoned(results)) {
    if (!writes) return;
    warnings.emplace_back(
        "No block was erased, so these figures leave out what it costs to use a zone again. Fill "
        "the zones first (--set precondition.mode=steady), or write more.");
    return;
  }
  if (!writes && !gc_was_configured(settings)) return;
  const char* advice =
      "age the drive (--set precondition.mode=steady), use a smaller one, or write more";
  if (starts_steady(settings)) advice = "use a smaller drive (geometry.shrink), or write more";
  if (!writes) advice = "give the load some writes";
  warnings.push_back(fmt::format(
      "No block was reclaimed, so these figures say nothing about garbage collection. To make it "
      "run, {}.",
      advice));
}

void warn_of_drift(const Measurement& run, const nlohmann::ordered_json& steady_state,
                   std::vector<std::string>& warnings) {
  if (steady_state["settled"] != false || run.interrupted) return;
  if (run.settings.holds("precondition.mode", "steady") && run.load->writes_unevenly()) {
    warnings.emplace_back(
        "The drive was aged by uniform random writes, and this load's lead to another state. To "
        "start from that, set precondition.mode=workload, on a large drive with geometry.shrink.");
  } else if (steady_state["open_ended"] == true) {
    warnings.emplace_back(
        "The figures had not settled when the run reached its limit. Raise "
        "steady_state.max_requests.");
  }
}

void warn_of_shrunk_buffer(const nlohmann::ordered_json& results,
                           std::vector<std::string>& warnings) {
  constexpr double notable_share = 0.02;
  const double absorbed = results.value("/buffer/absorbed_bytes"_json_pointer, 0.0);
  const auto written = results["requests"]["bytes_written"].get<double>();
  if (results["drive"]["shrink"] == 1 || written == 0 || absorbed <= notable_share * written)
    return;
  warnings.push_back(
      fmt::format("The buffer has absorbed {:.0f}% of the writes. It cannot shrink as the load "
                  "does, so at full "
                  "size it may absorb far less; use a smaller geometry.shrink.",
                  100 * absorbed / written));
}

void warn_of_unmapped_reads(const Measurement& run, const nlohmann::ordered_json& requests,
                            std::vector<std::string>& warnings) {
  if (requests["unmapped_reads"] == 0) return;
  const Settings& settings = run.settings;
  const bool filled = (settings.holds("precondition.mode", "full") ||
                       settings.holds("precondition.mode", "steady")) &&
                      settings.holds("precondition.fill", "1");
  const bool all_written = filled || settings.holds("precondition.mode", "footprint");
  warnings.push_back(fmt::format(
      "{} of {} reads met unwritten or trimmed addresses, which return zeros without a flash "
      "access and so look fast.{}",
      requests["unmapped_reads"].get<std::uint64_t>(), requests["reads"].get<std::uint64_t>(),
      all_written || run.load == nullptr ? "" : " precondition.mode=footprint writes them first."));
}

/// The fewer writes a superblock holds, the more its valid share varies by chance, and a policy
/// that picks the emptiest gains from that.
void warn_of_shrunk_victims(const Settings& settings, const nlohmann::ordered_json& results,
                            std::vector<std::string>& warnings) {
  constexpr double enough_writes = 256;
  constexpr double few_copies = 0.1;
  if (results["drive"]["shrink"] == 1 || !results.contains("superblocks")) return;
  const auto& copies = results["write_amplification_parts"]["gc"];
  if (!copies.is_number() || copies < few_copies || settings.holds("gc.policy", "fifo")) return;
  const auto number = [&](const char* part, const char* field) {
    return results[part][field].get<double>();
  };
  const double writes = number("superblocks", "pages") * number("drive", "page_bytes") *
                        number("requests", "writes") / number("requests", "bytes_written");
  if (writes >= enough_writes) return;
  warnings.push_back(fmt::format(
      "A shrunk superblock holds only {:.0f} of these writes, so GC finds emptier victims than at "
      "full size, and write amplification is too low. Lower geometry.shrink.",
      writes));
}

void warn_of_refusals(const Measurement& run, const nlohmann::ordered_json& requests,
                      std::vector<std::string>& warnings) {
  if (run.requests.refused.empty()) return;
  std::vector<std::string> counts;
  for (const auto& [status, times] : run.requests.refused)
    counts.push_back(fmt::format("{} with {}", times, name_of(status)));
  warnings.push_back(fmt::format(
      "The drive refused {} of {} commands: {}. They moved no data, and so look fast in IOPS and "
      "latency.",
      requests["refused"].get<std::uint64_t>(), requests["completed"].get<std::uint64_t>(),
      join(counts, ", ")));
}

void warn_of_late_cut(const Measurement& run, std::vector<std::string>& warnings) {
  const PowerSupply* power = run.drive.power();
  const Time load_end = run.requests.last_completion;
  if (power == nullptr || power->last_failure() <= load_end) return;
  warnings.push_back(fmt::format(
      "The power failed {} after the last request had completed. Utilization, energy and the "
      "bottleneck count that wait as part of the run.",
      readable_time(power->last_failure() - load_end)));
}

void warn_of_queues(const Measurement& run, const nlohmann::ordered_json& results,
                    std::vector<std::string>& warnings) {
  const Load& load = *run.load;
  if (load.queue_depth() > run.drive.queue_depth()) {
    warnings.push_back(fmt::format(
        "The depth of {} is cut to the {} that the drive's queue holds (host.queue_depth).",
        load.queue_depth(), run.drive.queue_depth()));
  }
  std::uint64_t most_outstanding = 0;
  bool weights_differ = false;
  for (const Flow& flow : load.flows()) {
    const std::uint32_t depth = flow.deepest_queue();
    most_outstanding += depth != 0 ? depth : run.drive.queue_depth();
    weights_differ |= flow.weight != load.flows().front().weight;
  }
  const auto slots = results["host"]["command_slots"].get<std::uint64_t>();
  if (weights_differ && most_outstanding <= slots) {
    warnings.push_back(fmt::format(
        "Weights decide only which command gets a free slot, and the flows' {} requests fit in the "
        "{} slots at once. Deepen their queues, or lower controller.command_slots.",
        most_outstanding, slots));
  }
}

}  // namespace

std::vector<std::string> drive_warnings(const DriveModel& drive) {
  std::vector<std::string> warnings = drive.statistics().warnings();
  if (drive.merges_blocks() && drive.settings().holds("precondition.mode", "footprint")) {
    warnings.emplace_back(
        "precondition.mode=footprint writes only the pages that the workload touches, so merges "
        "find little to copy and look too cheap. Use precondition.mode=full with this scheme.");
  }
  return warnings;
}

std::vector<std::string> find_warnings(const Measurement& run,
                                       const nlohmann::ordered_json& results) {
  std::vector<std::string> warnings =
      run.load != nullptr ? run.load->warnings() : std::vector<std::string>();
  const auto& requests = results["requests"];
  if (run.load != nullptr && run.interrupted) {
    warnings.push_back(
        fmt::format("The run was interrupted after {} of {} requests: these results are partial.",
                    requests["completed"].get<std::uint64_t>(), run.load->requests()));
  }
  warn_of_refusals(run, requests, warnings);
  warn_of_missing_gc(run.settings, results, warnings);
  warn_of_unmapped_reads(run, requests, warnings);
  if (requests["read_errors"] != 0) {
    warnings.push_back(fmt::format(
        "{} of {} reads failed: they met sectors that ECC could not correct.",
        requests["read_errors"].get<std::uint64_t>(), requests["reads"].get<std::uint64_t>()));
  }
  for (std::string& warning : drive_warnings(run.drive)) warnings.push_back(std::move(warning));
  if (overloaded(results)) {
    warnings.emplace_back(
        "Requests arrive faster than the drive serves them, so latency is mostly queueing and "
        "grows with the length of the run.");
  }
  warn_of_drift(run, results["steady_state"], warnings);
  warn_of_shrunk_buffer(results, warnings);
  warn_of_shrunk_victims(run.settings, results, warnings);
  warn_of_late_cut(run, warnings);
  warn_of_buffer(run, results, warnings);
  if (run.load != nullptr) warn_of_queues(run, results, warnings);
  if (const auto unused = run.settings.without_effect(); !unused.empty()) {
    warnings.push_back(fmt::format(
        "With the other settings as they are, these have no effect here: {}.", join(unused, ", ")));
  }
  return warnings;
}

}  // namespace ssdtlm
