#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <type_traits>
#include <utility>

#include <systemc>

#include "hw/base/kernel/time_queue.hpp"
#include "hw/base/util/cache_hint.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/fifo.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {

inline Time from_sc(const sc_core::sc_time& time) { return Time{time.value()}; }
/// As sc_time::from_value, without its call into the library.
inline sc_core::sc_time to_sc(Time time) {
  using Ticks = sc_core::sc_time::value_type;
  static_assert(std::is_standard_layout_v<sc_core::sc_time> &&
                sizeof(sc_core::sc_time) == sizeof(Ticks));
  sc_core::sc_time converted;
  *reinterpret_cast<Ticks*>(&converted) = time.count();
  return converted;
}

class Timer;

/// The one queue of everything that is due in a drive: hardware timers and thread wake-ups.
///
/// Entries fire in order of time and then of arming, so no result depends on the order in which
/// the kernel runs processes. One process at a time works the queue: a method when time has moved
/// on, and after that each thread that falls asleep, which saves the switch back to the method.
class EventQueue : public sc_core::sc_module {
 public:
  explicit EventQueue(const sc_core::sc_module_name& name);

  [[nodiscard]] Time now() const { return from_sc(*now_); }

  /// The annotated delay of a transaction that takes effect at `at`.
  [[nodiscard]] sc_core::sc_time delay_until(Time at) const { return to_sc(at - now()); }

  /// When a transaction with that annotated delay takes effect.
  [[nodiscard]] Time time_after(const sc_core::sc_time& delay) const {
    return now() + from_sc(delay);
  }

  /// Temporal decoupling with an unbounded quantum: from now on it keeps its own time, and goes
  /// from one instant to the next without the kernel. Only if no module looks at the kernel's
  /// clock.
  void run_ahead();

  /// When the last entry fired. The kernel's clock can be later, after a cancelled one.
  [[nodiscard]] Time last_activity() const { return last_activity_; }

  /// How often the kernel has run the method or resumed a thread.
  [[nodiscard]] std::uint64_t activations() const { return activations_; }

  /// Fires nothing more, so that the simulation runs out of events.
  void halt() { halted_ = true; }

  /// Pauses the kernel whenever nothing is left to fire and `done` holds. A user's module with a
  /// clock or a refresh would never let it run out of events.
  void pause_when_idle(std::function<bool()> done) { done_ = std::move(done); }

  /// Throws the fault, and keeps it as `failure`. For code that a user's own process can call.
  [[noreturn]] void fail(const Fault& fault);

  /// The exception that left the model, with its type. The kernel passes on only its text.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

 private:
  friend class Timer;
  friend class Thread;

  struct Entry {
    Time at;
    std::uint64_t ticket;
    Timer* timer;

    bool operator>(const Entry& other) const {
      return (Wide{at.count()} << 64U | ticket) > (Wide{other.at.count()} << 64U | other.ticket);
    }
    [[nodiscard]] bool cancelled() const;
  };

  void schedule(Timer& timer, Time at);
  Timer* take_due();
  /// Fires timers until a thread's turn comes, and returns its event; null when the instant is
  /// over.
  sc_core::sc_event* fire_due();
  void on_due();
  void note_failure();

  const sc_core::sc_time* now_;  ///< The kernel's, or its own.
  sc_core::sc_time own_now_;
  TimeQueue<Entry> future_;
  Fifo<Entry> present_;
  Fifo<Entry> end_of_instant_;
  std::uint64_t tickets_ = 0;
  std::uint64_t activations_ = 0;
  std::size_t threads_ = 0;
  Time last_activity_{};
  bool being_worked_ = false;
  bool halted_ = false;
  std::exception_ptr failure_;
  std::function<bool()> done_;
  sc_core::sc_event due_;
};

/// Calls a function at a chosen time. Arming it again replaces the earlier time.
class Timer {
 public:
  /// An arbiter decides `last`: when everything else of that instant has happened.
  enum class Turn : std::uint8_t { in_order, last };

  Timer(EventQueue& event_queue, std::function<void()> action, Turn turn = Turn::in_order)
      : event_queue_(event_queue), action_(std::move(action)), turn_(turn) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void fire_at(Time at) { event_queue_.schedule(*this, at); }
  void cancel() { ticket_ = 0; }
  [[nodiscard]] bool armed() const { return ticket_ != 0; }

 private:
  friend class EventQueue;
  friend class Thread;

  EventQueue& event_queue_;
  std::function<void()> action_;
  sc_core::sc_event* thread_event_ = nullptr;
  std::uint64_t ticket_ = 0;
  Turn turn_;
};

/// A SystemC thread that sleeps and wakes on the event queue. Its body begins at the first wake-up,
/// and never returns.
class Thread {
 public:
  Thread(EventQueue& event_queue, std::function<void()> body);

  void wake_at(Time at) { alarm_.fire_at(at); }
  /// A hint that speeds up the simulator: it will soon wake from a long sleep.
  void prefetch() const {
    load_soon(&wake_, sizeof wake_);
    load_soon(process_, 6 * cache_line);
    load_soon(stack_ - 4 * cache_line, 16 * cache_line);
  }

  /// Only the thread itself may call this.
  void sleep();

 private:
  EventQueue& event_queue_;
  sc_core::sc_event wake_;
  Timer alarm_;
  const void* process_ = nullptr;
  const char* stack_ = nullptr;  ///< Where it stood at the last sleep.
};

}  // namespace ssdtlm
