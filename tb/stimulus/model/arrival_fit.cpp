#include "tb/stimulus/model/arrival_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ssdtlm {

void ArrivalFit::add(TraceTime time) {
  const TraceTime before = std::exchange(last_, time);
  if (before < 0) return;
  const double gap = trace_seconds(time - before);
  for (Gaps* gaps : {&all_, &by_length_[static_cast<int>(4 * std::log2(1 + 1e12 * gap))]}) {
    gaps->count += 1;
    gaps->seconds += gap;
  }
  squares_ += gap * gap;
}

/// By expectation maximization, from the gaps above the mean.
ArrivalFit::Gaps ArrivalFit::long_gaps() const {
  Gaps slow{all_.count / 10, all_.seconds / 2};
  for (int round = 0; round < 500; ++round) {
    const double fast_count = all_.count - slow.count;
    const double fast_mean =
        std::max((all_.seconds - slow.seconds) / fast_count, all_.mean() / 1e6);
    Gaps next;
    for (const auto& [length, gaps] : by_length_) {
      const double odds_of_fast = fast_count / slow.count * slow.mean() / fast_mean *
                                  std::exp(gaps.mean() / slow.mean() - gaps.mean() / fast_mean);
      next.count += gaps.count / (1 + odds_of_fast);
      next.seconds += gaps.seconds / (1 + odds_of_fast);
    }
    slow = next;
  }
  return slow;
}

ArrivalFit::Result ArrivalFit::result() const {
  if (all_.seconds == 0) return {"closed"};
  const double mean = all_.mean();
  const double iops = std::clamp(1 / mean, 0.001, 1e10);
  // The squared coefficient of variation is 0 at a fixed rate, and 1 in a Poisson stream.
  const double variation = squares_ / all_.count / (mean * mean) - 1;
  if (variation < 1.15) return {variation < 0.25 ? "fixed" : "poisson", iops};

  // A burst's gap, with a pause added by chance, is such a mixture.
  const Gaps slow = long_gaps();
  const double in_burst =
      std::clamp((all_.seconds - slow.seconds) / (all_.count - slow.count), mean / 1e6, mean);
  return {"bursty", iops, std::clamp(slow.mean() / (mean - in_burst), 1.0, 1e6), mean / in_burst};
}

}  // namespace ssdtlm
