#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/latency/holders.hpp"
#include "hw/context.hpp"
#include "hw/flash_controller/bus_stalls.hpp"
#include "hw/flash_controller/op_group.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

class QueuedController;

/// Turns operations into tenures of the bus, for a die or a group of its planes. This class has
/// the use of the bus, the wait for the die, and reads.
///
/// It is a state machine whose states are member functions. Each ends by naming the next, which
/// runs at a time, at the grant of a tenure, or when the die is ready.
class Sequencer {
 public:
  struct BusRequest : TenurePayload {
    Sequencer* sender = nullptr;
  };

  Sequencer(QueuedController& controller, HardwareContext& context, std::uint32_t channel,
            std::uint32_t die);
  Sequencer(const Sequencer&) = delete;
  Sequencer& operator=(const Sequencer&) = delete;
  virtual ~Sequencer() = default;

  /// The bus has granted its tenure, and the die has taken it.
  void on_granted(Time released, Time ready) {
    released_at_ = released;
    ready_at_ = ready;
    wants_bus_ = false;
    note_stall();
    (this->*state_)();
  }

  /// Since when it has been waiting for the bus; the present if it is not.
  [[nodiscard]] Time wants_bus_since() const {
    return wants_bus_ ? tenure_.requested : event_queue_.now();
  }

  /// From now on, whoever waits for its planes waits for that class.
  void held_by(TrafficClass traffic_class) { holders_.hold(event_queue_.now(), traffic_class); }

 protected:
  using State = void (Sequencer::*)();

  /// Why the sequencer waits for ready. Only after a program or erase must it read the status.
  enum class Awaited : std::uint8_t { data, status };

  /// Takes the next reads into `next_` if they can follow the current ones as a cache read.
  virtual bool take_next_read() = 0;
  /// ECC has failed on it.
  virtual void retry(FlashOp& op) = 0;
  /// The current group is done. This call can come from the bus, on the backward path.
  virtual void finish_at(Time end) = 0;
  /// It would wait for a status until `next`. Returns true if it has set another state instead.
  virtual bool interrupts_wait(Time /*next*/) { return false; }
  /// How far back the wait of an operation for these planes can reach.
  [[nodiscard]] virtual Time oldest_wait() const = 0;

  template <class Derived>
  void continue_at(Time at, void (Derived::*next)()) {
    state_ = static_cast<State>(next);
    timer_.fire_at(at);
  }
  template <class Derived>
  void request_bus(void (Derived::*next)()) {
    state_ = static_cast<State>(next);
    send_request();
  }
  template <class Derived>
  void request_bus(OnfiCommand command, void (Derived::*next)()) {
    tenure_.steps.clear();
    tenure_.steps.emplace_back(command, current_.ops.front());
    request_bus(next);
  }
  template <class Derived>
  void await_ready(Awaited awaited, void (Derived::*next)()) {
    awaited_ = awaited;
    when_ready_ = static_cast<State>(next);
    keep_waiting();
  }

  void add_steps(const OpGroup& group, OnfiCommand per_plane, OnfiCommand last);
  void charge(FlashOp& op, Time array_done, Awaited awaited = Awaited::data) const;
  void start_array(OpGroup& group);
  void keep_waiting();
  void begin_read();

  QueuedController& controller_;
  EventQueue& event_queue_;
  NandFeatures features_;
  bool interruptible_ = false;  ///< A timer runs, which a new read may bring forward to suspend.
  Time released_at_{};          ///< The end of its last tenure.
  Timer timer_;
  BusRequest tenure_;
  OpGroup current_;
  OpGroup next_;  ///< Follows in a cache operation.
  /// The sequencers whose operations must wait for this one's.
  std::vector<Sequencer*> rivals_;

 private:
  void send_request();
  void note_stall();
  void charge_die_wait(LatencyBreakdown& breakdown) const;
  void read_status();
  void on_status();

  void add_read_steps(const OpGroup& group, OnfiCommand last);
  void on_read_started();
  void on_sensed();
  void on_cache_command();
  void output_next();
  void on_output();

  Time poll_interval_;
  State state_ = nullptr;
  State when_ready_ = nullptr;
  Awaited awaited_ = Awaited::data;
  bool in_cache_read_ = false;
  bool wants_bus_ = false;
  Time ready_at_{};  ///< When the die is ready after its last tenure.
  std::size_t outputs_done_ = 0;
  Holders holders_{[this] { return oldest_wait(); }};
  BusStalls stalls_{[this] { return oldest_wait(); }};
  Time array_ready_at_{};  ///< As its last tenure has told.

  TimeSum& queue_wait_;
  std::uint64_t& busy_polls_;
};

}  // namespace ssdtlm
