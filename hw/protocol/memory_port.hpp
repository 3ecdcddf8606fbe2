#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "hw/base/kernel/event_queue.hpp"
#include "hw/protocol/memory_access.hpp"

namespace ssdtlm {

/// A module's way to the controller's memory.
///
/// An access begins at the clock of a latency breakdown, and moves that clock to its end. If the
/// memory cannot tell the end at once, the call returns false, and `ended` gets the `waiter` later.
class MemoryPort {
 public:
  MemoryPort(const EventQueue& event_queue, std::uint32_t ring,
             std::function<void(void* waiter)> ended);

  bool dma(MemoryAccess::Kind kind, std::uint64_t bytes, LatencyBreakdown& breakdown,
           void* waiter) {
    if (ring_offset_ + bytes > memory_map::ring_bytes) ring_offset_ = 0;
    next_->address = ring_base_ + ring_offset_;
    ring_offset_ += bytes;
    return send(kind, bytes, breakdown, waiter);
  }

  /// `table_offsets` must last until the end.
  bool look_up(std::uint64_t lookups, std::span<const std::uint64_t> table_offsets,
               LatencyBreakdown& breakdown, void* waiter) {
    next_->address =
        table_offsets.empty() ? memory_map::heap : memory_map::tables + table_offsets.front();
    next_->table_offsets = table_offsets;
    return send(MemoryAccess::Kind::lookups, lookups, breakdown, waiter);
  }

  Initiator<MemoryPort, MemoryAccess> socket{"memory"};

 private:
  struct Pending : MemoryPayload {
    LatencyBreakdown* breakdown = nullptr;
    void* waiter = nullptr;
  };

  [[gnu::always_inline]] bool send(MemoryAccess::Kind kind, std::uint64_t count,
                                   LatencyBreakdown& breakdown, void* waiter) {
    next_->kind = kind;
    next_->count = count;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = event_queue_.delay_until(breakdown.clock());
    if (socket->nb_transport_fw(*next_, phase, delay) != tlm::TLM_COMPLETED) [[unlikely]] {
      await_response(breakdown, waiter);
      return false;
    }
    breakdown.charge_until(Stage::memory, event_queue_.time_after(delay));
    return true;
  }

  void await_response(LatencyBreakdown& breakdown, void* waiter);
  tlm::tlm_sync_enum responded(MemoryPayload& access, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);

  const EventQueue& event_queue_;
  std::uint64_t ring_base_;
  std::uint64_t ring_offset_ = 0;
  PayloadPool<Pending> payloads_;
  Pending* next_ = &payloads_.acquire();
  std::function<void(void*)> ended_;
};

}  // namespace ssdtlm
