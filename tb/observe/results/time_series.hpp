#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "hw/base/environment.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// The run over time, in constant memory: when the intervals run out, each two become one.
class TimeSeries final : public CompletionListener {
 public:
  explicit TimeSeries(const Environment& drive);

  void completed(const Completion& completion) override;

  /// The `series` field of the results.
  [[nodiscard]] nlohmann::ordered_json to_json() const;

 private:
  /// Requests count in the interval in which they complete.
  struct Interval {
    void append(const Interval& later);

    std::uint64_t requests = 0;
    std::uint64_t bytes = 0;
    std::uint64_t bytes_written = 0;
    Wide latency = 0;
    Time max_latency{};
    // At its end.
    std::uint64_t programs_so_far = 0;
    std::optional<std::uint64_t> free_blocks;
  };

  static constexpr std::size_t most_intervals = 256;

  void sample_drive(Interval& interval) const;
  void move_on(const Completion& completion, Time now);

  std::uint32_t page_size_;
  const std::uint64_t& programs_;
  const Statistics::Figure* free_blocks_ = nullptr;
  std::vector<Interval> intervals_;
  Time origin_{};
  Time length_ = std::chrono::microseconds(1);
  Time end_{};  ///< Of the last interval.
  Time last_completion_{};
};

}  // namespace ssdtlm
