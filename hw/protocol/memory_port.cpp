#include "hw/protocol/memory_port.hpp"

#include <utility>

namespace ssdtlm {

MemoryPort::MemoryPort(const EventQueue& event_queue, std::uint32_t ring,
                       std::function<void(void*)> ended)
    : event_queue_(event_queue),
      ring_base_(ring * memory_map::ring_bytes % memory_map::heap),
      ended_(std::move(ended)) {
  socket.register_nb_transport_bw(this, &MemoryPort::responded);
}

void MemoryPort::await_response(LatencyBreakdown& breakdown, void* waiter) {
  next_->breakdown = &breakdown;
  next_->waiter = waiter;
  next_ = &payloads_.acquire();
}

tlm::tlm_sync_enum MemoryPort::responded(MemoryPayload& access, tlm::tlm_phase& /*phase*/,
                                         sc_core::sc_time& delay) {
  auto& pending = static_cast<Pending&>(access);
  pending.breakdown->charge_until(Stage::memory, event_queue_.time_after(delay));
  ended_(pending.waiter);
  pending.release();
  return tlm::TLM_COMPLETED;
}

}  // namespace ssdtlm
