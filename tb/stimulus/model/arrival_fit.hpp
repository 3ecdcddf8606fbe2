#pragma once

#include <cstdint>
#include <map>

#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// The generator's arrivals under which a trace's gaps are most likely.
class ArrivalFit {
 public:
  struct Result {
    const char* kind;  ///< As are the others, the value of a `workload` setting.
    double iops = 0;
    double burst_requests = 0;
    double burst_factor = 0;
  };

  void add(TraceTime time);
  [[nodiscard]] Result result() const;

 private:
  struct Gaps {
    double count = 0;
    double seconds = 0;

    [[nodiscard]] double mean() const { return seconds / count; }
  };

  /// The longer of two exponential distributions whose mixture fits best, with its part of the
  /// gaps.
  [[nodiscard]] Gaps long_gaps() const;

  std::map<int, Gaps> by_length_;  ///< Four classes to a doubling.
  Gaps all_;
  double squares_ = 0;
  TraceTime last_ = -1;
};

}  // namespace ssdtlm
