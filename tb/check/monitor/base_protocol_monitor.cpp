#include "tb/check/monitor/base_protocol_monitor.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/host/host_port.hpp"
#include "tb/check/monitor/check_protocol.hpp"

namespace ssdtlm {
namespace {

std::size_t hash_of_write_data(const tlm::tlm_generic_payload& payload) {
  // With the testbench's extension the buffer stands for data that is not in it.
  if (!payload.is_write() || payload.get_extension<HostExtension>() != nullptr) return 0;
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(payload.get_data_ptr()), payload.get_data_length()});
}

std::string_view byte_enables_of(const tlm::tlm_generic_payload& payload) {
  if (payload.get_byte_enable_ptr() == nullptr) return {};
  return {reinterpret_cast<const char*>(payload.get_byte_enable_ptr()),
          payload.get_byte_enable_length()};
}

bool is_on_or_off(unsigned char enable) {
  return enable == TLM_BYTE_ENABLED || enable == TLM_BYTE_DISABLED;
}

bool is_ignorable(const tlm::tlm_phase& phase) { return phase > tlm::END_RESP; }

}  // namespace

std::shared_ptr<BaseProtocolMonitor> monitor_if_asked(HardwareContext& hardware,
                                                      tlm::tlm_target_socket<>& socket) {
  if (!hardware.settings.get(check_protocol)) return nullptr;
  auto monitor = std::make_shared<BaseProtocolMonitor>(
      "host_monitor",
      hardware.statistics.counter("check.host_transactions",
                                  "Transactions that the base-protocol monitor saw to their end."));
  monitor->to_target.bind(socket);
  return monitor;
}

BaseProtocolMonitor::Attributes::Attributes(const Transaction& payload)
    : command(payload.get_command()),
      address(payload.get_address()),
      data(payload.get_data_ptr()),
      length(payload.get_data_length()),
      byte_enables(payload.get_byte_enable_ptr()),
      byte_enable_length(payload.get_byte_enable_length()),
      byte_enable_hash(std::hash<std::string_view>{}(byte_enables_of(payload))),
      streaming_width(payload.get_streaming_width()),
      write_data_hash(hash_of_write_data(payload)) {}

BaseProtocolMonitor::BaseProtocolMonitor(const sc_core::sc_module_name& name,
                                         std::uint64_t& checked, EventQueue* event_queue)
    : sc_module(name), checked_(checked), event_queue_(event_queue) {
  from_initiator.bind(*this);
  to_target.bind(*this);
}

void BaseProtocolMonitor::require(bool holds, Side side, std::string_view misdeed) const {
  if (holds) return;
  const std::string message =
      fmt::format("broken base protocol at {}, at {} ns: the {} {}", name(),
                  to_ns(from_sc(sc_core::sc_time_stamp())),
                  side == Side::initiator ? "initiator" : "target", misdeed);
  if (event_queue_ != nullptr) event_queue_->fail(Fault(message));
  throw Fault(message);
}

void BaseProtocolMonitor::b_transport(Transaction& payload, sc_core::sc_time& delay) {
  const auto caller = sc_core::sc_get_current_process_handle().proc_kind();
  require(caller == sc_core::SC_THREAD_PROC_ || caller == sc_core::SC_CTHREAD_PROC_,
          Side::initiator, "called b_transport outside a thread process");
  begin(payload, Step::blocking, delay);
  try {
    to_target->b_transport(payload, delay);
  } catch (const sc_core::sc_unwind_exception&) {  // The thread is reset, and has its payload back.
    end(payload);
    throw;
  }
  continued(Side::target, payload, delay);
  require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, Side::target,
          "responded without setting the response status");
  end(payload);
}

tlm::tlm_sync_enum BaseProtocolMonitor::nb_transport_fw(Transaction& payload, tlm::tlm_phase& phase,
                                                        sc_core::sc_time& delay) {
  return pass(Side::initiator, payload, phase, delay);
}

tlm::tlm_sync_enum BaseProtocolMonitor::nb_transport_bw(Transaction& payload, tlm::tlm_phase& phase,
                                                        sc_core::sc_time& delay) {
  return pass(Side::target, payload, phase, delay);
}

unsigned BaseProtocolMonitor::transport_dbg(Transaction& payload) {
  const unsigned moved = to_target->transport_dbg(payload);
  require(moved <= payload.get_data_length(), Side::target,
          "claimed more bytes in transport_dbg than were asked for");
  return moved;
}

bool BaseProtocolMonitor::get_direct_mem_ptr(Transaction& payload, tlm::tlm_dmi& access) {
  return to_target->get_direct_mem_ptr(payload, access);
}

void BaseProtocolMonitor::invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) {
  from_initiator->invalidate_direct_mem_ptr(start, end);
}

tlm::tlm_sync_enum BaseProtocolMonitor::pass(Side caller, Transaction& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  const Side callee = caller == Side::initiator ? Side::target : Side::initiator;
  const tlm::tlm_phase sent = phase;
  const sc_core::sc_time annotated = delay;
  const sc_dt::uint64 called_in = sc_core::sc_delta_count();
  require(calling_ != callee, caller, "made a non-blocking call from within the other side's");
  see_phase(caller, payload, phase, delay);
  const std::optional<Side> outer = std::exchange(calling_, caller);
  const tlm::tlm_sync_enum status = caller == Side::initiator
                                        ? to_target->nb_transport_fw(payload, phase, delay)
                                        : from_initiator->nb_transport_bw(payload, phase, delay);
  calling_ = outer;
  require(sc_core::sc_delta_count() == called_in, callee, "waited in a non-blocking call");
  require(delay >= annotated, callee, "reduced the annotated delay");
  if (status == tlm::TLM_ACCEPTED) {
    require(phase == sent && delay == annotated, callee,
            "changed the phase or the delay, yet returned TLM_ACCEPTED");
  } else if (sent == tlm::END_RESP) {  // The payload may be gone by now.
    require(status == tlm::TLM_COMPLETED, callee, "returned TLM_UPDATED after END_RESP");
  } else if (status == tlm::TLM_UPDATED) {
    require(phase != sent, callee, "returned TLM_UPDATED without a new phase");
    see_phase(callee, payload, phase, delay);
  } else {
    see_completion(callee, payload, delay);
  }
  return status;
}

void BaseProtocolMonitor::see_phase(Side sender, const Transaction& payload,
                                    const tlm::tlm_phase& phase, const sc_core::sc_time& delay) {
  const bool initiators = phase == tlm::BEGIN_REQ || phase == tlm::END_RESP;
  require(phase != tlm::UNINITIALIZED_PHASE, sender, "sent a phase that was never set");
  require(is_ignorable(phase) || initiators == (sender == Side::initiator), sender,
          "sent a phase that only the other side may send");
  if (phase == tlm::BEGIN_REQ) {
    begin_request(payload, delay);
    return;
  }
  InFlight& flight = continued(sender, payload, delay);
  require(flight.step != Step::blocking, sender, "sent a phase for a blocking transaction");
  if (phase == tlm::END_REQ) {
    require(flight.step == Step::begin_request, sender,
            "sent END_REQ for a request that has ended");
    flight.step = Step::end_request;
    requesting_ = nullptr;
  } else if (phase == tlm::BEGIN_RESP) {
    begin_response(payload, flight);
  } else if (phase == tlm::END_RESP) {
    require(flight.step == Step::begin_response, sender, "sent END_RESP before BEGIN_RESP");
    end(payload);
  }
}

/// TLM_COMPLETED stands for all the phases that are left, and their rules apply.
void BaseProtocolMonitor::see_completion(Side sender, const Transaction& payload,
                                         const sc_core::sc_time& delay) {
  InFlight& flight = continued(sender, payload, delay);
  if (flight.step != Step::begin_response) {
    require(sender == Side::target, sender, "completed a transaction before its response");
    begin_response(payload, flight);
  }
  end(payload);
}

void BaseProtocolMonitor::begin(const Transaction& payload, Step step,
                                const sc_core::sc_time& delay) {
  const auto check = [this](bool holds, std::string_view misdeed) {
    require(holds, Side::initiator, misdeed);
  };
  check(!in_flight_.contains(&payload), "reused a payload that is still in flight");
  check(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
        "did not reset the response status to TLM_INCOMPLETE_RESPONSE");
  check(!payload.is_dmi_allowed(), "did not clear the DMI hint");
  check(payload.get_gp_option() == tlm::TLM_MIN_PAYLOAD,
        "set an option other than TLM_MIN_PAYLOAD");
  if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
    check(payload.get_data_ptr() != nullptr, "gave no data pointer");
    check(payload.get_data_length() != 0, "gave a data length of zero");
    check(payload.get_streaming_width() != 0, "gave a streaming width of zero");
    check(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() != 0,
          "gave byte enables of length zero");
    check(std::ranges::all_of(byte_enables_of(payload), is_on_or_off),
          "gave a byte enable that is neither TLM_BYTE_ENABLED nor TLM_BYTE_DISABLED");
  }
  in_flight_.emplace(&payload,
                     InFlight{step, sc_core::sc_time_stamp() + delay, Attributes(payload)});
}

void BaseProtocolMonitor::begin_request(const Transaction& payload, const sc_core::sc_time& delay) {
  require(payload.has_mm() && payload.get_ref_count() > 0, Side::initiator,
          "sent a payload that it has not acquired from a memory manager");
  begin(payload, Step::begin_request, delay);
  require(requesting_ == nullptr, Side::initiator,
          "broke the request exclusion rule: the last request has not ended");
  requesting_ = &payload;
}

void BaseProtocolMonitor::begin_response(const Transaction& payload, InFlight& flight) {
  require(flight.step != Step::begin_response, Side::target, "sent BEGIN_RESP twice");
  require(responding_ == nullptr, Side::target,
          "broke the response exclusion rule: the last response has not ended");
  require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, Side::target,
          "responded without setting the response status");
  if (requesting_ == &payload) requesting_ = nullptr;
  responding_ = &payload;
  flight.step = Step::begin_response;
}

void BaseProtocolMonitor::end(const Transaction& payload) {
  if (responding_ == &payload) responding_ = nullptr;
  in_flight_.erase(&payload);
  ++checked_;
}

BaseProtocolMonitor::InFlight& BaseProtocolMonitor::continued(Side sender,
                                                              const Transaction& payload,
                                                              const sc_core::sc_time& delay) {
  const auto found = in_flight_.find(&payload);
  require(found != in_flight_.end(), sender, "sent a phase for a payload that is not in flight");
  InFlight& flight = found->second;
  const sc_core::sc_time time = sc_core::sc_time_stamp() + delay;
  require(time >= flight.time, sender, "took a transaction back in time");
  flight.time = time;
  // Once it has the response, the initiator may do as it likes with its payload.
  if (flight.step == Step::begin_response) return flight;
  require(flight.step == Step::blocking || payload.get_ref_count() > 0, sender,
          "passed on a payload that has gone back to its memory manager");
  require(Attributes(payload) == flight.attributes, sender,
          "passed on a payload whose attributes or write data have changed in flight");
  return flight;
}

}  // namespace ssdtlm
