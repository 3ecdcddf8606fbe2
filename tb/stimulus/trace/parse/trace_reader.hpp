#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tb/stimulus/trace/input/line_reader.hpp"
#include "tb/stimulus/trace/parse/device_table.hpp"
#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {

/// One pass over the requests of a trace, in the order of its lines.
/// Its InputErrors name the file, the line and the cause.
class TraceReader {
 public:
  TraceReader(const TraceInput& input, const Settings& settings);

  /// False at the end. A trace with no request at all is an error.
  bool next(TraceRecord& record);

  /// Passes over the rest, and returns the hash of the whole text.
  std::uint64_t finish() { return lines_.finish(); }

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] const TraceFormat& format() const { return *format_; }
  [[nodiscard]] TimeUnit time_unit() const { return parser_->time_unit(); }
  [[nodiscard]] bool states_time_unit() const { return parser_->states_time_unit(); }
  [[nodiscard]] bool has_handles() const { return parser_->has_handles(); }
  [[nodiscard]] const DeviceNames& devices() const { return devices_->names(); }
  /// Among those read so far.
  [[nodiscard]] std::optional<std::uint32_t> find_device(std::string_view name) const {
    return devices_->find(name);
  }
  [[nodiscard]] std::uint64_t bad_lines() const { return bad_lines_.count; }

  void remark(TraceRemarks& remarks) const;

 private:
  bool read_line(std::string_view line, TraceRecord& record);
  [[noreturn]] void refuse_empty() const;
  std::uint32_t index_of(std::string_view device);

  TraceInput input_;
  LineReader lines_;
  const TraceFormat* format_ = nullptr;
  std::unique_ptr<LineParser> parser_;
  bool skip_bad_lines_;
  LineTally bad_lines_;
  std::string first_complaint_;
  bool any_request_ = false;
  std::optional<TraceRecord> after_flush_;
  std::optional<DeviceTable> devices_;
};

}  // namespace ssdtlm
