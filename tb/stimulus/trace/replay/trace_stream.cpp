#include "tb/stimulus/trace/replay/trace_stream.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "tb/stimulus/trace/trace_settings.hpp"

namespace ssdtlm {
namespace {

const TextSetting devices_setting{
    {.key = "trace.devices",
     .description = "The devices to keep, with commas between them, as 'trace stats' names them. "
                    "With none, all are kept."}};
const DurationSetting from_setting{
    {.key = "trace.from",
     .initial = "0s",
     .description = "Leaves out what comes sooner than this after the trace's first request."}};
const DurationSetting until_setting{
    {.key = "trace.until",
     .initial = "end",
     .min = "1ps",
     .word = "end",
     .description = "Leaves out what comes this long after the trace's first request, or later."}};
const CountSetting skip_setting{
    {.key = "trace.skip",
     .initial = "0",
     .description = "Leaves out the first so many of the requests selected by device and time."}};
const CountSetting limit_setting{{.key = "trace.requests",
                                  .initial = "all",
                                  .min = "1",
                                  .word = "all",
                                  .description = "Keeps at most so many requests after those."}};
const DurationSetting max_gap_setting{
    {.key = "trace.max_gap",
     .initial = "unlimited",
     .min = "1ps",
     .word = "unlimited",
     .description = "Shortens longer pauses between arrivals to this, before they are scaled."}};
const NumberSetting time_scale_setting{
    {.key = "trace.time_scale",
     .initial = "1",
     .min = "0.000001",
     .max = "1000000",
     .description = "Multiplies the trace's times: 0.5 makes requests arrive twice as fast."}};

constexpr std::size_t most_spread_together = 1U << 21U;
constexpr std::uint64_t enough_to_judge = 100;

/// In integers, with the scale to nine decimals, so that late times keep their picoseconds.
TraceTime scaled_time(TraceTime time, double scale) {
  constexpr std::int64_t billion = 1'000'000'000;
  const std::int64_t billionths = std::llround(scale * billion);
  return time / billion * billionths + (time % billion * billionths + billion / 2) / billion;
}

}  // namespace

std::string readable_span(TraceTime span) {
  constexpr double day = 86400;
  const double seconds = trace_seconds(span);
  if (seconds >= 2 * day) return fmt::format("{:.1f} days", seconds / day);
  return readable_time(Time{static_cast<std::uint64_t>(span)});
}

TraceStream::TraceStream(const TraceInput& input, const Settings& settings, Pacing pacing)
    : reader_(input, settings),
      order_(reader_, settings),
      unit_guessed_(reader_.format().time_unit_varies && !reader_.states_time_unit() &&
                    chosen_time_unit(settings, {}).picoseconds == 0),
      from_(settings.get(from_setting)),
      until_(settings.get(until_setting)),
      skip_(settings.get(skip_setting)),
      limit_(settings.get(limit_setting)) {
  const std::string devices = settings.get(devices_setting);
  for (const std::string_view device : split(devices, ',')) {
    if (!trim(device).empty()) wanted_devices_.emplace_back(trim(device));
  }
  if (pacing != Pacing::as_set && from_ == Time{} && until_ == Time{}) {
    times_matter_ = pacing != Pacing::order_only;
    return;
  }
  const std::string spread = settings.get(trace_spread_setting);
  spread_ = spread == "on" || (spread == "auto" && reader_.format().whole_seconds);
  if (pacing != Pacing::as_set) return;
  max_gap_ = settings.get(max_gap_setting);
  scale_ = settings.get(time_scale_setting);
}

bool TraceStream::next(TraceRecord& record) {
  if ((limit_ == 0 || given_ < limit_) && next_in_range(record)) {
    pace(record);
    ++given_;
    return true;
  }
  if (given_ > 0) return false;
  throw InputError(reader_.name() +
                   ": no request is left by trace.devices, trace.from, trace.until and trace.skip");
}

bool TraceStream::next_of_devices(TraceRecord& record) {
  while (order_.next(record)) {
    if (!origin_) origin_ = record.time;
    if (wanted_devices_.empty()) return true;
    while (device_wanted_.size() <= record.device) {
      device_wanted_.push_back(std::ranges::any_of(wanted_devices_, [&](const std::string& name) {
        return reader_.find_device(name) == device_wanted_.size();
      }));
    }
    if (device_wanted_[record.device]) return true;
  }
  check_devices_exist();
  return false;
}

void TraceStream::check_devices_exist() const {
  const DeviceNames& present = reader_.devices();
  for (const std::string& wanted : wanted_devices_) {
    if (reader_.find_device(wanted)) continue;
    throw InputError(fmt::format("{}: trace.devices names {}, but the devices are {}",
                                 reader_.name(), quote(wanted),
                                 quote(join({present.begin(), present.end()}, ", "))));
  }
}

bool TraceStream::next_spread(TraceRecord& record) {
  if (!spread_) return next_of_devices(record);
  if (same_time_given_ == same_time_.size()) {
    same_time_.clear();
    same_time_given_ = 0;
    if (after_same_time_) same_time_.push_back(*std::exchange(after_same_time_, std::nullopt));
    while (!after_same_time_ && next_of_devices(record)) {
      if (!same_time_.empty() && record.time != same_time_.front().time) {
        after_same_time_ = record;
      } else if (same_time_.size() < most_spread_together) {
        same_time_.push_back(record);
      } else {
        throw InputError(
            fmt::format("{}, line {}: more than {} requests share one time; set trace.spread=off",
                        reader_.name(), record.line, most_spread_together));
      }
    }
    if (same_time_.empty()) return false;
  }
  record = same_time_[same_time_given_];
  const std::uint64_t unit = reader_.time_unit().picoseconds;
  const bool unit_is_free = !after_same_time_ || after_same_time_->time - record.time >= unit;
  if (same_time_given_ > 0 && unit_is_free && record.time % unit == 0) {
    record.time += unit * same_time_given_ / same_time_.size();
    ++spread_requests_;
  }
  ++same_time_given_;
  return true;
}

bool TraceStream::next_in_range(TraceRecord& record) {
  while (next_spread(record)) {
    const TraceTime elapsed = record.time - *origin_;
    if (until_ != Time{} && elapsed >= until_.count()) return false;
    if (elapsed < from_.count()) continue;
    if (skipped_ == skip_) return true;
    ++skipped_;
  }
  return false;
}

void TraceStream::pace(TraceRecord& record) {
  TraceTime gap = given_ == 0 ? 0 : record.time - recorded_time_;
  recorded_time_ = record.time;
  recorded_duration_ += gap;
  if (gap == 0) ++without_gap_;
  if (max_gap_ != Time{} && gap > max_gap_.count()) {
    gap = max_gap_.count();
    ++capped_gaps_;
  }
  if (gap > longest_gap_) {
    longest_gap_ = gap;
    line_after_longest_gap_ = record.line;
  }
  capped_time_ += gap;
  record.time = scale_ == 1 ? capped_time_ : scaled_time(capped_time_, scale_);
}

// By all rows read, so that a selection of a few requests is judged like the whole trace.
std::string TraceStream::doubt_about_time_unit() const {
  if (!unit_guessed_ || order_.rows_read() < enough_to_judge || order_.span_read() == 0) return {};
  constexpr double beyond_real_captures = 200'000;
  const double rate = static_cast<double>(order_.rows_read()) / trace_seconds(order_.span_read());
  if (rate <= beyond_real_captures) return {};
  return fmt::format(
      "does not state the unit of its times, and with {} it has {:.0f} requests a second, which "
      "few captures reach",
      reader_.time_unit().name, rate);
}

std::string TraceStream::finish() {
  if (const std::string doubt = doubt_about_time_unit(); times_matter_ && !doubt.empty()) {
    throw InputError(
        fmt::format("{}: the trace {}; give --time-unit s, ms, us or ns (trace.time_unit)",
                    reader_.name(), doubt));
  }
  return fmt::format("{:016x}", reader_.finish());
}

std::string TraceStream::longest_pause() const {
  return fmt::format("its longest pause, {}, comes before line {}", readable_span(longest_gap_),
                     line_after_longest_gap_);
}

TraceRemarks TraceStream::remarks() const {
  TraceRemarks remarks;
  remark_on_reading(remarks);
  reader_.remark(remarks);
  order_.remark(remarks);
  remark_on_changes(remarks);
  return remarks;
}

void TraceStream::remark_on_reading(TraceRemarks& remarks) const {
  const double rate =
      recorded_duration_ == 0 ? 0 : static_cast<double>(given_) / trace_seconds(recorded_duration_);
  remarks.notes.push_back(fmt::format(
      "{} is read as {} with times in {}: {} request(s) in {}{}{}.", reader_.name(),
      reader_.format().name, reader_.time_unit().name, given_, readable_span(recorded_duration_),
      rate == 0 ? "" : fmt::format(", {:.{}f} a second", rate, rate < 10 ? 3 : 0),
      unit_guessed_ ? "; --time-unit changes that" : ""));

  if (const std::string doubt = doubt_about_time_unit(); !doubt.empty())
    remarks.notes.push_back("It " + doubt + ".");
  if (given_ < enough_to_judge) return;
  // Rounded so, traces/synthetic-oltp.spc has 38 times its mean latency on consumer-nvme.
  const bool whole_seconds = reader_.time_unit().picoseconds == ps_per_second &&
                             recorded_duration_ > 0 && recorded_duration_ % ps_per_second == 0;
  if (whole_seconds && !reader_.format().whole_seconds && !spread_ && without_gap_ > given_ / 2) {
    remarks.warnings.emplace_back(
        "Most requests share their time with the one before, as when a spreadsheet rounds times to "
        "whole seconds; use the original file, or set trace.spread=on.");
  }
  if (longest_gap_ > TraceTime{3600} * ps_per_second && longest_gap_ > capped_time_ / 10 * 9) {
    remarks.warnings.push_back(fmt::format(
        "The trace is nearly all one pause, as if a time were wrong: {}; {}trace.max_gap "
        "shortens it.",
        longest_pause(), max_gap_ == Time{} ? "" : "a smaller "));
  }
}

void TraceStream::remark_on_changes(TraceRemarks& remarks) const {
  std::vector<std::string> kept;
  if (!wanted_devices_.empty()) kept.push_back("of device(s) " + join(wanted_devices_, ", "));
  if (from_ != Time{}) kept.push_back("from " + readable_time(from_));
  if (until_ != Time{}) kept.push_back("before " + readable_time(until_));
  if (skip_ != 0) kept.push_back(fmt::format("after the first {}", skip_));
  if (limit_ != 0) kept.push_back(fmt::format("up to a count of {}", limit_));
  if (!kept.empty()) remarks.notes.push_back("Those are the requests " + join(kept, ", ") + ".");
  if (spread_requests_ > 0) {
    remarks.notes.push_back(fmt::format(
        "{} request(s) that share a time with another are spread evenly over the following 1 {}; "
        "trace.spread=off leaves them together.",
        spread_requests_, reader_.time_unit().name));
  }
  if (max_gap_ != Time{}) {
    remarks.notes.push_back(
        fmt::format("{} pause(s) are shortened to {}.", capped_gaps_, readable_time(max_gap_)));
  }
  if (scale_ != 1) remarks.notes.push_back(fmt::format("Times are multiplied by {}.", scale_));
}

}  // namespace ssdtlm
