#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hw/channel/channel_bus.hpp"
#include "hw/energy.hpp"
#include "hw/flash_controller/flash_controller.hpp"
#include "hw/memory/memory_bus.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/check/monitor/onfi_monitor.hpp"

namespace ssdtlm::test {

/// One channel with one die of 4 planes, under the ONFI monitor, whose firmware is the test. Only
/// the array and the data take time: tR is 50 us, tPROG 500 us, and a page of 16 KiB crosses the
/// bus in 16 us. A test builds all its rigs, and then calls `sc_start` once. Times are in us.
class FlashRig : public sc_core::sc_module {
 public:
  /// `words` are settings, KEY=VALUE, on top of `plain`.
  explicit FlashRig(const std::string& words,
                    const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("rig"));

  /// An operation that nobody submits. A read is for the first 4 KiB.
  FlashOp& make(FlashCommand command, std::uint32_t plane, std::uint32_t block, std::uint32_t page);
  FlashOp& submit(double us, FlashCommand command, std::uint32_t plane, std::uint32_t block = 0,
                  std::uint32_t page = 0);
  FlashOp& read(double us, std::uint32_t plane, std::uint32_t block = 1, std::uint32_t page = 0) {
    return submit(us, FlashCommand::read, plane, block, page);
  }
  /// The three pages of that word line of block 0, in each of the first planes.
  std::vector<FlashOp*> word_lines(double us, std::uint32_t planes, std::uint32_t line = 0);
  void at(double us, std::function<void()> action);

  /// Goes past controller and bus. Returns the die's complaint, or nothing.
  std::string tell_die(double us, std::vector<OnfiStep> steps);

  static double end(const FlashOp& op) { return to_us(op.breakdown.clock()); }
  static double stage(const FlashOp& op, Stage stage) {
    return to_us(op.breakdown.stages().total(stage));
  }
  /// A figure of the results, for a run of that length.
  [[nodiscard]] double figure(const std::string& name, double us = 1) const;
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] std::size_t outstanding() const { return outstanding_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  NandDie& die() { return *die_; }
  FlashController& controller() { return *controller_; }

 private:
  tlm::tlm_sync_enum returned(FlashPayload& op, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  Settings settings_;
  Geometry geometry_{settings_};
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  EventQueue event_queue_{"event_queue"};
  HardwareContext context_{{settings_, geometry_, statistics_, signals_, random_}, event_queue_};
  Initiator<FlashRig, FlashOp> socket_{"socket"};
  MemoryBus memory_{"memory", context_, [](auto& port) -> auto& { return port; }};
  std::unique_ptr<FlashController> controller_ = make_flash_controller("controller", context_, 0);
  ChannelBus bus_{"bus", context_, 0};
  std::unique_ptr<NandDie> die_ = chosen_die(settings_).make("die", context_, {});
  OnfiMonitor monitor_{context_};
  std::deque<FlashPayload> ops_;
  std::deque<Timer> timers_;
  std::size_t outstanding_ = 0;
};

}  // namespace ssdtlm::test
