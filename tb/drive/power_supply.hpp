#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "firmware/core/context.hpp"
#include "firmware/recovery/recovery_figures.hpp"
#include "hw/context.hpp"
#include "hw/protocol/data.hpp"

namespace ssdtlm {

class Firmware;
class FlashController;
class HostInterface;
class MemoryBus;
class NandDie;
class SystemcHal;

/// Whoever checks what a power cut has left.
class PowerObserver {
 public:
  virtual ~PowerObserver() = default;

  /// No command that is fetched from now on is served before `checked`.
  virtual void power_failed() = 0;
  /// The drive claims to have written out, on its capacitor, all that it had completed by then.
  virtual void buffer_saved() = 0;
  /// The drive has recovered. Returns the mapping units to read back, in ascending order.
  virtual std::vector<std::uint32_t> units_to_check() = 0;
  virtual void check(std::uint32_t unit, const Data& data) = 0;
  /// The commands without a completion are fetched again next.
  virtual void checked() = 0;
};

/// What a list of PowerSupply::worn_blocks says of that block.
WornBlock wear_of(const std::vector<WornBlock>& worn, PageAddress block);

/// Cuts a drive's power as the settings ask, and brings the drive up again.
class PowerSupply {
 public:
  struct Consumers {
    SystemcHal& hal;
    Firmware& firmware;
    HostInterface& host_interface;
    const MemoryBus& memory;
    std::vector<FlashController*> controllers;
    std::vector<NandDie*> dies;
  };

  PowerSupply(HardwareContext& context, Consumers consumers);

  void observe(PowerObserver& observer) { observer_ = &observer; }
  /// The timed run begins.
  void arm();
  /// One cut besides those of the settings. Only while it is serving.
  void cut_now();
  /// No further cut comes.
  void disarm();
  /// Whether the firmware takes commands.
  [[nodiscard]] bool serving() const { return state_ == State::serving; }
  /// When the power last failed under a drive that served; zero if it never has.
  [[nodiscard]] Time last_failure() const { return failed_at_; }

  /// What the firmware knows of its blocks' wear, by plane and block.
  [[nodiscard]] std::vector<WornBlock> worn_blocks() const;
  /// The erases that have really been sent to the block.
  [[nodiscard]] std::uint32_t erases_of(PageAddress block) const;

 private:
  enum class State : std::uint8_t { serving, holding_up, off, recovering, checking };
  using Step = void (PowerSupply::*)();

  void continue_at(Time at, Step step);
  void plan_cut();
  void operation_started(Time half_done);
  void fail();
  void buffer_saved();
  void go_dark();
  void await_quiet();
  void power_up();
  void await_rest();
  void count_forgotten_wear();
  void read_back();
  void resume();

  HardwareContext& context_;
  Consumers drive_;
  PowerObserver* observer_ = nullptr;
  std::uint64_t cuts_left_;
  std::uint64_t cuts_made_ = 0;        ///< With those of the warm-up.
  std::uint64_t buffers_unsaved_ = 0;  ///< Likewise.
  Random* random_ = nullptr;           ///< Only if the spans are drawn.
  Time hold_up_;

  State state_ = State::serving;
  std::uint64_t operations_left_ = 0;  ///< Until the cut; zero if none is counted.
  Time time_is_up_ = Time::max();      ///< By `power.cut_after`.
  Time failed_at_{};
  Time powered_at_{};
  Timer cut_;
  Step step_ = nullptr;
  Timer next_step_;
  /// The counters and times from before the reading back, which is no part of the run.
  Statistics::Totals totals_;
  std::uint64_t units_read_back_ = 0;
  std::optional<std::vector<WornBlock>> worn_before_;  ///< From a cut until a recovery ends.

  struct Figures {
    Statistics& statistics;

    [[nodiscard]] std::uint64_t& count(const char* name, const char* description) const {
      return statistics.counter(std::string("power.") + name, description);
    }

    std::uint64_t& cuts = count("cuts", "Times that the power failed.");
    std::uint64_t& in_gc = count("cuts_during.gc", "Those with an operation of GC under way.");
    std::uint64_t& in_map =
        count("cuts_during.map_write", "Those with a translation page being written.");
    std::uint64_t& in_fold =
        count("cuts_during.fold", "Those while the SLC cache was being folded.");
    std::uint64_t& in_stripe =
        count("cuts_during.open_stripe", "Those with some parity only in RAM.");
    std::uint64_t& in_recovery = count("cuts_during.recovery", "Those before recovery had ended.");
    std::uint64_t& saved =
        count("buffers_saved", "Those after which the capacitor lasted to empty the buffer.");
    TimeSum& hold_up =
        statistics.duration("power.longest_hold_up_us", "The longest that this took.");
    std::uint64_t& torn_pages = count("torn_pages", "Programs that were cut short.");
    std::uint64_t& torn_blocks = count("torn_blocks", "Erases that were cut short.");
    std::uint64_t& erases_forgotten =
        count("erases_forgotten", "Erases that the firmware knew of before a cut, and not after.");
    std::uint64_t& bad_forgotten =
        count("bad_blocks_forgotten", "Likewise blocks that had failed.");
    std::uint64_t& checked = count("sectors_checked", "Sectors read back after the recoveries.");
    std::uint64_t& recoveries = count("recovery.count", "Recoveries that came to their end.");
    TimeSum& recovery = statistics.duration(
        "power.recovery.total_us", "Their time, from power to the readiness for commands.");
    TimeSum& longest = statistics.duration("power.recovery.max_us", "That of the longest.");
    TimeSum& outage = statistics.duration("power.outage_us", "Time in which no command was taken.");
    RecoveryFigures of_firmware{statistics};
  } count_{context_.statistics};
  Signal signal_;
};

}  // namespace ssdtlm
