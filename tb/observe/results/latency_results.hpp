#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tb/observe/results/request_statistics.hpp"

namespace ssdtlm {

/// Adds `latency_us`, `stages_us` and `waited_for_us`.
void add_latency(const RequestStatistics& requests, nlohmann::ordered_json& results);

/// Adds `latency_histogram` and `latency_tail`.
void add_latency_curves(const RequestStatistics& requests, nlohmann::ordered_json& results);

}  // namespace ssdtlm
