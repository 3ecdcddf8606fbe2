#include "hw/host/host_socket.hpp"

#include <limits>
#include <utility>

#include "hw/base/util/errors.hpp"
#include "hw/host/host_interface.hpp"
#include "hw/host/host_port.hpp"

namespace ssdtlm {

HostSocket::HostSocket(HostInterface& queues, HardwareContext& context,
                       const Namespaces& namespaces)
    : queues_(queues),
      event_queue_(context.event_queue),
      completions_(context.completions),
      namespaces_(namespaces),
      advance_([&queues](HostEntry& entry) { queues.advance(entry); }),
      early_arrival_(event_queue_,
                     [this] {
                       held_back_.push(early_);
                       admit_held_back();
                     }),
      response_gap_(event_queue_, [this] { respond(); }) {
  socket.register_nb_transport_fw(this, &HostSocket::from_host);
  socket.register_b_transport(this, &HostSocket::block_host);
  socket.register_get_direct_mem_ptr(this, &HostSocket::deny_direct_access);
}

HostEntry& HostSocket::decode(tlm::tlm_generic_payload& request, Time at) {
  HostEntry& entry = entries.acquire(event_queue_, advance_);
  entry.request = &request;
  entry.blocking = false;
  entry.progress = HostEntry::Progress::submitted;
  const auto* extension = request.get_extension<HostExtension>();
  entry.breakdown.start(at, extension != nullptr ? extension->breakdown.journal() : nullptr);
  entry.verdict = decode_request(request, namespaces_, entry);
  if (entry.verdict == tlm::TLM_OK_RESPONSE && entry.queue >= queues_.queue_count())
    entry.verdict = tlm::TLM_COMMAND_ERROR_RESPONSE;
  // The extension brings its own id.
  if (entry.verdict == tlm::TLM_OK_RESPONSE && extension == nullptr) entry.id = commands_++;
  return entry;
}

bool HostSocket::must_wait(const HostEntry& entry) const {
  return !queues_.has_room(entry.queue) || host_held_ || !held_back_.empty();
}

tlm::tlm_sync_enum HostSocket::from_host(tlm::tlm_generic_payload& request, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay) {
  const Time at = event_queue_.time_after(delay);
  if (phase == tlm::END_RESP) {
    if (responding_ == nullptr || responding_->request != &request) {
      throw Fault("the host sent END_RESP for a payload whose response is not in progress");
    }
    end_response(at);
    if (!response_gap_.armed()) response_gap_.fire_at(at);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  if (end_request_due_) throw Fault("the host sent BEGIN_REQ before the last one's END_REQ");

  HostEntry& entry = decode(request, at);
  if (entry.verdict != tlm::TLM_OK_RESPONSE) return refuse(entry, phase);
  if (request.has_mm()) request.acquire();
  if (at > event_queue_.now()) {
    // Until its time has come, blocking calls may still go before it.
    early_ = &entry;
    end_request_due_ = true;
    early_arrival_.fire_at(at);
    return tlm::TLM_ACCEPTED;
  }
  if (must_wait(entry)) {
    held_back_.push(&entry);
    end_request_due_ = true;
    return tlm::TLM_ACCEPTED;
  }
  queues_.submit(entry);
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

/// TLM_COMPLETED implies a BEGIN_RESP, which has to wait while another response is in progress.
tlm::tlm_sync_enum HostSocket::refuse(HostEntry& entry, tlm::tlm_phase& phase) {
  if (responding_ == nullptr) {
    entry.request->set_response_status(entry.verdict);
    entry.release();
    return tlm::TLM_COMPLETED;
  }
  if (entry.request->has_mm()) entry.request->acquire();
  responses_.push(&entry);
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void HostSocket::block_host(tlm::tlm_generic_payload& request, sc_core::sc_time& delay) {
  // Commands contend in the order of their arrival, so an initiator that runs ahead has to wait.
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  delay = sc_core::SC_ZERO_TIME;
  serve_blocking(request, nullptr);
}

void HostSocket::serve_blocking(tlm::tlm_generic_payload& request, Thread* caller) {
  HostEntry& entry = decode(request, event_queue_.now());
  if (entry.verdict == tlm::TLM_OK_RESPONSE) {
    entry.blocking = true;
    entry.caller = caller;
    if (caller == nullptr && must_wait(entry)) {
      held_back_.push(&entry);
    } else {
      queues_.submit(entry);
    }
    if (caller != nullptr) {
      caller->sleep();
    } else {
      if (!entry.completed) entry.completed = std::make_unique<sc_core::sc_event>();
      try {
        sc_core::wait(*entry.completed);
      } catch (const sc_core::sc_unwind_exception&) {  // The thread is reset, or killed.
        if (std::exchange(entry.request, nullptr) == nullptr) entry.release();
        throw;
      }
    }
    encode_response(entry, request);
  } else {
    request.set_response_status(entry.verdict);
  }
  entry.release();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): a socket's callback.
bool HostSocket::deny_direct_access(tlm::tlm_generic_payload& /*request*/, tlm::tlm_dmi& access) {
  access.allow_read_write();  // What is denied, and where, so that the initiator asks only once.
  access.set_start_address(0);
  access.set_end_address(std::numeric_limits<sc_dt::uint64>::max());
  return false;
}

void HostSocket::hold(bool held) {
  host_held_ = held;
  admit_held_back();
}

void HostSocket::admit_held_back() {
  while (!host_held_ && !held_back_.empty() && queues_.has_room(held_back_.front()->queue)) {
    HostEntry& entry = *held_back_.pop();
    queues_.submit(entry);
    if (entry.blocking) continue;
    end_request_due_ = false;
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    socket->nb_transport_bw(*entry.request, phase, delay);
  }
}

void HostSocket::deliver(HostEntry& entry) {
  if (entry.blocking && completions_.heard()) completions_.publish(&entry);
  if (!held_back_.empty()) admit_held_back();
  if (!entry.blocking) {
    responses_.push(&entry);
    respond();
  } else if (entry.caller != nullptr) {
    entry.caller->wake_at(event_queue_.now());
  } else if (std::exchange(entry.request, nullptr) == nullptr) {  // Its thread has gone.
    entry.release();
  } else {
    entry.completed->notify();
  }
}

void HostSocket::respond() {
  while (responding_ == nullptr && !response_gap_.armed() && !responses_.empty()) {
    HostEntry& entry = *(responding_ = responses_.pop());
    entry.breakdown.charge_until(Stage::host_queue, event_queue_.now());
    if (entry.verdict == tlm::TLM_OK_RESPONSE) {
      if (completions_.heard()) completions_.publish(&entry);
      encode_response(entry, *entry.request);
    } else {
      entry.request->set_response_status(entry.verdict);
    }
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    // Only a refused request can have been annotated with a time that is still to come.
    sc_core::sc_time delay = event_queue_.delay_until(entry.breakdown.clock());
    if (socket->nb_transport_bw(*entry.request, phase, delay) != tlm::TLM_ACCEPTED) {
      if (responding_ == nullptr) throw Fault("the host ended one response twice");
      end_response(event_queue_.time_after(delay));
    }
  }
}

void HostSocket::end_response(Time at) {
  if (responding_->request->has_mm()) responding_->request->release();
  std::exchange(responding_, nullptr)->release();
  if (at > event_queue_.now()) response_gap_.fire_at(at);
}

}  // namespace ssdtlm
