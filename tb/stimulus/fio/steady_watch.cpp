#include "tb/stimulus/fio/steady_watch.hpp"

#include <cmath>
#include <numeric>

namespace ssdtlm {

bool FioSteadyWatch::completed(std::uint64_t bytes, Time latency, Time now) {
  if (now < sample_start_) return false;
  while (!met_ && now - sample_start_ >= job_->ss_interval) end_sample();
  ++requests_;
  bytes_ += static_cast<double>(bytes);
  latency_ns_ += to_ns(latency);
  return met_;
}

void FioSteadyWatch::end_sample() {
  const std::string& figure = job_->steadystate.figure;
  samples_.push_back(figure == "lat"
                         ? latency_ns_ / std::max(requests_, 1.0)
                         : (figure == "bw" ? bytes_ : requests_) / to_seconds(job_->ss_interval));
  sample_start_ += job_->ss_interval;
  requests_ = bytes_ = latency_ns_ = 0;
  if (samples_.size() < job_->ss_duration / job_->ss_interval) return;
  met_ = criterion() < job_->steadystate.limit;
  samples_.pop_front();
}

/// The slope of the least squares, or the largest distance from the mean.
double FioSteadyWatch::criterion() const {
  const auto count = static_cast<double>(samples_.size());
  const double mean = std::reduce(samples_.begin(), samples_.end()) / count;
  double distance = 0;
  double moment = 0;
  double place = -(count - 1) / 2;
  for (const double sample : samples_) {
    distance = std::max(distance, std::abs(sample - mean));
    moment += place++ * sample;
  }
  const double slope = std::abs(moment) * 12 / (count * (count * count - 1));
  return (job_->steadystate.slope ? slope : distance) *
         (job_->steadystate.relative ? 100 / mean : 1);
}

}  // namespace ssdtlm
