#pragma once

#include <nlohmann/json_fwd.hpp>

namespace ssdtlm {

class Simulation;

/// The `bottleneck` field, from the other results. Null if no request has completed.
nlohmann::ordered_json find_bottleneck(const Simulation& simulation,
                                       const nlohmann::ordered_json& results);

/// Puts each channel's `worst_waits` in order, and gives each the `--window` that shows it.
void rank_worst_waits(nlohmann::ordered_json& results);

}  // namespace ssdtlm
