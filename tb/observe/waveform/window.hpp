#pragma once

#include <string_view>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// The stretch of simulated time that is recorded.
struct Window {
  Time from{};
  Time to = Time::max();

  [[nodiscard]] bool overlaps(Time start, Time end) const { return end > from && start < to; }

  /// Reads "1ms..2.5ms"; either end may be left out. Throws InputError.
  static Window parse(std::string_view text);
};

}  // namespace ssdtlm
