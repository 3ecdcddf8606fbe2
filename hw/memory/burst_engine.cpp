#include "hw/memory/burst_engine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

BurstEngine::BurstEngine(EventQueue& event_queue, Socket& socket, const MemorySite& site,
                         MemoryTraits traits, Respond respond)
    : event_queue_(event_queue),
      socket_(socket),
      site_(site),
      traits_(traits),
      respond_(std::move(respond)),
      written_(traits.largest_burst),
      read_(traits.largest_burst) {
  if (traits.largest_burst < lookup_bytes || !std::has_single_bit(traits.largest_burst) ||
      traits.capacity % traits.largest_burst != 0) {
    throw InputError(
        fmt::format("{}.model: its largest burst, {}B, must be a power of two from {}B that "
                    "divides its capacity",
                    site.name, traits.largest_burst, lookup_bytes));
  }
  socket.register_nb_transport_bw(this, &BurstEngine::from_memory);
}

void BurstEngine::start(int initiator, MemoryPayload& access, Time at) {
  if (free_jobs_.empty()) free_jobs_.push_back(&jobs_.emplace_back());
  Job& job = *free_jobs_.back();
  free_jobs_.pop_back();
  job = {.initiator = initiator, .access = &access};
  ++accesses_;
  queue(job, at);
}

void BurstEngine::queue(Job& job, Time at) {
  ready_.emplace(at, &job);
  arm();
}

void BurstEngine::arm() {
  if (!ended_.empty()) {
    timer_.fire_at(event_queue_.now());
  } else if (requesting_ == nullptr && !ready_.empty()) {
    timer_.fire_at(std::max({ready_.begin()->first, free_at_, event_queue_.now()}));
  }
}

// Everything that leaves the engine does so here, and so never from within the memory's own call.
void BurstEngine::on_timer() {
  for (Job* job : std::exchange(ended_, {})) {
    respond_(job->initiator, *job->access, std::max(job->end, event_queue_.now()));
    free_jobs_.push_back(job);
    --accesses_;
  }
  if (requesting_ == nullptr && !ready_.empty() &&
      std::max(ready_.begin()->first, free_at_) <= event_queue_.now()) {
    send(*ready_.extract(ready_.begin()).mapped());
  }
  arm();
}

std::uint64_t BurstEngine::next_lookup_address(const Job& job) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::span<const std::uint64_t> offsets = job.access->table_offsets;
  const std::uint64_t address =
      job.sent < offsets.size()
          ? memory_map::tables + offsets[job.sent]
          : memory_map::heap + (++heap_lookups_ * golden_ratio >> 32U) % memory_map::heap_bytes;
  return address / lookup_bytes * lookup_bytes;
}

void BurstEngine::send(Job& job) {
  const MemoryAccess& access = *job.access;
  const bool lookup = access.kind == MemoryAccess::Kind::lookups;
  const bool write = access.kind == MemoryAccess::Kind::write;
  const std::uint64_t address = lookup ? next_lookup_address(job) : access.address + job.sent;
  const auto length = static_cast<unsigned>(
      lookup ? lookup_bytes
             : std::min(access.count - job.sent,
                        traits_.largest_burst - address % traits_.largest_burst));
  job.sent += lookup ? 1 : length;
  ++job.unanswered;
  if (!lookup && job.sent < access.count) ready_.emplace(event_queue_.now(), &job);

  Burst& burst = bursts_.acquire();
  burst.reset();  // Frees the extensions that the memory has left on it.
  burst.job = &job;
  burst.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  burst.set_address(traits_.capacity == 0 ? address : address % traits_.capacity);
  burst.set_data_ptr((write ? written_ : read_).data());
  burst.set_data_length(length);
  burst.set_streaming_width(length);
  burst.set_dmi_allowed(false);
  burst.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

  requesting_ = &burst;
  if (unanswered_++ == 0) busy_until_ = std::max(busy_until_, event_queue_.now());
  site_.busy_signal.set(1);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  const tlm::tlm_sync_enum status = socket_->nb_transport_fw(burst, phase, delay);
  if (status == tlm::TLM_ACCEPTED) return;
  const Time at = event_queue_.time_after(delay);
  end_request(at);
  if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) return;
  if (status == tlm::TLM_UPDATED) {
    phase = tlm::END_RESP;
    socket_->nb_transport_fw(burst, phase, delay);
  }
  end_burst(burst, at);
}

tlm::tlm_sync_enum BurstEngine::from_memory(tlm::tlm_generic_payload& burst, tlm::tlm_phase& phase,
                                            sc_core::sc_time& delay) {
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  const Time at = event_queue_.time_after(delay);
  if (&burst == requesting_) end_request(at);
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  end_burst(static_cast<Burst&>(burst), at);
  phase = tlm::END_RESP;
  return tlm::TLM_UPDATED;
}

void BurstEngine::end_request(Time at) {
  requesting_ = nullptr;
  free_at_ = at;
  arm();
}

void BurstEngine::end_burst(Burst& burst, Time at) {
  if (!burst.is_response_ok()) {
    event_queue_.fail(Fault(fmt::format("the {} has answered {} to {} bytes at address {:#x}",
                                        site_.name, burst.get_response_string(),
                                        burst.get_data_length(), burst.get_address())));
  }
  site_.busy += std::max(at, busy_until_) - busy_until_;
  busy_until_ = std::max(at, busy_until_);
  if (--unanswered_ == 0) site_.busy_signal.set(0, busy_until_);
  Job& job = *burst.job;
  burst.release();
  job.end = std::max(job.end, at);
  --job.unanswered;
  if (job.sent < job.access->count) {
    if (job.access->kind == MemoryAccess::Kind::lookups) queue(job, at);
  } else if (job.unanswered == 0) {
    ended_.push_back(&job);
    arm();
  }
}

}  // namespace ssdtlm
