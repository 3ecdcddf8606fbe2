#include "hw/base/latency/root_causes.hpp"

namespace ssdtlm {

bool apportion(Time duration, const RootMix& mix, RootTimes& roots) {
  double total = 0;
  std::size_t largest = 0;
  for (std::size_t cause = 0; cause < mix.size(); ++cause) {
    total += mix[cause];
    if (mix[cause] > mix[largest]) largest = cause;
  }
  if (total <= 0) return false;
  const double scale = static_cast<double>(duration.count()) / total;
  for (std::size_t cause = 0; cause < mix.size(); ++cause) {
    if (mix[cause] <= 0 || cause == largest) continue;
    const Time part = std::min(duration, Time{static_cast<std::uint64_t>(mix[cause] * scale)});
    roots[cause] += part;
    duration -= part;
  }
  roots[largest] += duration;  // It takes the rounding.
  return true;
}

}  // namespace ssdtlm
