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
  /// So many to entries of that RAM which have no fixed place, such as those of a map cache.
  void look_up_entries(std::uint64_t entries) {
    (tables_in_host_ ? host_owed_.entries : lookups_owed_) += entries;
    owes_host_ |= tables_in_host_;
  }
  /// Moves a stretch of that RAM from a page buffer, or to one. It is a DMA if the host holds the
  /// tables; the controller's own memory is where the flash's DMA has the page already.
  void store_table(std::uint64_t bytes) {
    host_owed_.bytes_stored += bytes;
    owes_host_ |= tables_in_host_;
  }
  void fetch_table(std::uint64_t bytes) {
    host_owed_.bytes_fetched += bytes;
    owes_host_ |= tables_in_host_;
  }

  /// Pays what is owed. Whatever was checked before this call may have changed after it.
  void settle() {
    if (cycles_owed_ != 0 || lookups_owed_ != 0 || owes_jobs_ || owes_host_) pay();
  }

  /// Blocks until `done()` holds, and charges the time to `stage`. Whoever makes it hold must call
  /// `wake`, and counts as the holder. `reason` is what a report of a stuck run says this thread
  /// waits for.
  template <class Condition>
  void wait_until(const Account& stage, const char* reason, Condition done) {
    if (done()) return;
    settle();
    while (!done()) sleep_in(stage, reason);
  }

  /// It has taken one of many places, such as room in a buffer. Whoever it wakes has then waited
  /// for all that it does from here on, even before that wait: else it would have been done sooner.
  virtual void begin_hold() = 0;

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

  /// For the rest of its job, the thread reads the host's data before the host has asked for it.
  void begin_read_ahead() { host_cause_ = Cause::read_ahead; }
  /// The cause under which a flash operation of this thread counts.
  [[nodiscard]] Cause counted_as(Cause cause) const {
    return cause == Cause::host ? host_cause_ : cause;
  }

 protected:
  /// What has been asked of the host memory buffer.
  struct HostDebt {
    std::uint64_t entries = 0;
    std::uint64_t bytes_stored = 0;
    std::uint64_t bytes_fetched = 0;
  };

  virtual void pay() = 0;
  /// Sleeps, and charges the time to what `stage` is by then.
  virtual void sleep_in(const Account& stage, const char* reason) = 0;

  std::uint64_t cycles_owed_ = 0;
  std::uint64_t lookups_owed_ = 0;
  boost::container::small_vector<std::uint64_t, 4> table_offsets_;
  bool owes_jobs_ = false;
  bool owes_host_ = false;
  bool tables_in_host_ = false;
  Cause host_cause_ = Cause::host;
  std::array<std::uint64_t, 4> jobs_owed_{};  ///< For each Engine.
  HostDebt host_owed_;                        ///< It means nothing unless `tables_in_host_`.

 private:
  std::uint64_t request_ = no_request;
  LatencyBreakdown* breakdown_ = nullptr;
};

}  // namespace ssdtlm
