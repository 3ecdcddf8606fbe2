#pragma once

#include <cstdint>
#include <vector>

#include "firmware/hal/task.hpp"

namespace ssdtlm {

/// Orders commands that touch the same mapping units: each waits for the earlier ones that it
/// overlaps, unless both only read.
class RangeLocks {
 public:
  /// Takes its place in the order when it is made, and holds the range from the end of `wait`.
  class Hold {
   public:
    Hold(RangeLocks& locks, Task& task, std::uint32_t first, std::uint32_t last, bool exclusive);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    void wait() {
      task_.wait_until(account_, "an earlier command on the same addresses",
                       [this] { return blockers_ == 0; });
    }

   private:
    RangeLocks& locks_;
    Task& task_;
    std::size_t place_;
    std::uint64_t order_;
    std::uint32_t blockers_ = 0;
    bool blocks_others_ = false;
    Account account_{Stage::lock_wait,
                     TrafficClass::host_write};  ///< The last blocker to leave sets it.
  };

 private:
  static constexpr std::uint32_t covering_size = 1U << 16U;
  static constexpr std::uint32_t long_range = 64;
  static constexpr std::size_t few_ranges = 40;

  struct Range {
    std::uint32_t first;
    std::uint32_t last;
    bool exclusive;
    bool counted;  ///< In `covering_`.
    Hold* hold;

    [[nodiscard]] bool conflicts_with(const Range& other) const {
      // One comparison, which is nearly always false, where two would each be a coin toss.
      const bool overlap = std::uint64_t{other.last} - first <=
                           std::uint64_t{last - first} + (other.last - other.first);
      return overlap && (exclusive || other.exclusive);
    }
  };

  /// Counts the range as held, and says whether it can overlap another that is.
  bool enter(const Range& range);
  void leave(const Range& range);

  std::vector<Range> ranges_;
  /// Spares a deep queue most scans of `ranges_`: how many cover each unit, modulo the size.
  std::vector<std::uint16_t> covering_ = std::vector<std::uint16_t>(covering_size);
  std::uint32_t uncounted_ = 0;  ///< Long ranges, and those that came when there were few.
  std::uint32_t exclusive_ranges_ = 0;
  std::uint64_t holds_ = 0;
};

}  // namespace ssdtlm
