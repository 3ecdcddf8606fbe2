#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// Latencies in constant memory: exact count, mean and extremes, and percentiles within 0.4%.
class LatencyDistribution {
 public:
  static constexpr unsigned kept_bits = 8;
  static constexpr std::uint64_t per_octave = 1U << (kept_bits - 1);

  void add(Time latency);
  void merge(const LatencyDistribution& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // In microseconds; the distribution must not be empty.
  [[nodiscard]] double mean() const;
  [[nodiscard]] double stddev() const;
  [[nodiscard]] double min() const { return to_us(min_); }
  [[nodiscard]] double max() const { return to_us(max_); }
  /// The least latency that `per_million` of the requests do not exceed.
  [[nodiscard]] double percentile(std::uint64_t per_million) const;

  /// The count in each bucket, up to the last that has any.
  [[nodiscard]] const std::vector<std::uint64_t>& buckets() const { return buckets_; }
  [[nodiscard]] std::size_t first_bucket() const { return bucket_of(min_); }

  /// A bucket keeps a latency's leading eight bits, so its middle is within 1/256 of all in it.
  static std::size_t bucket_of(Time latency) {
    const unsigned shift =
        std::max(static_cast<unsigned>(std::bit_width(latency.count())), kept_bits) - kept_bits;
    return shift * per_octave + (latency.count() >> shift);
  }
  /// In microseconds.
  static double lower_edge(std::size_t bucket);

 private:
  static std::uint64_t shift_of(std::size_t bucket) {
    return std::max<std::uint64_t>(bucket / per_octave, 1) - 1;
  }
  static Time middle_of(std::size_t bucket);

  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Wide sum_ = 0;
  double running_mean_ = 0;  ///< Of Welford's method, in picoseconds.
  double squares_ = 0;
  Time min_ = Time::max();
  Time max_{};
};

}  // namespace ssdtlm
