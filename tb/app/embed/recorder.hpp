#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tb/app/output/run_outputs.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/observe/results/request_statistics.hpp"
#include "tb/observe/results/time_series.hpp"

namespace ssdtlm {

/// Writes the files of `ssdtlm run` for a drive in a platform. There is no test bench host to tell
/// the listeners of each request, so it hears the requests at the drive's host interface.
class Recorder {
 public:
  /// Throws an InputError.
  Recorder(DriveModel& drive, const Outputs& wanted);

  /// Puts the files in place, and stops listening. `name` is the drive's, and `stuck` says what
  /// waits in it for good, if anything does. Returns the warnings.
  std::vector<std::string> publish(const std::string& name, const std::string& stuck);

 private:
  struct Subscriber final : tlm::tlm_analysis_if<const HostCommand*> {
    explicit Subscriber(std::function<void(const HostCommand&)> call) : hear(std::move(call)) {}
    void write(const HostCommand* const& command) override { hear(*command); }

    std::function<void(const HostCommand&)> hear;
  };

  void submitted();
  void completed(const HostCommand& command);

  DriveModel& drive_;
  RunOutputs outputs_;
  RequestStatistics requests_;
  TimeSeries series_{drive_.hardware()};
  std::vector<CompletionListener*> listeners_;
  HostRequest request_;  ///< The one that has just completed, in the listeners' terms.
  std::uint64_t issued_ = 0;
  Subscriber submissions_{[this](const HostCommand& /*command*/) { submitted(); }};
  Subscriber completions_{[this](const HostCommand& command) { completed(command); }};
};

}  // namespace ssdtlm
