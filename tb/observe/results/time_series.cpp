#include "tb/observe/results/time_series.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "tb/observe/results/json.hpp"

namespace ssdtlm {

void TimeSeries::Interval::append(const Interval& later) {
  requests += later.requests;
  bytes += later.bytes;
  bytes_written += later.bytes_written;
  latency += later.latency;
  max_latency = std::max(max_latency, later.max_latency);
  programs_so_far = later.programs_so_far;
  free_blocks = later.free_blocks;
}

TimeSeries::TimeSeries(const Environment& drive)
    : page_size_(drive.geometry.page_size),
      programs_(drive.statistics.count("flash.programs.total")) {
  for (const Statistics::Figure& figure : drive.statistics.figures()) {
    if (figure.name == "space.free_blocks") free_blocks_ = &figure;
  }
}

void TimeSeries::completed(const Completion& completion) {
  const HostRequest& command = completion.command;
  if (!command.measured) return;
  last_completion_ = completion.arrival + completion.latency;
  if (last_completion_ > end_ || intervals_.empty()) move_on(completion, last_completion_);
  Interval& interval = intervals_.back();
  const std::uint64_t bytes = bytes_served(command);
  ++interval.requests;
  interval.bytes += command.op == HostOp::read || command.op == HostOp::write ? bytes : 0;
  interval.bytes_written += command.op == HostOp::write ? bytes : 0;
  interval.latency += completion.latency.count();
  interval.max_latency = std::max(interval.max_latency, completion.latency);
}

void TimeSeries::sample_drive(Interval& interval) const {
  interval.programs_so_far = programs_;
  if (free_blocks_ != nullptr)
    interval.free_blocks = std::get<std::uint64_t>(free_blocks_->read({}));
}

void TimeSeries::move_on(const Completion& completion, Time now) {
  if (intervals_.empty()) {
    origin_ = completion.arrival;
    intervals_.emplace_back();
  }
  const auto intervals_until_now = [&] {
    return now == origin_ ? 1 : (now - origin_ - Time{1}) / length_ + 1;
  };
  sample_drive(intervals_.back());
  for (; intervals_until_now() > most_intervals; length_ *= 2) {
    for (std::size_t i = 0; i < intervals_.size(); ++i) {
      if (i % 2 == 0) {
        intervals_[i / 2] = intervals_[i];
      } else {
        intervals_[i / 2].append(intervals_[i]);
      }
    }
    intervals_.resize(divide_up(intervals_.size(), 2));
  }
  Interval idle;
  sample_drive(idle);
  intervals_.resize(intervals_until_now(), idle);
  const Time start = origin_ + length_ * (intervals_.size() - 1);
  end_ = start + std::min(length_, Time::max() - start);
}

Json TimeSeries::to_json() const {
  std::vector<Interval> intervals = intervals_;
  if (!intervals.empty()) sample_drive(intervals.back());
  // A sliver at the end would show a rate that means nothing.
  if (intervals.size() > 1 && end_ - last_completion_ > length_ / 2) {
    intervals[intervals.size() - 2].append(intervals.back());
    intervals.pop_back();
  }
  Json series = {{"interval_us", to_us(length_)}};
  for (const char* name : {"time_us", "iops", "mb_per_s", "mean_latency_us", "max_latency_us",
                           "write_amplification", "free_blocks"}) {
    series[name] = Json::array();
  }
  std::uint64_t programs_before = 0;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const Interval& interval = intervals[i];
    const Time start = origin_ + length_ * i;
    const double seconds =
        to_seconds(i + 1 < intervals.size() ? length_ : last_completion_ - start);
    const auto requests = static_cast<double>(interval.requests);
    const auto programs = static_cast<double>(
        interval.programs_so_far - std::exchange(programs_before, interval.programs_so_far));
    series["time_us"].push_back(to_us(start));
    series["iops"].push_back(quotient(requests, seconds));
    series["mb_per_s"].push_back(quotient(static_cast<double>(interval.bytes) / 1e6, seconds));
    series["mean_latency_us"].push_back(
        quotient(static_cast<double>(interval.latency) / 1e6, requests));
    series["max_latency_us"].push_back(requests == 0 ? Json() : Json(to_us(interval.max_latency)));
    series["write_amplification"].push_back(
        quotient(programs * page_size_, static_cast<double>(interval.bytes_written)));
    series["free_blocks"].push_back(interval.free_blocks ? Json(*interval.free_blocks) : Json());
  }
  return series;
}

}  // namespace ssdtlm
