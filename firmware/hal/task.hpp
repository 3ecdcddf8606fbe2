#pragma once

#include <array>
#include <cstdint>

#include <boost/container/small_vector.hpp>

#include "hw/base/latency/latency_breakdown.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// What carries out a firmware step: the cores, or an accelerator.
enum class Engine : std::uint8_t { cores, map_lookup, victim_search, gc_copy };

/// The price of one firmware step, and the counter of the cycles spent on it.
struct Cost {
  std::uint64_t cycles;
  std::uint64_t* spent;
  Engine engine = Engine::cores;
};

/// A running firmware thread. A function that takes one may block.
///
/// Other threads run only while this one blocks. Cycles and table lookups add up without blocking,
/// and are paid in one wait by `settle`.
class Task {
 public:
  virtual ~Task() = default;

  void spend(const Cost& cost, std::uint64_t times = 1) {
    if (cost.engine != Engine::cores) [[unlikely]] {
      jobs_owed_[raw(cost.engine)] += times;
      owes_jobs_ |= times != 0;
      return;
    }
    cycles_owed_ += cost.cycles * times;
    *cost.spent += cost.cycles * times;
  }
  /// Accesses to a list or hash table in the controller's RAM.
  void look_up(std::uint64_t accesses = 1) { lookups_owed_ += accesses; }
  /// One to an array, at that offset in the RAM that the scheme has claimed.
  void look_up_at(std::uint64_t offset) {
    ++lookups_owed_;
    table_offsets_.push_back(offset);
  }

  /// Pays what is owed. Whatever was checked before this call may have changed after it.
  void settle() {
    if (cycles_owed_ != 0 || lookups_owed_ != 0 || owes_jobs_) pay();
  }

  /// Blocks until `done()` holds, and charges the time to `stage`. Whoever makes it hold must call
  /// `wake`. `reason` is what a report of a stuck run says this thread waits for.
  template <class Condition>
  void wait_until(const Account& stage, const char* reason, Condition done) {
    if (done()) return;
    settle();
    while (!done()) {
      sleep(reason);
      charge_wait(stage);
    }
  }

  /// Ends a sleep at `at`, or now if that is later. It does nothing to a thread that is not asleep.
  virtual void wake(Time at = {}) = 0;

  /// Blocks until woken. The caller accounts for the time.
  virtual void sleep(const char* reason) = 0;

  /// Blocks until the latency breakdown's clock, which hardware has moved ahead.
  virtual void catch_up() = 0;

  [[nodiscard]] virtual Time now() const = 0;

  /// From here on this thread's time, and its flash operations, belong to that request.
  void serve(std::uint64_t request, LatencyBreakdown& breakdown) {
    request_ = request;
    breakdown_ = &breakdown;
  }
  [[nodiscard]] std::uint64_t request() const { return request_; }
  [[nodiscard]] LatencyBreakdown& breakdown() const { return *breakdown_; }

 protected:
  virtual void pay() = 0;
  /// Charges the time since the thread fell asleep.
  virtual void charge_wait(Account stage) { breakdown_->charge_until(stage, now()); }

  std::uint64_t cycles_owed_ = 0;
  std::uint64_t lookups_owed_ = 0;
  boost::container::small_vector<std::uint64_t, 4> table_offsets_;
  bool owes_jobs_ = false;
  std::array<std::uint64_t, 4> jobs_owed_{};  ///< For each Engine.

 private:
  std::uint64_t request_ = no_request;
  LatencyBreakdown* breakdown_ = nullptr;
};

}  // namespace ssdtlm
