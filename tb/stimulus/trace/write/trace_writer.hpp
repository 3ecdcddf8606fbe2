#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/util/registry.hpp"
#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// A device as a written trace calls it.
struct WrittenDevice {
  std::string name;          ///< Its own name if that is safe in any CSV, or else its number.
  std::uint64_t number = 0;  ///< The last one in its name, unless that is taken.
};

/// A way to write traces, registered with a `Registration<OutputFormat>`.
struct OutputFormat {
  /// Appends whole lines to `text`. The record's time is in ticks.
  using Lines = void (*)(std::string& text, const TraceRecord&, const WrittenDevice&);

  std::string name;
  std::string header;
  std::uint64_t tick = 1;  ///< The finest time that it holds, in picoseconds.
  bool offsets_in_sectors = false;
  bool sizes_in_sectors = false;
  bool has_trim_and_flush = false;
  bool has_fua = false;
  bool has_zones = false;
  std::string trims_need;           ///< Which readers know its trims, if not all do.
  std::string header_with_handles;  ///< Empty if it cannot hold them.
  Lines request = nullptr;
  Lines request_with_handle = nullptr;
  Lines open_device = nullptr;   ///< Optional: before a device's first request.
  Lines close_device = nullptr;  ///< Optional: after the trace's last.
};

/// What the user allows to be left out, where the format cannot hold it.
struct Droppable {
  bool trims = false;
  bool flushes = false;
  bool fua = false;
  bool zones = false;  ///< Zone commands and appends.
  bool handles = false;
};

/// Writes requests, given in order of time from zero, and counts what the format cannot hold.
class TraceWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// The header comes first, so the writer must know whether writes may name handles.
  TraceWriter(const OutputFormat& format, Droppable droppable, Sink sink,
              bool with_handles = false);

  /// Throws an InputError if it would have to leave out what is not droppable.
  void write(TraceRecord record, std::string_view device);

  /// Ends the trace, and returns a warning for each kind of loss.
  std::vector<std::string> finish();

  [[nodiscard]] std::uint64_t written() const { return written_; }

 private:
  const WrittenDevice& device_called(std::string_view name, const TraceRecord& record);
  void require_droppable(const TraceRecord& record) const;
  void fit_to_format(TraceRecord& record);

  const OutputFormat& format_;
  Droppable droppable_;
  Sink sink_;
  bool with_handles_;
  std::string text_;
  std::map<std::string, WrittenDevice, std::less<>> devices_;
  std::set<std::uint64_t> numbers_;
  std::set<std::string> folded_names_;
  TraceRecord last_;
  std::uint64_t written_ = 0;
  std::uint64_t trims_ = 0;
  std::uint64_t left_out_ = 0;
  std::uint64_t lost_zone_commands_ = 0;
  std::uint64_t lost_handles_ = 0;
  std::uint64_t lost_fua_ = 0;
  std::uint64_t rounded_times_ = 0;
  std::uint64_t widened_ = 0;
};

}  // namespace ssdtlm
