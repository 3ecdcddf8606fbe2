#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "hw/base/latency/root_causes.hpp"

namespace ssdtlm {

/// Stages and root causes of requests, kept by latency so that those of the slowest can be told
/// apart.
class StageProfile {
 public:
  struct Means {
    Accounts<double> stages;
    RootCauses<double> roots;
  };

  void add(Time latency, const StageTimes& stages, const RootTimes& roots);

  void merge(const StageProfile& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// The means, in microseconds, of the `requests` slowest. Of requests whose latencies are within
  /// 0.8% of the last one taken, each counts with the same share.
  [[nodiscard]] Means means_of_slowest(std::uint64_t requests) const;

 private:
  /// The accounts, and then the root causes.
  static constexpr std::size_t columns = Account::count + root_cause_names.size();
  using Sums = std::array<Wide, columns>;

  struct Bucket {
    std::uint64_t count = 0;
    Time latency{};  ///< What the accounts of `times` add up to, as its root causes do.
    std::array<Time, columns> times{};
    std::unique_ptr<Sums> overflow;  ///< What would not fit them.

    [[nodiscard]] Wide sum(std::size_t column) const {
      return times[column].count() + (overflow ? (*overflow)[column] : 0);
    }
  };

  Bucket& bucket_at(std::size_t place);

  std::vector<std::unique_ptr<Bucket>> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace ssdtlm
