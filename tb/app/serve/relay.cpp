#include "tb/app/serve/relay.hpp"

#include <utility>

#include "hw/host/host_port.hpp"
#include "tb/app/serve/served_trace.hpp"

namespace ssdtlm {
namespace {

/// What preconditioning has written holds stamps. They have been checked, and a host gets zeros.
void copy_without_stamps(const std::vector<Segment>& from, std::vector<Segment>& to) {
  to.clear();
  for (const Segment& segment : from) {
    for (std::uint32_t index = 0; index < segment.sectors; ++index) {
      Data sector = segment.data.slice(index, 1);
      to.push_back({1, sector.run_start() != 0 ? Data() : std::move(sector)});
    }
  }
}

}  // namespace

Relay::Relay(const sc_core::sc_module_name& name, DriveModel& drive, Host& host,
             const WallClock& clock, ServedTrace* trace)
    : sc_module(name),
      events_(drive.event_queue()),
      host_(host),
      clock_(clock),
      trace_(trace),
      depth_(drive.queue_depth()) {
  socket.register_nb_transport_fw(this, &Relay::request);
}

tlm::tlm_sync_enum Relay::request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                  sc_core::sc_time& /*delay*/) {
  if (outstanding_.size() - free_tags_.size() == depth_) {
    held_ = &payload;
    return tlm::TLM_ACCEPTED;
  }
  pass_on(payload);
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void Relay::pass_on(tlm::tlm_generic_payload& payload) {
  if (free_tags_.empty()) {
    free_tags_.push_back(static_cast<std::uint32_t>(outstanding_.size()));
    outstanding_.emplace_back();
  }
  const std::uint32_t tag = free_tags_.back();
  free_tags_.pop_back();
  outstanding_[tag] = {&payload, events_.now() + clock_.lost()};
  host_.relay(*payload.get_extension<HostExtension>(), tag);
}

void Relay::admit_held() {
  tlm::tlm_generic_payload& payload = *std::exchange(held_, nullptr);
  pass_on(payload);
  answer(payload, tlm::END_REQ);
}

void Relay::answer(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase) {
  sc_core::sc_time delay;
  socket->nb_transport_bw(payload, phase, delay);
}

void Relay::completed(const Completion& completion) {
  const HostRequest& request = completion.command;
  const auto [payload, arrival] = outstanding_[request.tag];
  free_tags_.push_back(request.tag);
  due_.push_back(arrival + completion.latency);
  if (trace_ != nullptr) trace_->add(completion);
  if (held_ != nullptr) room_.fire_at(events_.now());

  HostCommand& result = *payload->get_extension<HostExtension>();
  copy_without_stamps(request.read_data, result.read_data);
  result.zone_report = request.zone_report;
  result.appended_at = request.appended_at;
  result.status = request.status;
  result.unmapped = request.unmapped;
  payload->set_response_status(request.get_response_status());
  answer(*payload, tlm::BEGIN_RESP);
}

void Relay::note_sent() {
  if (due_.empty()) return;
  const Time wall = clock_.wall();
  for (const Time due : due_) lateness_.add(wall - due);
  due_.clear();
}

}  // namespace ssdtlm
