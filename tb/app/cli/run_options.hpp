#pragma once

// What the commands that simulate a drive and write its results share.

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "tb/app/cli/command.hpp"
#include "tb/app/output/outputs.hpp"

namespace ssdtlm {

class Simulation;
class Snapshot;

/// Those of the settings, --snapshot, and those of the outputs.
std::vector<Option> simulation_options();
Outputs outputs_from(const Arguments& arguments);

/// Warns if another build has made it.
void start_from(std::shared_ptr<Snapshot> snapshot, Simulation& simulation);

/// Those of the results and of their files, after what is on standard output.
void print_warnings(const nlohmann::ordered_json& results,
                    const std::vector<std::string>& of_files);

}  // namespace ssdtlm
