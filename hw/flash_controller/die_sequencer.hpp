#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hw/flash_controller/plane_sequencer.hpp"
#include "hw/flash_controller/scheduler.hpp"
#include "hw/flash_controller/word_lines.hpp"

namespace ssdtlm {

/// Drives one die: takes operations from its queue, and runs them. If the die's planes read
/// independently, it hands each read to their sequencers, and runs all else when those are idle.
class DieSequencer final : public Sequencer {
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
  [[nodiscard]] bool at_rest() const;
  /// Since when it or any of its planes has been waiting for the bus; the present if none is.
  [[nodiscard]] Time oldest_bus_wait() const;

 private:
  friend class PlaneSequencer;

  // Choosing work.
  void start_next();
  void take(std::size_t place, OpGroup& group);
  /// Takes the next operations if they can follow `running` as a cache operation.
  bool take_follower(const OpGroup& running, OpGroup& follower);
  bool take_cache_read(const OpGroup& running, OpGroup& follower) {
    return suspended_.empty() && take_follower(running, follower);
  }
  bool take_next_read() override { return take_cache_read(current_, next_); }
  void retry(FlashOp& op) override { queue_.add_in_front(op); }
  [[nodiscard]] bool lacks_data(const FlashOp* op) const;
  void begin();
  void finish_at(Time end) override;
  [[nodiscard]] Time oldest_wait() const override;

  // Independent plane reads.
  [[nodiscard]] std::size_t choose_among(PlaneSet planes) const;
  void hand_over(std::size_t read);
  void hand_over_reads();
  void planes_finished(PlaneSet planes, Time end);
  [[nodiscard]] bool planes_busy() const { return idle_planes_.bits != all_planes_; }

  // Programs, copy-backs and erases, and their suspension.
  void begin_program();
  void begin_copy_back();
  void on_copy_back_read();
  void program_copy();
  void on_write_started();
  void on_written();
  void continue_run();
  void finish_writes(OpGroup& group);
  [[nodiscard]] bool may_suspend() const;
  [[nodiscard]] bool read_would_suspend() const;
  bool interrupts_wait(Time next) override;
  void suspend();
  void on_suspend_command();
  void serve_suspension();
  void serve_suspension_by_planes();
  void resume();
  void on_resumed();

  std::uint32_t most_planes_;
  std::uint32_t most_suspends_ = 0;
  std::uint32_t most_reads_in_suspension_ = 0;
  Time suspend_interval_{};
  std::unique_ptr<Scheduler> scheduler_;
  DieQueue queue_;
  WordLines word_lines_;

  PlaneGroups groups_;
  std::vector<std::unique_ptr<PlaneSequencer>> readers_;  ///< None unless they are independent.
  std::uint64_t all_planes_ = 0;
  PlaneSet idle_planes_{&groups_};
  Time planes_free_at_{};

  bool idle_ = true;
  bool starved_ = false;       ///< The current group waits for a DMA.
  bool holding_back_ = false;  ///< It is too early to load the next word lines of a cache program.
  bool planes_serve_suspension_ = false;
  Time free_at_{};
  Time next_suspend_at_{};  ///< At the earliest.
  Time load_time_{};        ///< Of the last word lines, with their wait for the bus.

  OpGroup previous_;  ///< A cache program whose status is still to come.
  OpGroup suspended_;
  std::vector<const FlashOp*> without_data_;
  std::uint32_t suspends_ = 0;
  std::uint32_t reads_in_suspension_ = 0;

  std::uint64_t& overtakes_;
  Signal queue_signal_;
};

}  // namespace ssdtlm
