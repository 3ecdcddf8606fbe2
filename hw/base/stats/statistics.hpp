#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// The figures that the parts of a drive report. A name is a path in results.json, such as
/// "gc.victims" or "channels.0.utilization". Parts that ask for the same name share the figure.
class Statistics {
 public:
  /// Empty where a figure has no meaning, such as a ratio of nothing.
  using Value = std::variant<std::monostate, std::uint64_t, double>;

  struct Figure {
    std::string name;
    std::string_view description;
    std::function<Value(Time elapsed)> read;
    std::uint64_t count = 0;
    TimeSum time{};
  };

  std::uint64_t& counter(const std::string& name, std::string_view description);

  /// Accumulated time, reported in microseconds.
  TimeSum& duration(const std::string& name, std::string_view description);

  /// Accumulated busy time of `units` like resources, reported as a share of the run.
  TimeSum& utilization(const std::string& name, std::string_view description,
                       std::uint32_t units = 1);

  /// The same for one of several shares that must add up whenever they are read. `ahead` tells how
  /// much of the time booked so far lies after an instant.
  TimeSum& share(const std::string& name, std::string_view description,
                 std::function<Time(Time)> ahead);

  void derived(const std::string& name, std::string_view description,
               std::function<Value(Time elapsed)> read);

  void constant(const std::string& name, std::string_view description, std::uint64_t value);

  /// `check` is asked after the run, and returns a warning for the user or an empty text.
  void warn(std::function<std::string()> check) { checks_.push_back(std::move(check)); }
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Sets every counter and accumulated time to zero.
  void reset(Time now);
  /// Every counter and accumulated time, for `restore` to undo work that is no part of the run.
  using Totals = std::vector<std::pair<std::uint64_t, TimeSum>>;
  [[nodiscard]] Totals totals() const;
  void restore(const Totals& totals);

  /// The instant of the last reset.
  [[nodiscard]] Time since() const { return since_; }

  /// In the order of their declaration.
  [[nodiscard]] const std::deque<Figure>& figures() const { return figures_; }

  /// A counter that some part has declared.
  [[nodiscard]] const std::uint64_t& count(const std::string& name) const;

  /// `part / whole`, or nothing if `whole` is zero.
  static Value ratio(std::uint64_t part, std::uint64_t whole);

 private:
  Figure& declare(const std::string& name, std::string_view description);

  Time since_{};
  std::deque<Figure> figures_;
  std::vector<std::function<std::string()>> checks_;
  std::unordered_map<std::string, Figure*> by_name_;
};

}  // namespace ssdtlm
