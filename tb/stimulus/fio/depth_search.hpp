#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tb/stimulus/fio/job.hpp"

namespace ssdtlm {

/// `latency_target`: seeks the deepest queue that keeps it, window by window. The depth doubles
/// until a window fails, and is then bisected.
class FioDepthSearch {
 public:
  enum class Step : std::uint8_t {
    go_on,
    drain,        ///< The depth has fallen.
    last_window,  ///< The depth is found, and only what follows counts.
    done,
    hopeless,
  };

  FioDepthSearch(const FioJob& job, std::uint32_t most, Time now)
      : job_(&job), most_(most), high_(most), window_start_(now) {}

  [[nodiscard]] std::uint32_t depth() const { return depth_; }

  void completed(Time latency) {
    ++requests_;
    misses_ += latency > job_->latency_target ? 1 : 0;
  }

  Step review(Time now) {
    const bool strict = job_->latency_percentile >= 100;
    if (strict && misses_ != 0) return depth_ == 1 ? Step::hopeless : fall(now);
    if (now - window_start_ < job_->latency_window || requests_ == 0) return Step::go_on;
    const double kept =
        100 * static_cast<double>(requests_ - misses_) / static_cast<double>(requests_);
    if (kept >= job_->latency_percentile) return rise(now);
    return depth_ == 1 ? Step::go_on : fall(now);
  }

  /// What completes before this belongs to no window.
  void begin_window(Time now) {
    window_start_ = now;
    requests_ = misses_ = 0;
  }

 private:
  Step fall(Time now) {
    high_ = depth_;
    if (low_ == depth_) --low_;
    depth_ = (depth_ + low_) / 2;
    stable_ = 0;
    begin_window(now);
    return Step::drain;
  }

  Step rise(Time now) {
    low_ = depth_;
    // After three good windows just below a depth that has failed, that one is tried again.
    if (depth_ + 1 == high_ && ++stable_ == 3) {
      ++high_;
      stable_ = 0;
    }
    depth_ = std::min(most_, high_ == most_ ? 2 * depth_ : (depth_ + high_) / 2);
    begin_window(now);
    if (job_->latency_run || depth_ != low_) return Step::go_on;
    return std::exchange(found_, true) ? Step::done : Step::last_window;
  }

  const FioJob* job_;
  std::uint32_t most_;
  std::uint32_t high_;
  std::uint32_t low_ = 1;
  std::uint32_t depth_ = 1;
  std::uint32_t stable_ = 0;
  bool found_ = false;
  Time window_start_;
  std::uint64_t requests_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace ssdtlm
