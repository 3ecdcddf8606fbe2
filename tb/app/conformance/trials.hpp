#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// What is under test has broken a rule.
class Nonconformance : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a Nonconformance unless the rule holds.
void require_that(bool holds, const std::string& otherwise);

/// The numbers of a run's results, by their dotted paths.
struct TrialFigures {
  std::map<std::string, double> numbers;

  /// Throws a Nonconformance if the run has not reported it.
  double operator[](const std::string& field) const;
};

/// The 4 KiB at a place of the drive, counted in 4 KiB.
struct TrialRequest {
  bool write = false;
  std::uint64_t place = 0;
};

/// Runs the simulations of the conformance checks, each in a process of its own. A run has the
/// preset `tiny`, then the settings under test, then the blank-separated KEY=VALUE of `settings`.
class Trials {
 public:
  /// `subject` is KEY=VALUE. Throws an InputError for a bad one.
  explicit Trials(std::vector<std::string> subject);

  /// It must complete, with right data, within `ftl.ram`, and with counts that add up.
  TrialFigures simulate(const std::string& settings, const std::string& trace_file = "");
  TrialFigures replay(const std::string& settings, const std::vector<TrialRequest>& trace);

  /// Why such a drive cannot be built; nothing if it can.
  std::optional<std::string> refusal(const std::string& settings);

  /// The options with which `ssdtlm run` repeats the last run.
  [[nodiscard]] std::vector<std::string> last_options() const;

  /// The keys under test that no run has read.
  [[nodiscard]] const std::vector<std::string>& without_effect() const { return without_effect_; }

 private:
  struct Verdict {
    std::optional<std::string> refusal;
    TrialFigures figures;
  };

  Verdict attempt(const std::string& settings, const std::string& trace_file = "");

  std::vector<std::string> subject_;
  std::vector<std::string> last_;
  std::vector<std::string> without_effect_;
};

/// A check of `ssdtlm conformance`. It throws a Nonconformance.
struct ConformanceCheck {
  std::string name;
  std::string description;
  std::function<void(Trials&)> run;
};

}  // namespace ssdtlm
