#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace ssdtlm {

/// Whether the drive of these results has no conventional namespace, and so no FTL and no GC.
bool is_all_zoned(const nlohmann::ordered_json& results);

/// Lines of the summary: the zones and how the run has used them. None for a drive without any.
std::vector<std::string> zone_summary(const nlohmann::ordered_json& results);

/// The same for FDP's handles.
std::vector<std::string> handle_summary(const nlohmann::ordered_json& results);

/// The same for the host-side log.
std::vector<std::string> host_log_summary(const nlohmann::ordered_json& results);

}  // namespace ssdtlm
