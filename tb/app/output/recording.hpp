#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hw/context.hpp"
#include "tb/app/output/outputs.hpp"
#include "tb/files/output_set.hpp"
#include "tb/observe/host_request.hpp"
#include "tb/observe/waveform/window.hpp"

namespace ssdtlm {

class BusTimeline;
class Perfetto;
class Waveform;

/// The waveforms that a run is asked for, which may be none.
class Recording {
 public:
  /// Throws an InputError for options that do not go together.
  explicit Recording(const Outputs& wanted);
  ~Recording();

  /// Opens the files, and listens to the hardware. The folder of `out` must exist. No request has
  /// an id above `requests`.
  void attach(HardwareContext& hardware, std::uint64_t requests, OutputSet& set);
  /// What must hear of each completed request, or null.
  [[nodiscard]] CompletionListener* listener() const;
  /// Returns a warning if there was nothing to record.
  std::optional<std::string> commit(Time end, OutputSet& set);
  /// Stops listening, for a simulation that goes on without it.
  void detach(HardwareContext& hardware);

 private:
  [[nodiscard]] bool any() const { return wanted_.vcd || wanted_.fst || wanted_.perfetto; }

  const Outputs& wanted_;
  Window window_;
  std::unique_ptr<Waveform> waveform_;
  std::unique_ptr<Perfetto> perfetto_;
  std::unique_ptr<BusTimeline> timeline_;
};

}  // namespace ssdtlm
