#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tb/stimulus/fio/pattern.hpp"

namespace ssdtlm {

/// A thread's rates: when each direction may send again, and whether it has kept its minimum.
class FioPace {
 public:
  explicit FioPace(const FioThreadPlan& plan);

  void restart(Time at);
  void sent(const FioRequest& request);
  /// With `rate_ignore_thinktime`, that time is not made up for.
  void thought(HostOp op, Time time);

  /// A mix turns to the other direction if that is due sooner. Returns how long to sleep first.
  TimeSum pause_before(HostOp& op, Time now) const;
  /// How late the latest direction with a rate is.
  [[nodiscard]] Time lag(Time now) const;

  /// The complaint, if a direction has fallen below `rate_min` or `rate_iops_min`.
  std::optional<std::string> completed(const FioRequest& request, Time now);

 private:
  struct Direction {
    TimeSum due{};
    TimeSum origin{};  ///< When it had sent no bytes.
    std::uint64_t bytes = 0;
    // Since its last check against the minimum.
    std::optional<Time> checked;
    std::uint64_t done = 0;
  };

  const FioJob* job_;
  Random random_;
  Time start_{};
  PerDirection<Direction> directions_{};
};

}  // namespace ssdtlm
