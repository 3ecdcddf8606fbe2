#include "tb/stimulus/trace/parse/trace_format.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "tb/stimulus/trace/input/line_reader.hpp"
#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/trace_settings.hpp"

namespace ssdtlm {
namespace {

using Formats = Registry<TraceFormat>;

constexpr std::size_t sampled_lines = 200;
constexpr std::size_t sampled_bytes = 1U << 18U;

/// How a format fared on the sample.
struct Trial {
  const TraceFormat* format = nullptr;
  std::size_t requests = 0;
  bool named_by_header = false;
  std::size_t bad_numbers = 0;
  std::string complaint;  ///< About the first of those, or about the header.
};

Trial try_format(const TraceFormat& format, const TraceSample& sample, const Settings& settings) {
  Trial trial{&format};
  std::unique_ptr<LineParser> parser;
  try {
    parser = format.make_parser(sample, settings);
  } catch (const UnclearHeader& error) {
    trial.named_by_header = true;
    trial.complaint = error.what();
    return trial;
  } catch (const InputError&) {
    return trial;
  }
  trial.named_by_header = parser->is_named_by_header();
  for (std::size_t i = 0; i < sample.lines.size(); ++i) {
    TraceRecord record{.line = sample.line_numbers[i]};
    std::string_view device;
    try {
      if (!parser->parse(sample.lines[i], record, device)) continue;
      if (!format.is_typical || format.is_typical(record, sample.lines[i])) ++trial.requests;
    } catch (const BadNumber& error) {
      if (trial.bad_numbers++ > 0) continue;
      trial.complaint = fmt::format("see line {}: {}", record.line, error.what());
    } catch (const InputError&) {
      continue;
    }
  }
  return trial;
}

[[noreturn]] void refuse_unknown(const TraceSample& sample, const std::vector<Trial>& trials) {
  const std::string& name = sample.input.name();
  if (sample.lines.front().find('\0') != std::string::npos) {
    throw InputError(name + ": this is a binary file, and traces are read as text");
  }
  if (sample.lines.size() == 1 &&
      sample.lines.front().find_first_of("0123456789") == std::string::npos) {
    throw InputError(fmt::format("{}, line {}: {} is all that the trace holds, and is no request",
                                 name, sample.line_numbers.front(), quote(sample.lines.front())));
  }
  const Trial nearest = std::ranges::max(trials, {}, [](const Trial& trial) {
    return std::tuple(trial.named_by_header, trial.bad_numbers, trial.format->precedence);
  });
  const std::string hint =
      nearest.complaint.empty()
          ? ""
          : fmt::format(". If it is {}, {}", nearest.format->name, nearest.complaint);
  throw InputError(fmt::format(
      "{}, line {}: {} does not begin a trace in a known format{}. 'ssdtlm list formats' lists "
      "them, --format NAME shows what one of them objects to, and trace.columns describes any "
      "other table",
      name, sample.line_numbers.front(), quote(sample.lines.front()), hint));
}

/// fio's logs of latency, bandwidth and IOPS have rows of "time, value, direction, block size,
/// ...", which would pass for five columns with every request in the first three sectors.
bool is_fio_measurement_log(const TraceSample& sample) {
  Cells cells(separator_of(sample.lines));
  std::size_t rows = 0;
  for (const std::string& line : sample.lines) {
    cells.split(line);
    if (rows == 0 && cells.are_words()) continue;
    const bool direction = cells[2] == "0" || cells[2] == "1" || cells[2] == "2";
    // The size is in bytes, and 0 in a row that is an average.
    const bool size =
        cells[3].size() >= 3 || (cells[3] == "0" && line.find(", ") != std::string::npos);
    if (!direction || !size || !std::ranges::all_of(cells, looks_numeric)) return false;
    ++rows;
  }
  return rows > 0 && cells.separator() != any_blanks;
}

const TraceFormat& best_of(std::vector<Trial> trials, const TraceSample& sample) {
  const std::size_t most = std::ranges::max(trials, {}, &Trial::requests).requests;
  if (most == 0) refuse_unknown(sample, trials);
  std::erase_if(trials, [&](const Trial& trial) { return 2 * trial.requests <= most; });
  const auto merit = [](const Trial& trial) {
    return std::tuple(trial.named_by_header, trial.format->precedence, trial.requests);
  };
  std::ranges::stable_sort(trials, std::greater{}, merit);
  if (trials.size() > 1 && merit(trials[0]) == merit(trials[1])) {
    throw InputError(fmt::format("{}: this reads as {} and as {}; choose one with --format",
                                 sample.input.name(), trials[0].format->name,
                                 trials[1].format->name));
  }
  return *trials.front().format;
}

}  // namespace

std::vector<std::string> trace_format_choices() {
  std::vector<std::string> names = Formats::names();
  names.insert(names.begin(), "auto");
  return names;
}

TimeUnit time_unit_named(std::string_view name, TimeUnit otherwise) {
  for (const TimeUnit& unit : {in_seconds, in_milliseconds, in_microseconds, in_nanoseconds}) {
    if (unit.name == name) return unit;
  }
  return otherwise;
}

TimeUnit chosen_time_unit(const Settings& settings, TimeUnit usual) {
  return time_unit_named(settings.get(trace_time_unit_setting), usual);
}

TraceSample::TraceSample(TraceInput from) : input(std::move(from)) {
  LineReader reader(input);
  std::size_t bytes = 0;
  std::string_view line;
  while (lines.size() < sampled_lines && bytes < sampled_bytes && reader.next(line)) {
    if (lines.empty() && line.starts_with("\x07\x74\x61\x65")) {
      throw InputError(input.name() +
                       ": this is binary output of blktrace; turn it into text with blkparse");
    }
    if (lines.empty()) comment_above = reader.last_comment();
    bytes += line.size();
    lines.emplace_back(line);
    line_numbers.push_back(reader.number());
  }
  if (lines.empty()) throw InputError(input.name() + ": the trace is empty");
}

const TraceFormat& format_of(const TraceSample& sample, const Settings& settings) {
  if (const std::string chosen = settings.get(trace_format_setting); chosen != "auto") {
    return Formats::find(chosen);
  }
  for (const auto& [name, format] : Formats::all()) {
    if (format.has_signature && format.has_signature(sample, settings)) return format;
  }
  if (is_fio_measurement_log(sample)) {
    throw InputError(
        sample.input.name() +
        ": this is a latency, bandwidth or IOPS log of fio, which has no addresses unless "
        "log_offset was set. Record the job with write_iolog, or place the columns with "
        "trace.columns; if it is a trace after all, give --format");
  }
  std::vector<Trial> trials;
  for (const auto& [name, format] : Formats::all()) {
    if (!format.has_signature) trials.push_back(try_format(format, sample, settings));
  }
  // It lacks the signature, so it reads no line, but it may have the best advice.
  trials.push_back(try_format(Formats::find("native"), sample, settings));
  return best_of(std::move(trials), sample);
}

}  // namespace ssdtlm
