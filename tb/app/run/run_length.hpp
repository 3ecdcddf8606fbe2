#pragma once

#include <functional>
#include <optional>

#include "tb/app/run/load.hpp"
#include "tb/observe/results/settling.hpp"
#include "tb/stimulus/host/host.hpp"

namespace ssdtlm {

/// Decides how long a run warms up and measures: as the settings say or, for a synthetic load
/// without a length on an aged drive, until its figures have settled.
class RunLength {
 public:
  RunLength(const Settings& settings, Settling& settling);

  /// For the load. Null if that has a length.
  [[nodiscard]] const OpenEnd* open_end() const { return open_end_ ? &*open_end_ : nullptr; }

  /// Throws an InputError if it leaves nothing to measure.
  [[nodiscard]] std::optional<WarmUp> plan_warm_up(const Load& load, std::function<void()> on_end);

 private:
  void look();

  const Settings& settings_;
  Settling& settling_;
  std::optional<OpenEnd> open_end_;
  bool measuring_ = true;
  bool warmed_up_ = false;
};

}  // namespace ssdtlm
