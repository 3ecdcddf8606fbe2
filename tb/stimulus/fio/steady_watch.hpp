#pragma once

#include <cstdint>
#include <deque>

#include "tb/stimulus/fio/job.hpp"

namespace ssdtlm {

/// `steadystate`: samples a figure of a thread, or of a group, until its last samples meet the
/// goal.
class FioSteadyWatch {
 public:
  FioSteadyWatch(const FioJob& job, Time start)
      : job_(&job), sample_start_(start + job.ramp_time + job.ss_ramp_time) {}

  /// Returns whether the goal has been met.
  bool completed(std::uint64_t bytes, Time latency, Time now);

 private:
  void end_sample();
  [[nodiscard]] double criterion() const;

  const FioJob* job_;
  Time sample_start_;
  double requests_ = 0;
  double bytes_ = 0;
  double latency_ns_ = 0;
  std::deque<double> samples_;
  bool met_ = false;
};

}  // namespace ssdtlm
