#pragma once

#include <nlohmann/json_fwd.hpp>

namespace ssdtlm {

struct Measurement;

/// The `bottleneck` field, from the other results. Null if no request has completed.
nlohmann::ordered_json find_bottleneck(const Measurement& run,
                                       const nlohmann::ordered_json& results);

/// Puts each channel's `worst_waits` in order, and gives each the `--window` that shows it.
void rank_worst_waits(nlohmann::ordered_json& results);

}  // namespace ssdtlm
