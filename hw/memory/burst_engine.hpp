#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "hw/memory/memory_model.hpp"
#include "hw/protocol/memory_access.hpp"

namespace ssdtlm {

/// Turns DMAs and lookups into plain transactions of the base protocol, each sent at its time.
///
/// The accesses under way take turns, a burst each. The bursts of a DMA follow each other as fast
/// as the memory ends their requests; a lookup waits for the response to the one before.
class BurstEngine {
 public:
  using Socket = tlm_utils::simple_initiator_socket<BurstEngine>;
  using Respond = std::function<void(int initiator, MemoryPayload& access, Time end)>;

  BurstEngine(EventQueue& event_queue, Socket& socket, const MemorySite& site, MemoryTraits traits,
              Respond respond);

  void start(int initiator, MemoryPayload& access, Time at);
  [[nodiscard]] bool idle() const { return accesses_ == 0; }

 private:
  struct Job {
    int initiator = 0;
    MemoryPayload* access = nullptr;
    std::uint64_t sent = 0;  ///< Of the access's `count`.
    std::uint64_t unanswered = 0;
    Time end{};
  };
  struct Burst : tlm::tlm_generic_payload {
    Job* job = nullptr;
  };

  void queue(Job& job, Time at);
  void arm();
  void on_timer();
  void send(Job& job);
  [[nodiscard]] std::uint64_t next_lookup_address(const Job& job);
  tlm::tlm_sync_enum from_memory(tlm::tlm_generic_payload& burst, tlm::tlm_phase& phase,
                                 sc_core::sc_time& delay);
  void end_request(Time at);
  void end_burst(Burst& burst, Time at);

  EventQueue& event_queue_;
  Socket& socket_;
  const MemorySite& site_;
  MemoryTraits traits_;
  Respond respond_;
  Timer timer_{event_queue_, [this] { on_timer(); }};

  std::deque<Job> jobs_;
  std::vector<Job*> free_jobs_;
  std::uint64_t accesses_ = 0;
  std::multimap<Time, Job*> ready_;  ///< By the time of their next burst.
  std::vector<Job*> ended_;
  PayloadPool<Burst> bursts_;
  std::vector<unsigned char> written_;  ///< Zeros: the host's data travels as stamps.
  std::vector<unsigned char> read_;
  const Burst* requesting_ = nullptr;
  Time free_at_{};  ///< The end of the last request.
  std::uint64_t unanswered_ = 0;
  Time busy_until_{};
  std::uint64_t heap_lookups_ = 0;
};

}  // namespace ssdtlm
