#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "tb/app/cli/command.hpp"
#include "tb/app/cli/recording.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/results/requests_csv.hpp"

namespace ssdtlm {

/// The files of a run. They are opened before it, so that a bad path wastes no simulation.
class RunOutputs {
 public:
  /// Throws an InputError for options that do not go together.
  explicit RunOutputs(const Arguments& arguments);

  /// Opens the files, and listens. Throws an InputError.
  void attach(Simulation& simulation);
  /// Puts them in place, or beside it if the run did not finish and would replace those of one
  /// that may have. Returns warnings.
  std::vector<std::string> publish(nlohmann::ordered_json results, Time end);

 private:
  void open_folder(Simulation& simulation);
  [[nodiscard]] bool would_replace_finished_run() const;

  const Arguments& arguments_;
  Recording recording_;
  std::filesystem::path folder_;
  std::optional<AtomicFile> results_;
  std::optional<RequestsCsv> requests_;
  OutputSet files_;
};

}  // namespace ssdtlm
