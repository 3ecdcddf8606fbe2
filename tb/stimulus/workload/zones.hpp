#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "hw/base/random.hpp"

namespace ssdtlm {

/// Stretches of a span, one after another from its start, each with a share of the requests.
class Zones {
 public:
  using ReadSize = std::function<std::uint64_t(std::string_view)>;

  Zones() = default;
  /// Reads "60/10:40/90": 60% of the requests go to the first 10% of the span. Zones without a size
  /// share what is left. With `bytes`, sizes are what that reads. Throws an InputError.
  explicit Zones(std::string_view text, const ReadSize& bytes = {});

  [[nodiscard]] bool empty() const { return zones_.empty(); }
  [[nodiscard]] std::size_t count() const { return zones_.size(); }
  /// Where the last one ends, if sizes are bytes; otherwise zero.
  [[nodiscard]] std::uint64_t bytes() const;

  /// One of `places`, which lie `step` bytes apart.
  std::uint64_t draw(Random& random, std::uint64_t places, std::uint64_t step = 1) const;

 private:
  struct Zone {
    double share_so_far;
    double begin;
    double size;
  };

  std::vector<Zone> zones_;
  bool in_bytes_ = false;
};

}  // namespace ssdtlm
