#include "tb/app/output/placement_summary.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "hw/base/util/units.hpp"
#include "tb/observe/results/json.hpp"

namespace ssdtlm {
namespace {

std::uint64_t whole(const Json& number) { return number.get<std::uint64_t>(); }

}  // namespace

bool is_all_zoned(const Json& results) {
  const Json& config = results["config"];
  return results.contains("zones") && config["zns"]["namespaces"] == config["nvme"]["namespaces"];
}

std::vector<std::string> zone_summary(const Json& results) {
  if (!results.contains("zones")) return {};
  const Json& zones = results["zones"];
  const std::uint64_t namespaces = whole(results["config"]["zns"]["namespaces"]);
  std::vector<std::string> states;
  for (const auto& state : zones["at_end"].items()) {
    if (state.value() == 0) continue;
    states.push_back(fmt::format("{} {}", whole(state.value()), state.key()));
    std::ranges::replace(states.back(), '_', ' ');
  }
  return {fmt::format("{}{} of {}, one every {}; at most {} open and {} active",
                      namespaces == 1 ? "" : fmt::format("in each of {} namespaces, ", namespaces),
                      whole(zones["count"]), readable_size(zones["capacity_bytes"]),
                      readable_size(zones["size_bytes"]), whole(zones["max_open"]),
                      whole(zones["max_active"])),
          fmt::format("{} reset, {} finished early, {} closed by the drive", whole(zones["resets"]),
                      whole(zones["finishes"]), whole(zones["closed_by_drive"])),
          "at the end " + join(states, ", ")};
}

std::vector<std::string> host_log_summary(const Json& results) {
  if (!results.contains("host_log")) return {};
  const Json& log = results["host_log"];
  std::vector<std::string> lines{
      fmt::format("offers {} and keeps {} spare, with {} of the host's RAM",
                  readable_size(log["capacity_bytes"]), readable_size(log["spare_bytes"]),
                  readable_size(log["ram_bytes"]))};
  if (log["write_amplification"].is_null()) return lines;
  lines.push_back(fmt::format(
      "{} zones cleaned and {} copied; amplification {:.2f}, times the drive's {:.2f}",
      whole(log["zones_cleaned"]), readable_size(log["bytes_copied"]),
      log["write_amplification"].get<double>(), log["drive_write_amplification"].get<double>()));
  return lines;
}

std::vector<std::string> handle_summary(const Json& results) {
  if (!results.contains("fdp")) return {};
  const Json& fdp = results["fdp"];
  std::vector<std::string> lines{
      fmt::format("{}; reclaim groups {}, reclaim units of {}", fdp["handles"].size(),
                  whole(fdp["reclaim_groups"]), readable_size(fdp["unit_bytes"])),
      fmt::format("the host wrote {}; the media had {} written and {} erased",
                  readable_size(fdp["host_bytes_written"]),
                  readable_size(fdp["media_bytes_written"]),
                  readable_size(fdp["media_bytes_erased"]))};
  for (std::size_t number = 0; number < fdp["handles"].size(); ++number) {
    const Json& handle = fdp["handles"][number];
    if (handle["host_bytes_written"] == 0 && handle["media_bytes_moved"] == 0) continue;
    lines.push_back(fmt::format("handle {}: {} written, {} moved", number,
                                readable_size(handle["host_bytes_written"]),
                                readable_size(handle["media_bytes_moved"])));
  }
  return lines;
}

}  // namespace ssdtlm
