#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/base/latency/stages.hpp"

namespace ssdtlm {

/// Stage times of requests, kept by latency so that those of the slowest can be told apart.
class StageProfile {
 public:
  void add(Time latency, const StageTimes& stages);

  void merge(const StageProfile& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// The means, in microseconds, of the `requests` slowest. Of requests whose latencies are within
  /// 0.8% of the last one taken, each counts with the same share.
  [[nodiscard]] Accounts<double> means_of_slowest(std::uint64_t requests) const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    Time latency{};  ///< What `times` add up to.
    StageTimes times{};
    std::unique_ptr<Accounts<Wide>> overflow;  ///< What would not fit them.

    [[nodiscard]] Wide sum(std::size_t account) const {
      return times[account].count() + (overflow ? (*overflow)[account] : 0);
    }
  };

  Bucket& bucket_at(std::size_t place);

  std::vector<std::unique_ptr<Bucket>> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace ssdtlm
