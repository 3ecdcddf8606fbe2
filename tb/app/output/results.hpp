#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace ssdtlm {

class DriveModel;
class Simulation;
class Snapshot;
struct Measurement;

/// The content of results.json for a simulation that has run.
nlohmann::ordered_json make_results(const Simulation& simulation);

/// The fields of results.json that follow from the measurement. The others have their places, and
/// are null or empty.
nlohmann::ordered_json measured_results(const Measurement& run);

/// What its checkers have found, for the field `check`.
nlohmann::ordered_json check_results(const Simulation& simulation);

/// Where the figures of `results` would mislead, or a setting did nothing.
std::vector<std::string> find_warnings(const Measurement& run,
                                       const nlohmann::ordered_json& results);

/// Those of them that are about the drive alone.
std::vector<std::string> drive_warnings(const DriveModel& drive);

/// The `simulator` field: the only one that differs between identical runs.
nlohmann::ordered_json describe_simulator(std::uint64_t kernel_activations,
                                          const Snapshot* snapshot);

/// The results for people to read.
std::string summarize(const nlohmann::ordered_json& results);

}  // namespace ssdtlm
