#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ssdtlm {

/// A keyed shuffle of the numbers below `size` that needs no table, and runs both ways. It mixes
/// the bits of the next power of two, and does so again while the result is too large.
///
/// Snapshots hold only its key, so its results are a stored format.
class Permutation {
 public:
  Permutation(std::uint32_t size, std::uint64_t key)
      : size_(size),
        mask_(static_cast<std::uint32_t>(std::bit_ceil(std::uint64_t{size}) - 1)),
        shift_(std::max(1, (static_cast<int>(std::bit_width(mask_)) + 1) / 2)),
        key_(key) {}

  [[nodiscard]] std::uint32_t operator()(std::uint32_t number) const {
    do {
      for (int round = 0; round < rounds; ++round) {
        number = (number ^ key_of(round)) * factor & mask_;
        number ^= number >> shift_;
      }
    } while (number >= size_);
    return number;
  }

  [[nodiscard]] std::uint32_t inverse(std::uint32_t number) const {
    do {
      for (int round = rounds; round-- > 0;) {
        number ^= number >> shift_;
        number = (number * inverse_factor ^ key_of(round)) & mask_;
      }
    } while (number >= size_);
    return number;
  }

 private:
  static constexpr int rounds = 3;
  static constexpr std::uint32_t factor = 0x7feb352d;
  static constexpr std::uint32_t inverse_factor = 0x1d69e2a5;
  static_assert(factor * inverse_factor == 1);

  [[nodiscard]] std::uint32_t key_of(int round) const {
    return static_cast<std::uint32_t>(key_ >> 16 * round);
  }

  std::uint32_t size_;
  std::uint32_t mask_;
  int shift_;
  std::uint64_t key_;
};

}  // namespace ssdtlm
