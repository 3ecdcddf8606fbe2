#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "tb/app/output/recording.hpp"
#include "tb/files/atomic_file.hpp"
#include "tb/observe/results/requests_csv.hpp"

namespace ssdtlm {

/// The files of a run. They are opened before it, so that a bad path wastes no simulation.
class RunOutputs {
 public:
  /// Throws an InputError for options that do not go together.
  explicit RunOutputs(Outputs wanted);

  /// Opens the files, and listens to the hardware. No request has an id above `requests`. Returns
  /// those who must hear of each completed request. Throws an InputError.
  std::vector<CompletionListener*> attach(HardwareContext& hardware, std::uint64_t requests);
  /// Puts them in place, or beside it if the run did not finish and would replace those of one
  /// that may have. Returns warnings.
  std::vector<std::string> publish(nlohmann::ordered_json results, Time end);
  /// For a further file that belongs with them.
  OutputSet& files() { return files_; }
  /// Stops listening, for a simulation that goes on without it.
  void detach(HardwareContext& hardware) { recording_.detach(hardware); }

 private:
  void open_folder();
  [[nodiscard]] bool would_replace_finished_run() const;

  Outputs wanted_;
  Recording recording_;
  std::filesystem::path folder_;
  std::optional<AtomicFile> results_;
  std::optional<RequestsCsv> requests_;
  OutputSet files_;
};

}  // namespace ssdtlm
