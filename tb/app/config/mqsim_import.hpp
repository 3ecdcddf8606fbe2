#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// MQSim's inputs, as settings.
struct MqsimImport {
  Settings settings;
  /// What has no counterpart, or only a near one. A sentence or a parameter each.
  std::vector<std::string> notes;
};

/// Reads an `ssdconfig.xml` and, if there is one, the `scenario`, from 1, of a `workload.xml`.
/// Throws an InputError that names the file, the line or parameter, and the cause.
MqsimImport import_mqsim(const std::string& drive_path,
                         const std::optional<std::string>& workload_path, std::size_t scenario);

}  // namespace ssdtlm
