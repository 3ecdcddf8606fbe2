#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/base/latency/queue_holders.hpp"
#include "hw/context.hpp"
#include "hw/host/host_memory.hpp"
#include "hw/host/host_socket.hpp"
#include "hw/host/interrupt_line.hpp"
#include "hw/host/link.hpp"
#include "hw/host/queue_arbiter.hpp"
#include "hw/protocol/memory_port.hpp"

namespace ssdtlm {

/// The drive's front end: queue pairs, arbitration, command fetch, DMA and completions.
///
/// With SATA the queues are those of the host's driver, and the command slots are the NCQ tags.
class HostInterface : public sc_core::sc_module {
 public:
  HostInterface(const sc_core::sc_module_name& name, HardwareContext& context,
                const Namespaces& namespaces);

  HostSocket& host() { return host_; }
  Initiator<HostInterface, HostCommand> firmware{"firmware"};
  MemoryPort memory;
  /// Null unless the tables lie there.
  HostMemory* host_memory() { return host_memory_ ? &*host_memory_ : nullptr; }

  /// Makes a queue pair for each weight. Without this call there is one. Only during elaboration.
  void create_queues(std::span<const std::uint32_t> weights);

  /// The commands that may be outstanding at once in each queue.
  [[nodiscard]] std::uint32_t queue_depth() const { return queue_depth_; }

  /// Whether a completion is on its way to the host.
  [[nodiscard]] bool completing() const;
  /// After a power cut: fetches once more, in their order, the commands that have no completion.
  void fetch_again();

  /// Adds a line for each command that is outstanding.
  void describe_outstanding(std::vector<std::string>& lines) const;

  // For the HostSocket.
  [[nodiscard]] std::size_t queue_count() const { return pairs_.size(); }
  [[nodiscard]] bool has_room(std::size_t queue) const {
    return pairs_[queue]->outstanding < queue_depth_;
  }
  void submit(HostEntry& entry);
  /// The entry's timer has fired.
  void advance(HostEntry& entry);

 private:
  using Progress = HostEntry::Progress;

  struct QueuePair {
    QueuePair(HostInterface& owner, std::size_t number);

    Fifo<HostEntry*> submitted;
    std::uint32_t outstanding = 0;
    std::uint64_t& fetched;
    Signal outstanding_signal;
    Signal submitted_signal;
    InterruptLine interrupt;
  };

  void request_fetch();
  void fill_slots();
  HostEntry& take_submitted();
  [[nodiscard]] bool runs_alone(const HostEntry& entry) const;
  void charge_queueing(LatencyBreakdown& breakdown) const;
  void give_slot(HostEntry& entry);
  void fetch(HostEntry& entry);
  void hand_to_firmware(HostEntry& entry);
  tlm::tlm_sync_enum from_firmware(CommandPayload& command, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay);
  /// Returns false if the memory has not told the end yet.
  bool move_data(HostEntry& entry);
  void dma_ended(HostEntry& entry);
  void finish(HostEntry& entry);
  void deliver(HostEntry& entry);

  HardwareContext& context_;
  Namespaces namespaces_;
  HostSocket host_{*this, context_, namespaces_};
  bool sata_;
  bool trims_run_alone_;
  std::uint32_t queue_depth_;
  std::uint32_t slots_;
  Link link_;
  std::optional<HostMemory> host_memory_;
  std::vector<std::unique_ptr<QueuePair>> pairs_;
  std::optional<QueueArbiter> arbiter_;  ///< Only with several queues.
  Timer arbitration_;
  HostEntry* alone_ = nullptr;   ///< A command that NCQ cannot queue, from its turn to its end.
  std::uint32_t unfetched_ = 0;  ///< In all submission queues.
  std::uint32_t slots_in_use_ = 0;
  QueueHolders slot_holders_;
  std::uint64_t fetches_ = 0;
  Time last_fetch_{};
  std::uint64_t& ran_alone_;
  Signal slots_signal_;
};

}  // namespace ssdtlm
