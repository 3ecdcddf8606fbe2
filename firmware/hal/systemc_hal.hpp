#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "firmware/hal/hal.hpp"
#include "hw/base/kernel/event_queue.hpp"
#include "hw/protocol/core_work.hpp"
#include "hw/protocol/memory_port.hpp"
#include "hw/protocol/offload.hpp"
#include "hw/protocol/probe.hpp"
#include "hw/protocol/spans.hpp"

namespace ssdtlm {

/// The abstraction layer over TLM sockets and SystemC threads. Threads are made on demand, and
/// reused last in, first out, which keeps their stacks in the cache.
class SystemcHal final : public sc_core::sc_module, public Hal {
 public:
  /// While `untimed` holds, flash operations take the blocking transport, and no time.
  SystemcHal(const sc_core::sc_module_name& name, EventQueue& event_queue, const bool& untimed,
             Probe<ThreadSpan>& spans);
  ~SystemcHal() override;

  Target<SystemcHal, HostCommand> host_interface{"host_interface"};
  Initiator<SystemcHal, FlashOp> interconnect{"interconnect"};
  Initiator<SystemcHal, CoreWork> cores{"cores"};
  MemoryPort memory;

  using OffloadSocket = Initiator<SystemcHal, Offload>;

  /// The socket for the jobs of `engine`, each of which costs a core `hand_over`.
  OffloadSocket& add_accelerator(Engine engine, Cost hand_over);

  using HostMemorySocket = Initiator<SystemcHal, MemoryAccess>;

  /// The socket for the scheme's tables, which then do not lie behind `memory`.
  HostMemorySocket& add_host_memory();

  /// The interrupt handler for a fetched command. It must not block.
  void on_command(std::function<void(HostCommand&)> handler) { handler_ = std::move(handler); }

  /// It hears of every erase that is submitted.
  void on_erase(std::function<void(PageAddress)> handler) { erase_handler_ = std::move(handler); }

  /// They hear which blocks and pages nothing will read before their erase.
  void on_stale(std::function<void(PageAddress)> block, std::function<void(PageAddress)> page) {
    stale_block_ = std::move(block);
    stale_page_ = std::move(page);
  }

  using ContentsHandler = std::function<void(const std::shared_ptr<const PreloadedContents>&)>;

  /// They take a computed state into the dies.
  void on_preload(ContentsHandler contents,
                  std::function<void(PageAddress, const Preload&)> block) {
    preloaded_contents_ = std::move(contents);
    preloaded_block_ = std::move(block);
  }

  /// Jobs that begin from now on keep a journal, by which a wait can name its chain.
  void keep_journals() { keeps_journals_ = true; }

  /// Adds a line for each thread that is in the middle of a job.
  void describe_waiting(std::vector<std::string>& lines) const;

  /// From now on no thread runs any further, and the alarm is off.
  void cut_power();
  /// Ends every job, within this instant. The hardware must hold none of their operations.
  void discard_jobs();
  /// Only once that has happened.
  void restore_power() { power_ = Power::on; }
  [[nodiscard]] bool at_rest() const { return idle_.size() == workers_.size(); }
  /// Whether every flash operation is back.
  [[nodiscard]] bool flash_idle() const { return ops_out_ == 0; }
  /// Whether some thread has such an operation.
  [[nodiscard]] bool any_operation(const std::function<bool(const FlashOp&)>& matches) const;
  /// Those that are with the hardware.
  void for_each_operation(const std::function<void(const FlashOp&)>& visit) const;

  void start(Duty duty, std::function<void(Task&)> job) override;
  void set_alarm(Time at, std::function<void()> ring) override;
  void cancel_alarm() override { alarm_.cancel(); }
  FlashOp& acquire_op() override { return ops_.acquire(); }
  void release_op(FlashOp& op) override { static_cast<FlashPayload&>(op).release(); }
  void pause(Task& task, Time duration) override;
  void submit(FlashOp& op) override;
  void forget_block(PageAddress block) override {
    if (stale_block_) stale_block_(block);
  }
  void forget_page(PageAddress page) override {
    if (stale_page_) stale_page_(page);
  }
  void set_preloaded_contents(const std::shared_ptr<const PreloadedContents>& contents) override {
    preloaded_contents_(contents);
  }
  void preload(PageAddress block, const Preload& state) override { preloaded_block_(block, state); }
  void move_data(HostCommand& command, std::uint32_t sectors) override;
  void complete(HostCommand& command) override;

 private:
  class Worker;

  enum class Power : std::uint8_t { on, off, discarding };

  struct AcceleratorPort {
    std::unique_ptr<OffloadSocket> socket;
    Cost hand_over{};
  };

  tlm::tlm_sync_enum from_host_interface(CommandPayload& command, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay);
  tlm::tlm_sync_enum op_returned(FlashPayload& op, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum tell_host_interface(HostCommand& command, tlm::tlm_phase phase);

  EventQueue& event_queue_;
  const bool& untimed_;
  Power power_ = Power::on;
  Probe<ThreadSpan>& spans_;
  std::function<void(HostCommand&)> handler_;
  std::function<void(PageAddress)> erase_handler_;
  std::function<void(PageAddress)> stale_block_;
  std::function<void(PageAddress)> stale_page_;
  ContentsHandler preloaded_contents_;
  std::function<void(PageAddress, const Preload&)> preloaded_block_;
  std::function<void()> ring_;
  Timer alarm_{event_queue_, [this] { ring_(); }};
  PayloadPool<FlashPayload> ops_;
  std::uint64_t ops_out_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> idle_;
  Worker* running_ = nullptr;
  std::uint32_t followers_ = 0;  ///< Threads in a wait that will take its holder's root causes.
  bool keeps_journals_ = false;
  std::unordered_map<const HostCommand*, Worker*> moving_data_;
  CorePayload core_work_;
  std::array<AcceleratorPort, 4> accelerators_;  ///< For each Engine.
  OffloadPayload offload_;
  std::unique_ptr<HostMemorySocket> host_memory_;
  MemoryPayload host_access_;
};

}  // namespace ssdtlm
