#pragma once

#include <cstdint>
#include <string>

#include "hw/base/random.hpp"

namespace ssdtlm {

/// When the generator's requests come: `workload.arrivals`.
class Arrivals {
 public:
  /// Throws an InputError if so many requests would outlast the clock.
  Arrivals(const Settings& settings, std::uint64_t requests, const std::string& stream);

  /// Zero in an open loop.
  [[nodiscard]] std::uint32_t queue_depth() const { return depth_; }

  /// The next request's time, in an open loop.
  Time next();

  [[nodiscard]] std::string description() const;

 private:
  double exponential(double mean);

  std::string kind_;
  std::uint32_t depth_ = 0;
  double iops_ = 0;
  bool even_ = false;
  // In picoseconds.
  double mean_gap_ = 0;
  double mean_pause_ = 0;
  double pause_chance_ = 0;
  Random random_;
  std::uint64_t made_ = 0;
  Time clock_{};
};

}  // namespace ssdtlm
