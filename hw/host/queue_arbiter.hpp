#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace ssdtlm {

/// The weight of a queue that goes before all that have another.
inline constexpr std::uint32_t urgent_weight = 0;

/// Decides which submission queue the next command is fetched from, as in NVMe. Queues take turns
/// of at most `burst` commands.
class QueueArbiter {
 public:
  /// Round robin.
  QueueArbiter(std::size_t queues, std::uint32_t burst) : burst_(burst) {
    for (std::size_t queue = 0; queue < queues; ++queue) ordinary_.members.push_back({queue});
  }

  /// Weighted round robin with an urgent class. Each round gives a queue as many credits as its
  /// weight, and each command takes one.
  QueueArbiter(std::span<const std::uint32_t> weights, std::uint32_t burst) : burst_(burst) {
    for (std::size_t queue = 0; queue < weights.size(); ++queue) {
      if (weights[queue] == urgent_weight) {
        urgent_.members.push_back({queue});
      } else {
        ordinary_.members.push_back({queue, weights[queue]});
      }
    }
  }

  /// `waits(queue)` says whether a queue holds a command. Empty if none does.
  template <class Waits>
  std::optional<std::size_t> choose(Waits waits) {
    if (const auto queue = urgent_.choose(waits, burst_)) return queue;
    if (const auto queue = ordinary_.choose(waits, burst_)) return queue;
    // No queue that waits has credits left, which ends the round.
    for (Member& member : ordinary_.members) member.credits = member.weight;
    return ordinary_.choose(waits, burst_);
  }

 private:
  struct Member {
    std::size_t queue;
    std::uint64_t weight = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t credits = weight;
  };

  struct PriorityClass {
    template <class Waits>
    std::optional<std::size_t> choose(Waits waits, std::uint32_t burst) {
      for (std::size_t step = 0; step < members.size(); ++step) {
        const std::size_t place = (turn + step) % members.size();
        Member& member = members[place];
        if (member.credits == 0 || !waits(member.queue)) continue;
        used = step == 0 ? used + 1 : 1;
        turn = place;
        if (--member.credits == 0 || used == burst) {
          used = 0;
          ++turn;
        }
        return member.queue;
      }
      return std::nullopt;
    }

    std::vector<Member> members;
    std::size_t turn = 0;
    std::uint32_t used = 0;  ///< Commands of the present turn.
  };

  std::uint32_t burst_;
  PriorityClass urgent_;
  PriorityClass ordinary_;
};

}  // namespace ssdtlm
