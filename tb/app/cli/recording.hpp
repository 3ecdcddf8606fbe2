#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tb/app/cli/command.hpp"
#include "tb/app/run/simulation.hpp"
#include "tb/files/output_set.hpp"
#include "tb/observe/waveform/window.hpp"

namespace ssdtlm {

class BusTimeline;
class Perfetto;
class Waveform;

/// The recordings that the options of `run` ask for, which may be none.
class Recording {
 public:
  static std::vector<Option> options();

  /// Throws an InputError for options that do not go together.
  explicit Recording(const Arguments& arguments);
  ~Recording();

  /// Opens the files, and listens. The folder of --out must exist.
  void attach(Simulation& simulation, OutputSet& set);
  /// Returns a warning if there was nothing to record.
  std::optional<std::string> commit(Time end, OutputSet& set);

 private:
  [[nodiscard]] bool wanted() const;

  const Arguments& arguments_;
  Window window_;
  std::unique_ptr<Waveform> waveform_;
  std::unique_ptr<Perfetto> perfetto_;
  std::unique_ptr<BusTimeline> timeline_;
};

}  // namespace ssdtlm
