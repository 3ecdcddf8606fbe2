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

bool are_apart(TraceTime a, TraceTime b, TraceTime distance) {
  return a > b + distance || b > a + distance;
}

/// The first and last rows have no neighbour on one side, and an hour's pause there may be real. So
/// they are wrong only if no replay could span the distance.
bool worlds_apart(TraceTime a, TraceTime b) { return are_apart(a, b, longest_replay); }

/// blkparse sorts its wrapped times to the end, one or so for each CPU.
constexpr std::size_t most_wild_rows = 64;

}  // namespace

TimeOrder::TimeOrder(TraceReader& reader, const Settings& settings)
    : reader_(reader), window_(settings.get(reorder_window_setting)) {
  if (look_ahead(3) && worlds_apart(ahead_[0].time, ahead_[1].time) &&
      worlds_apart(ahead_[0].time, ahead_[2].time) &&
      !worlds_apart(ahead_[1].time, ahead_[2].time)) {
    absurd_.add(ahead_[0].line);
    ahead_[0].time = ahead_[1].time;
  }
}

bool TimeOrder::look_ahead(std::size_t rows) {
  for (TraceRecord record; ahead_.size() < rows && reader_.next(record);) ahead_.push(record);
  return ahead_.size() >= rows;
}

bool TimeOrder::is_absurd(TraceTime time) {
  const bool neighbours_agree = look_ahead(1) && ahead_[0].time > *last_read_ - absurd_distance;
  if (neighbours_agree &&
      (time < *last_read_ - absurd_distance || time > ahead_[0].time + absurd_distance)) {
    return true;
  }
  if (!worlds_apart(time, *last_read_) || span_read() > longest_replay) return false;
  std::size_t wild = 1;
  while (wild <= most_wild_rows && look_ahead(wild) &&
         worlds_apart(ahead_[wild - 1].time, *last_read_)) {
    ++wild;
  }
  return wild <= most_wild_rows && wild < rows_read_;
}

bool TimeOrder::read_plausible(TraceRecord& record) {
  if (!ahead_.empty()) {
    record = ahead_.pop();
  } else if (!reader_.next(record)) {
    return false;
  }
  if (last_read_ && are_apart(record.time, *last_read_, absurd_distance) &&
      is_absurd(record.time)) {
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
        "rows around them, and arrive with the nearest of those.",
        absurd_.count, absurd_.first_line));
  }
}

}  // namespace ssdtlm
