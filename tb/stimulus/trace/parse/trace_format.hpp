#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/registry.hpp"
#include "tb/stimulus/trace/input/trace_input.hpp"
#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

struct TimeUnit {
  std::string_view name;
  std::uint64_t picoseconds = 0;  ///< Zero if the unit is not known.
};

inline constexpr TimeUnit in_seconds{"s", ps_per_second};
inline constexpr TimeUnit in_milliseconds{"ms", 1'000'000'000};
inline constexpr TimeUnit in_microseconds{"us", 1'000'000};
inline constexpr TimeUnit in_nanoseconds{"ns", 1'000};

/// The unit called "s", "ms", "us" or "ns", or else `otherwise`.
TimeUnit time_unit_named(std::string_view name, TimeUnit otherwise = {});

/// The unit that the user chose, or else `usual`.
TimeUnit chosen_time_unit(const Settings& settings, TimeUnit usual);

/// The first lines of a trace, from which its format and dialect are told.
struct TraceSample {
  explicit TraceSample(TraceInput from);

  TraceInput input;
  std::vector<std::string> lines;
  std::vector<std::uint64_t> line_numbers;
  std::string comment_above;  ///< The last one above the first line; it may be a header.
};

/// A header that is much like a format's, and that its parser yet cannot go by.
class UnclearHeader : public InputError {
 public:
  using InputError::InputError;
};

/// Turns the lines of one trace, given in order, into requests.
class LineParser {
 public:
  virtual ~LineParser() = default;

  /// False if the line rightly holds no request. Throws an InputError that says what is wrong
  /// with a bad one; the caller adds where. `record` comes cleared but for its line number, and
  /// `device` need last only until the next call.
  virtual bool parse(std::string_view line, TraceRecord& record, std::string_view& device) = 0;

  [[nodiscard]] virtual TimeUnit time_unit() const = 0;
  /// Whether the trace itself says which.
  [[nodiscard]] virtual bool states_time_unit() const { return false; }

  /// Whether the trace has a header that names this format's columns.
  [[nodiscard]] virtual bool is_named_by_header() const { return false; }

  /// Whether its writes may name placement handles.
  [[nodiscard]] virtual bool has_handles() const { return false; }

  /// Whether the line last parsed asks for a flush before its request.
  [[nodiscard]] virtual bool is_preceded_by_flush() const { return false; }

  /// Tells of choices made and lines passed over so far.
  virtual void remark(TraceRemarks& /*remarks*/) const {}
};

template <class Parser>
std::unique_ptr<LineParser> make_line_parser(const TraceSample& sample, const Settings& settings) {
  return std::make_unique<Parser>(sample, settings);
}

/// A way to read traces. Each is a file in `formats/` with a `Registration<TraceFormat>`.
struct TraceFormat {
  std::string name;
  std::string description;
  std::function<std::unique_ptr<LineParser>(const TraceSample&, const Settings&)> make_parser;

  /// Whether the sample is surely of this format. A format without this test is tried on the
  /// sample instead, and the one that reads the most lines is taken.
  std::function<bool(const TraceSample&, const Settings&)> has_signature;
  /// In that trial, only requests that pass this test count.
  std::function<bool(const TraceRecord&, std::string_view line)> is_typical;
  /// In that trial, a format gives way to one of higher precedence that reads most of its lines.
  int precedence = 0;

  bool time_unit_varies = false;  ///< Files circulate with other units than the usual one.
  bool whole_seconds = false;
  bool devices_are_files = false;  ///< Then the letter case of their names matters.
  std::string zone_caveat;         ///< Why a trace of a zoned drive may show no zone commands.
};

/// The format that the user chose, or else the one that the content shows. Throws InputError.
const TraceFormat& format_of(const TraceSample& sample, const Settings& settings);

}  // namespace ssdtlm
