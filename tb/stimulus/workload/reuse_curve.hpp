#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "hw/base/random.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// One of the LRU caches by whose hit ratios the settings describe a load's locality.
struct ReuseKind {
  const TextSetting& curve;
  const SizeSetting& grain;  ///< What one entry of the cache holds.
  bool writes_only;
  bool spatial;  ///< Whether its grains are regions, which hold many requests.
  /// Depths up to this come from how requests overlap and interleave, and not from the amount of
  /// data, so `workload.reuse_scale` leaves them alone.
  std::uint64_t unscaled_depth;
};

const std::array<ReuseKind, 5>& reuse_kinds();

/// `workload.write_sweeps` is a curve of the same form. Its depth is a unit's place in its sweep.
const ReuseKind& sweep_kind();

/// So that the uses in an `LruStack` can be counted in 32 bits.
inline constexpr std::uint32_t most_grains = (1U << 31U) - (1U << 16U);

/// Numbers the grains of a span from zero.
struct Grains {
  /// Throws an InputError if they are too many.
  Grains(const Settings& settings, const ReuseKind& kind, SectorSpan span);

  [[nodiscard]] std::uint32_t key_of(std::uint64_t sector) const {
    return static_cast<std::uint32_t>(sector / sectors - first);
  }
  /// The first and the last.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> keys_of(const Request& request) const {
    return {key_of(request.sector), key_of(request.sector + request.sectors - 1)};
  }
  [[nodiscard]] std::uint64_t sector_of(std::uint32_t key) const { return (first + key) * sectors; }

  std::uint64_t sectors;  ///< Of each.
  std::uint64_t first;
  std::uint32_t count = 0;
};

/// A distribution of reuse distances, as the hit ratios of LRU caches of some sizes. Those sizes
/// divide the distances into bands. The last band has the misses of the largest cache.
class ReuseCurve {
 public:
  struct Point {
    std::uint64_t depth;  ///< In grains.
    double hit_ratio;
  };

  /// Reads "1MiB:20,1GiB:85". Throws an InputError that names the setting. It leaves out the
  /// caches that would hold all of the `grains` addressed.
  ReuseCurve(const Settings& settings, const ReuseKind& kind, std::uint64_t grains);

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }
  [[nodiscard]] std::size_t band_of(std::uint64_t depth) const;

  /// Within a band but the last, the logarithm of the depth is uniform. This is the share of the
  /// band that lies at most so deep.
  [[nodiscard]] double share_within(std::size_t band, std::uint64_t deepest) const;
  /// A depth from that share, which must be above zero.
  std::uint64_t draw_depth(std::size_t band, std::uint64_t deepest, Random& random) const;
  [[nodiscard]] std::uint64_t least_depth(std::size_t band) const {
    return band == 0 ? 1 : points_[band - 1].depth + 1;
  }

  /// The hit ratio that is asked of the caches left out, beyond that of the others.
  [[nodiscard]] double hits_left_out() const { return hits_left_out_; }

 private:
  std::vector<Point> points_;
  double hits_left_out_ = 0;
};

}  // namespace ssdtlm
