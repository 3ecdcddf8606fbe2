#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>

#include <boost/circular_buffer.hpp>

namespace ssdtlm {

/// Tells when translation pages are written back again and again in quick succession, as when
/// sequential writes sweep a page that has more entries than the cache.
///
/// Such a sweep writes each page equally often. With the dies taken in turn and k writes to a page,
/// the versions that last would all lie on every k-th die.
class SweepDetector {
 public:
  /// Quick succession is within one round of the planes.
  explicit SweepDetector(std::uint32_t planes) : last_round_(planes) {}

  /// Notes a write-back, and returns whether it is a rewrite in a sweep.
  bool is_rewrite_in_sweep(std::uint32_t page) {
    const bool rewrite = std::ranges::find(last_round_, page) != last_round_.end();
    last_round_.push_back(page);
    rewrites_ <<= 1;
    rewrites_[0] = rewrite;
    return rewrite && rewrites_.count() >= least_rewrites;
  }

  void reset() {
    last_round_.clear();
    rewrites_.reset();
  }

 private:
  /// A sweep makes at least 8 of 16 write-backs rewrites, and chance seldom makes 6.
  static constexpr std::size_t least_rewrites = 6;

  boost::circular_buffer<std::uint32_t> last_round_;
  std::bitset<16> rewrites_;
};

}  // namespace ssdtlm
