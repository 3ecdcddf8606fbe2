#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/stimulus/trace/parse/trace_reader.hpp"
#include "tb/stimulus/trace/replay/time_order.hpp"

namespace ssdtlm {

/// One pass over the requests that the settings select from a trace, in order of time, with the
/// first at time zero.
class TraceStream {
 public:
  /// Whether times are to be spread, capped and scaled, or left alone, or only their order matters.
  /// A range of time is cut from spread times in any case, so that all select the same requests.
  enum class Pacing { as_set, as_recorded, order_only };

  TraceStream(const TraceInput& input, const Settings& settings, Pacing pacing);
  TraceStream(const TraceStream&) = delete;
  TraceStream& operator=(const TraceStream&) = delete;

  /// False at the end. A selection with no request in it is an error.
  bool next(TraceRecord& record);

  /// Passes over what is not selected, and returns the hash of the whole text. Throws an InputError
  /// if the times matter, and their guessed unit gives a rate that is not plausible.
  std::string finish();

  [[nodiscard]] const TraceReader& reader() const { return reader_; }

  /// How the requests so far were read and changed.
  [[nodiscard]] TraceRemarks remarks() const;

  /// "its longest pause, 3 s, comes before line 7".
  [[nodiscard]] std::string longest_pause() const;

 private:
  bool next_of_devices(TraceRecord& record);
  bool next_spread(TraceRecord& record);
  bool next_in_range(TraceRecord& record);
  void pace(TraceRecord& record);
  void check_devices_exist() const;
  /// Empty unless the unit is a guess that gives more requests a second than real captures have.
  [[nodiscard]] std::string doubt_about_time_unit() const;
  void remark_on_reading(TraceRemarks& remarks) const;
  void remark_on_changes(TraceRemarks& remarks) const;

  TraceReader reader_;
  TimeOrder order_;
  bool unit_guessed_;
  bool times_matter_ = true;

  std::vector<std::string> wanted_devices_;
  std::vector<bool> device_wanted_;
  std::optional<TraceTime> origin_;

  bool spread_ = false;
  std::vector<TraceRecord> same_time_;
  std::size_t same_time_given_ = 0;
  std::optional<TraceRecord> after_same_time_;
  std::uint64_t spread_requests_ = 0;

  Time from_, until_;
  std::uint64_t skip_, limit_;
  std::uint64_t skipped_ = 0;
  std::uint64_t given_ = 0;

  Time max_gap_{};
  double scale_ = 1;
  TraceTime recorded_time_ = 0;  ///< Of the last request given, as is the next.
  TraceTime capped_time_ = 0;
  TraceTime recorded_duration_ = 0;
  std::uint64_t without_gap_ = 0;
  std::uint64_t capped_gaps_ = 0;
  TraceTime longest_gap_ = 0;
  std::uint64_t line_after_longest_gap_ = 0;
};

/// Rounded for people to read, in units up to days.
std::string readable_span(TraceTime span);

}  // namespace ssdtlm
