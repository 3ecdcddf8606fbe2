#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/base/util/fifo.hpp"
#include "hw/context.hpp"
#include "hw/host/host_protocol.hpp"
#include "hw/host/link.hpp"
#include "hw/host/queue_arbiter.hpp"
#include "hw/protocol/service.hpp"

namespace ssdtlm {

/// The drive's front end: queue pairs, arbitration, command fetch, DMA and interrupts.
///
/// With SATA the queues are those of the host's driver, and the command slots are the NCQ tags.
class HostInterface : public sc_core::sc_module {
 public:
  HostInterface(const sc_core::sc_module_name& name, HardwareContext& context,
                std::uint64_t capacity_sectors);

  /// Follows the base protocol; END_REQ is held back while the request's queue is full.
  tlm_utils::passthrough_target_socket<HostInterface> host{"host"};
  Initiator<HostInterface, HostCommand> firmware{"firmware"};
  ServicePort memory;

  /// Makes a queue pair for each weight. Without this call there is one. Only during elaboration.
  void create_queues(std::span<const std::uint32_t> weights);

  /// While `held`, the host's requests wait as they do for a full queue.
  void hold_host(bool held);
  /// As b_transport for a thread of the event queue, and also while the host is held. Its queue
  /// must have room.
  void execute(tlm::tlm_generic_payload& request, Thread& caller);

  /// The commands that may be outstanding at once in each queue.
  [[nodiscard]] std::uint32_t queue_depth() const { return queue_depth_; }

  /// Whether a completion is on its way to the host.
  [[nodiscard]] bool completing() const;
  /// After a power cut: fetches once more, in their order, the commands that have no completion.
  void fetch_again();

  /// Adds a line for each command that is outstanding.
  void describe_outstanding(std::vector<std::string>& lines) const;

 private:
  enum class Progress : std::uint8_t { submitted, fetching, in_service, completing, interrupting };

  struct QueuePair;

  struct Entry : CommandPayload {
    explicit Entry(HostInterface& owner);

    tlm::tlm_generic_payload* request = nullptr;
    QueuePair* pair = nullptr;
    Progress progress = Progress::submitted;
    /// Anything else: the command is refused, and only waits for its turn to respond.
    tlm::tlm_response_status verdict = tlm::TLM_OK_RESPONSE;
    bool blocking = false;
    std::uint64_t fetch_number = 0;
    Thread* caller = nullptr;  ///< Of a blocking command that did not come through the socket.
    std::unique_ptr<sc_core::sc_event> completed;  ///< Made for its first blocking call.
    Timer timer;
  };

  struct QueuePair {
    QueuePair(HostInterface& owner, std::size_t number);

    Fifo<Entry*> submitted;
    std::vector<Entry*> unannounced;  ///< Completions that wait for an interrupt.
    std::uint32_t outstanding = 0;
    Timer coalescing;
    std::uint64_t& fetched;
    Signal outstanding_signal;
    Signal submitted_signal;
    Signal unannounced_signal;
  };

  struct Interrupts {
    static std::optional<Interrupts> if_enabled(const Settings& settings);

    Time latency;
    std::uint32_t threshold;
    Time longest_wait;
  };

  tlm::tlm_sync_enum from_host(tlm::tlm_generic_payload& request, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);
  void block_host(tlm::tlm_generic_payload& request, sc_core::sc_time& delay);
  bool deny_direct_access(tlm::tlm_generic_payload& request, tlm::tlm_dmi& access);
  Entry& decode(tlm::tlm_generic_payload& request, Time at);
  tlm::tlm_sync_enum refuse(Entry& entry, tlm::tlm_phase& phase);
  void serve_blocking(tlm::tlm_generic_payload& request, Thread* caller);
  [[nodiscard]] bool must_wait(const Entry& entry) const;
  void admit_held_back();
  tlm::tlm_sync_enum from_firmware(CommandPayload& command, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay);
  void submit(Entry& entry);
  void request_fetch();
  void fill_slots();
  Entry& take_submitted();
  [[nodiscard]] bool runs_alone(const Entry& entry) const;
  void fetch(Entry& entry);
  void hand_to_firmware(Entry& entry);
  void move_data(Entry& entry);
  void finish(Entry& entry);
  void interrupt(QueuePair& pair);
  void deliver(Entry& entry);
  void respond();
  void end_response(Time at);

  HardwareContext& context_;
  Namespaces namespaces_;
  bool sata_;
  bool trims_run_alone_;
  std::uint32_t queue_depth_;
  std::uint32_t slots_;
  std::optional<Interrupts> interrupts_;
  Link link_;
  PayloadPool<Entry> entries_;
  std::vector<std::unique_ptr<QueuePair>> pairs_;
  std::optional<QueueArbiter> arbiter_;  ///< Only with several queues.
  Timer arbitration_;
  Fifo<Entry*> responses_;
  Entry* alone_ = nullptr;  ///< A command that NCQ cannot queue, from its turn to its end.
  Fifo<Entry*> held_back_;  ///< Requests that no queue has taken yet.
  bool host_held_ = false;
  bool end_request_due_ = false;
  Entry* responding_ = nullptr;
  std::uint32_t unfetched_ = 0;  ///< In all submission queues.
  std::uint32_t slots_in_use_ = 0;
  std::uint64_t commands_ = 0;
  std::uint64_t fetches_ = 0;
  Time last_fetch_{};
  Timer response_gap_;
  Entry* early_ = nullptr;  ///< A request that is annotated with a time still to come.
  Timer early_arrival_;
  std::uint64_t& interrupts_raised_;
  std::uint64_t& ran_alone_;
  Signal slots_signal_;
};

}  // namespace ssdtlm
