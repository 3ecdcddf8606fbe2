#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hw/base/stats/statistics.hpp"

namespace ssdtlm {

/// Finds the intervals in which dies waited longest for a bus.
///
/// Its figures have one place more than it promises, in which the present interval adds up, and
/// are in no order.
class WorstWaits {
 public:
  static constexpr Time interval = std::chrono::milliseconds(1);
  static constexpr std::size_t promised = 3;

  WorstWaits(Statistics& statistics, std::uint32_t channel);

  /// So many dies have been waiting since the last call.
  void advance(Time now, std::size_t waiting) {
    if (waiting != 0) {
      if (now > end_) cross_into(now, waiting);
      add(now, waiting);
    }
    counted_until_ = now;
  }

 private:
  struct Place {
    TimeSum* from;
    TimeSum* wait;
  };

  void add(Time until, std::size_t waiting) {
    *present_.from = end_ - interval;
    *present_.wait += (until - counted_until_) * waiting;
    counted_until_ = until;
  }
  void cross_into(Time now, std::size_t waiting);

  std::array<Place, promised + 1> places_{};
  Place present_{};
  Time end_ = interval;
  Time counted_until_{};
};

}  // namespace ssdtlm
