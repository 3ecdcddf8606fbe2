#include "tb/observe/results/latency_distribution.hpp"

#include <algorithm>
#include <cmath>

namespace ssdtlm {

Time LatencyDistribution::middle_of(std::size_t bucket) {
  const std::uint64_t shift = shift_of(bucket);
  return Time{((bucket - shift * per_octave) << shift) + (std::uint64_t{1} << shift) / 2};
}

double LatencyDistribution::lower_edge(std::size_t bucket) {
  const std::uint64_t shift = shift_of(bucket);
  return std::ldexp(static_cast<double>(bucket - shift * per_octave), static_cast<int>(shift)) /
         1e6;
}

void LatencyDistribution::add(Time latency) {
  const std::size_t bucket = bucket_of(latency);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  sum_ += latency.count();
  min_ = std::min(min_, latency);
  max_ = std::max(max_, latency);
  const auto value = static_cast<double>(latency.count());
  const double step = value - running_mean_;
  running_mean_ += step / static_cast<double>(count_);
  squares_ += step * (value - running_mean_);
}

void LatencyDistribution::merge(const LatencyDistribution& other) {
  if (other.count_ == 0) return;
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t bucket = 0; bucket < other.buckets_.size(); ++bucket)
    buckets_[bucket] += other.buckets_[bucket];
  const double gap = other.running_mean_ - running_mean_;
  const double share =
      static_cast<double>(other.count_) / static_cast<double>(count_ + other.count_);
  squares_ += other.squares_ + gap * gap * static_cast<double>(count_) * share;
  running_mean_ += gap * share;
  count_ += other.count_;
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

double LatencyDistribution::mean() const {
  return static_cast<double>(sum_) / static_cast<double>(count_) / 1e6;
}

double LatencyDistribution::stddev() const {
  return std::sqrt(squares_ / static_cast<double>(count_)) / 1e6;
}

double LatencyDistribution::percentile(std::uint64_t per_million) const {
  const std::uint64_t rank = divide_up(count_ * per_million, 1'000'000);
  if (rank == count_) return max();
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) ++bucket;
  return to_us(std::clamp(middle_of(bucket), min_, max_));
}

}  // namespace ssdtlm
