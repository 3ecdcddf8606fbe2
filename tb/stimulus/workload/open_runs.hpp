#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "hw/base/random.hpp"

namespace ssdtlm {

/// One of some addresses, with the latest last: the n-th latest about in proportion to 1 / n.
inline std::uint64_t draw_recent(const std::vector<std::uint64_t>& ends, Random& random) {
  const double nth = std::pow(static_cast<double>(ends.size() + 1), random.fraction());
  return ends[ends.size() - std::min(ends.size(), static_cast<std::size_t>(nth))];
}

/// Where the latest sequential runs of reads and of writes have got to. A single request is a run
/// too. The generator goes on from these, and a fit counts the requests that do.
class OpenRuns {
 public:
  enum Start : std::uint8_t { jump, sequential, resumed };

  [[nodiscard]] Start start_of(bool writes, std::uint64_t begin) const {
    const auto& open = ends(writes);
    if (writes == wrote_last_ && !open.empty() && open.back() == begin) return sequential;
    return std::ranges::find(open, begin) == open.end() ? jump : resumed;
  }

  Start add(bool writes, std::uint64_t begin, std::uint64_t end) {
    const Start start = start_of(writes, begin);
    auto& open = ends_.at(writes ? 1 : 0);
    std::erase_if(open, [&](std::uint64_t other) { return other == begin || other == end; });
    if (open.size() == most) open.erase(open.begin());
    open.push_back(end);
    wrote_last_ = writes;
    return start;
  }

  /// The latest last.
  [[nodiscard]] const std::vector<std::uint64_t>& ends(bool writes) const {
    return ends_.at(writes ? 1 : 0);
  }

 private:
  static constexpr std::size_t most = 32;

  std::array<std::vector<std::uint64_t>, 2> ends_;
  bool wrote_last_ = false;
};

}  // namespace ssdtlm
