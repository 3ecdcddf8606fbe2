#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace ssdtlm {

/// Reads of which each begins where the one before has ended. Its clock counts all the drive's
/// reads.
struct ReadRun {
  /// Adds the read that ends before the sector `to`.
  void extend(std::uint64_t to, std::uint64_t now) {
    longest_gap = std::max(longest_gap, now - last_read);
    last_read = now;
    end = to;
    ++reads;
  }

  std::uint64_t begin = 0;
  std::uint64_t end = ~std::uint64_t{0};
  std::uint64_t reads = 0;
  std::uint64_t last_read = 0;
  std::uint64_t longest_gap = 0;
};

/// Finds runs among other reads, at a constant cost: a small hash table of where recent reads have
/// ended, in which a newer entry pushes out an older.
class RunDetector {
 public:
  /// The run that this read of sectors ends. It lasts until the next call.
  ReadRun& note(std::uint64_t begin, std::uint64_t end, std::uint64_t now) {
    ReadRun run{.begin = begin, .last_read = now};
    if (ReadRun& before = place_of(begin); before.end == begin) {
      run = before;
      before = {};
    }
    run.extend(end, now);
    return place_of(end) = run;
  }

 private:
  static constexpr unsigned bits = 6;

  ReadRun& place_of(std::uint64_t sector) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    // Mixed once more, or two runs at the same pace that have collided once would go on doing so.
    const std::uint64_t mixed = sector * golden_ratio;
    return runs_[(mixed ^ mixed >> 32U) * golden_ratio >> (64 - bits)];
  }

  std::array<ReadRun, std::size_t{1} << bits> runs_;
};

}  // namespace ssdtlm
