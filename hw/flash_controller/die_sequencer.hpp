#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/base/latency/holders.hpp"
#include "hw/context.hpp"
#include "hw/flash_controller/scheduler.hpp"
#include "hw/nand/nand_features.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

class QueuedController;

/// Drives one die: takes operations from its queue, and turns them into tenures of the bus.
///
/// It is a state machine whose states are member functions. Each ends by naming the next, which
/// runs at a time, at the grant of a tenure, or when the die is ready.
class DieSequencer {
 public:
  DieSequencer(QueuedController& controller, HardwareContext& context, std::uint32_t channel,
               std::uint32_t die);

  /// The operation may start when its latency breakdown's clock has come.
  void enqueue(FlashOp& op);
  /// A program whose DMA has not ended starts only after `data_arrived`.
  void await_data(const FlashOp& op) { without_data_.push_back(&op); }
  void data_arrived(const FlashOp& op);

  /// Returns the operations that have not begun.
  void drop_queue();
  [[nodiscard]] bool at_rest() const {
    return idle_ && queue_.empty() && free_at_ <= event_queue_.now();
  }

  /// The bus has granted this die's tenure, and the die has taken it.
  void on_granted(Time released, Time ready) {
    released_at_ = released;
    ready_at_ = ready;
    wants_bus_ = false;
    (this->*state_)();
  }

  /// Since when it has been waiting for the bus; the present if it is not.
  [[nodiscard]] Time wants_bus_since() const {
    return wants_bus_ ? tenure_.requested : event_queue_.now();
  }

 private:
  using State = void (DieSequencer::*)();

  /// Why the sequencer waits for ready. Only after a program or erase must it read the status.
  enum class Awaited : std::uint8_t { data, status };

  // Choosing work, using the bus, and waiting.
  void start_next();
  void take(std::size_t place, OpGroup& group);
  /// Takes the next operations into `next_` if they can follow the current ones as a cache
  /// operation.
  bool take_follower();
  [[nodiscard]] bool lacks_data(const FlashOp* op) const;
  void begin();
  void finish_at(Time end);
  void continue_at(Time at, State next);
  void add_steps(const OpGroup& group, OnfiCommand per_plane, OnfiCommand last);
  void request_bus(State next);
  void request_bus(OnfiCommand command, State next);
  void charge(FlashOp& op, Time array_done, Awaited awaited = Awaited::data) const;
  [[nodiscard]] Time oldest_wait() const;
  void start_array(OpGroup& group);
  void await_ready(Awaited awaited, State next);
  void keep_waiting();
  void read_status();
  void on_status();

  // Reads.
  void begin_read();
  void on_read_started();
  void on_sensed();
  void on_cache_command();
  void output_next();
  void on_output();

  // Programs, copy-backs and erases, and their suspension.
  void begin_program();
  void begin_copy_back();
  void on_copy_back_read();
  void program_copy();
  void on_write_started();
  void on_written();
  void finish_writes(OpGroup& group);
  [[nodiscard]] bool may_suspend() const;
  [[nodiscard]] bool read_would_suspend() const;
  void suspend();
  void on_suspend_command();
  void serve_suspension();

  QueuedController& controller_;
  EventQueue& event_queue_;
  NandFeatures features_;
  std::uint32_t most_planes_;
  Time poll_interval_;
  std::uint32_t most_suspends_ = 0;
  std::uint32_t most_reads_in_suspension_ = 0;
  std::unique_ptr<Scheduler> scheduler_;
  DieQueue queue_;

  State state_ = nullptr;
  State when_ready_ = nullptr;
  Awaited awaited_ = Awaited::data;
  bool idle_ = true;
  bool interruptible_ = false;  ///< A timer runs, which a new read may bring forward to suspend.
  bool in_cache_read_ = false;
  bool wants_bus_ = false;
  bool starved_ = false;  ///< The current group waits for a DMA.
  Time free_at_{};
  Time released_at_{};  ///< The end of its last tenure.
  Time ready_at_{};     ///< When the die is ready after that.
  Timer timer_;
  TenurePayload tenure_;
  Holders holders_{[this] { return oldest_wait(); }};

  OpGroup current_;
  OpGroup next_;      ///< Follows in a cache operation.
  OpGroup previous_;  ///< A cache program whose status is still to come.
  OpGroup suspended_;
  std::vector<const FlashOp*> without_data_;
  std::size_t outputs_done_ = 0;
  std::uint32_t suspends_ = 0;
  std::uint32_t reads_in_suspension_ = 0;

  TimeSum& queue_wait_;
  std::uint64_t& overtakes_;
  std::uint64_t& busy_polls_;
  Signal queue_signal_;
};

}  // namespace ssdtlm
