#pragma once

#include <cstdint>
#include <string>

#include "hw/base/random.hpp"
#include "tb/stimulus/workload/zones.hpp"

namespace ssdtlm {

/// How often each of the places at which a request can start is chosen: `workload.distribution`.
/// It takes constant time and memory, however many places there are.
class Popularity {
 public:
  Popularity(const Settings& settings, std::uint64_t places);

  std::uint64_t draw(Random& random) const {
    if (kind_ == Kind::uniform) return random.below(places_);
    if (kind_ == Kind::zoned) return zones_.draw(random, places_);
    return kind_ == Kind::zipf ? draw_zipf(random) : draw_hot_or_cold(random);
  }

  /// For the summary; empty if it is uniform.
  [[nodiscard]] std::string description() const;

 private:
  enum class Kind : std::uint8_t { uniform, zipf, hot_cold, zoned };

  std::uint64_t draw_hot_or_cold(Random& random) const;
  std::uint64_t draw_zipf(Random& random) const;
  /// The integral of x^-theta from 1 to `rank`, and its inverse.
  [[nodiscard]] double area_to(double rank) const;
  [[nodiscard]] double rank_at(double area) const;

  std::uint64_t places_;
  Kind kind_ = Kind::uniform;
  Zones zones_;
  std::uint64_t hot_places_ = 0;
  double hot_share_ = 0;
  double theta_ = 0;
  double least_area_ = 0;
  double most_area_ = 0;
  std::uint64_t stride_ = 1;  ///< From one rank's place to the next one's.
};

}  // namespace ssdtlm
