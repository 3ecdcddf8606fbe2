#include "tb/stimulus/trace/replay/time_order.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

const CountSetting reorder_window_setting{
    {.key = "trace.reorder_window",
     .initial = "65536",
     .max = "100000000",
     .description = "How many rows a request may stand below its place in time and still be "
                    "sorted there. One that is later arrives with the request before it."}};

/// Captures are out of order by milliseconds, so a lone row that is out by this much is wrong.
constexpr TraceTime absurd_distance = TraceTime{3600} * ps_per_second;

}  // namespace

TimeOrder::TimeOrder(TraceReader& reader, const Settings& settings)
    : reader_(reader), window_(settings.get(reorder_window_setting)) {
  if (TraceRecord first; reader_.next(first)) ahead_ = first;
}

bool TimeOrder::read_plausible(TraceRecord& record) {
  if (!ahead_) return false;
  record = *ahead_;
  if (!reader_.next(*ahead_)) ahead_.reset();
  const bool neighbours_agree =
      last_read_ && ahead_ && ahead_->time > *last_read_ - absurd_distance;
  if (neighbours_agree && (record.time < *last_read_ - absurd_distance ||
                           record.time > ahead_->time + absurd_distance)) {
    absurd_.add(record.line);
    record.time = *last_read_;
  }
  last_read_ = record.time;
  if (rows_read_++ == 0) earliest_ = latest_ = record.time;
  earliest_ = std::min(earliest_, record.time);
  latest_ = std::max(latest_, record.time);
  return true;
}

void TimeOrder::fill_window() {
  TraceRecord record;
  while (in_order_.size() + stragglers_.size() <= window_ && read_plausible(record)) {
    if (in_order_.empty() || record.time >= in_order_.back().time) {
      in_order_.push(record);
    } else {
      stragglers_.push(record);
      if (!last_given_ || record.time >= *last_given_) unsorted_.add(record.line);
    }
  }
}

bool TimeOrder::next(TraceRecord& record) {
  fill_window();
  if (!stragglers_.empty() &&
      (in_order_.empty() || Later{}(in_order_.front(), stragglers_.top()))) {
    record = stragglers_.top();
    stragglers_.pop();
  } else if (!in_order_.empty()) {
    record = in_order_.pop();
  } else {
    return false;
  }
  if (last_given_ && record.time < *last_given_) {
    too_late_.add(record.line);
    record.time = *last_given_;
  }
  last_given_ = record.time;
  return true;
}

void TimeOrder::remark(TraceRemarks& remarks) const {
  if (unsorted_.count > 0) {
    remarks.notes.push_back(
        fmt::format("{} request(s) stand out of time order, and are sorted.", unsorted_.count));
  }
  if (too_late_.count > 0) {
    remarks.warnings.push_back(fmt::format(
        "{} request(s), the first on line {}, stand more than {} rows below their place in time, "
        "and arrive with the request before them; raise trace.reorder_window or sort the trace.",
        too_late_.count, too_late_.first_line, window_));
  }
  if (absurd_.count > 0) {
    remarks.warnings.push_back(fmt::format(
        "{} request(s), the first on line {}, have a time more than an hour out of line with the "
        "rows on both sides, and arrive with the row before them.",
        absurd_.count, absurd_.first_line));
  }
}

}  // namespace ssdtlm
