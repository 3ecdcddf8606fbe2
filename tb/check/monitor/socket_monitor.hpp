#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "tb/drive/wiring.hpp"

namespace ssdtlm {

/// One call that an internal protocol allows. A transaction begins and ends in step 0.
struct Transition {
  enum class From : std::uint8_t { initiator, target };

  int step;
  From sender;
  tlm::tlm_phase phase;
  /// The step that follows if the call returns TLM_ACCEPTED, TLM_UPDATED or TLM_COMPLETED; -1 if it
  /// may not.
  std::array<int, 3> next;
};

template <class Body>
struct ProtocolRules {
  /// Says what is wrong with the payload in a call that takes effect at that time, or nothing.
  using Inspect = std::function<std::string_view(const Body&, const tlm::tlm_phase&, Time)>;

  std::span<const Transition> transitions;
  Inspect inspect = {};
  /// Tells the transactions of a payload apart, where a new one may replace one that has not ended.
  std::function<std::uint64_t(const Body&)> attempt = {};
};

/// Sits between two modules of a drive, passes every call on unchanged, and throws a Fault when
/// either breaks a rule of their protocol.
template <class Body>
class SocketMonitor final : public sc_core::sc_module {
 public:
  SocketMonitor(const sc_core::sc_module_name& name, EventQueue& event_queue,
                ProtocolRules<Body> rules, Wiring::Hop hop, std::uint64_t& checked)
      : sc_module(name),
        event_queue_(event_queue),
        rules_(std::move(rules)),
        hop_(hop),
        checked_(checked) {
    from_initiator.register_nb_transport_fw(this, &SocketMonitor::forward);
    from_initiator.register_b_transport(this, &SocketMonitor::untimed);
    to_target.register_nb_transport_bw(this, &SocketMonitor::backward);
  }

  Target<SocketMonitor, Body> from_initiator{"from_initiator"};
  Initiator<SocketMonitor, Body> to_target{"to_target"};

 private:
  using From = Transition::From;

  struct Progress {
    int step = 0;
    Time time{};  ///< Of the last call, with its annotation.
    std::uint64_t attempt = 0;
    std::uint64_t calls = 0;
  };

  void require(bool holds, From side, std::string_view misdeed) const {
    if (holds) [[likely]]
      return;
    event_queue_.fail(
        Fault(fmt::format("broken protocol between the {} and the {}, at {} ns: the {} {}",
                          hop_.initiator, hop_.target, to_ns(event_queue_.now()),
                          side == From::initiator ? hop_.initiator : hop_.target, misdeed)));
  }

  void untimed(Payload<Body>& payload, sc_core::sc_time& delay) {
    to_target->b_transport(payload, delay);
  }
  tlm::tlm_sync_enum forward(Payload<Body>& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    return pass(From::initiator, payload, phase, delay);
  }
  tlm::tlm_sync_enum backward(Payload<Body>& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
    return pass(From::target, payload, phase, delay);
  }

  const Transition& admit(From caller, const Body& body, Progress& progress,
                          const tlm::tlm_phase& phase, Time at) const {
    if (rules_.attempt && std::exchange(progress.attempt, rules_.attempt(body)) != progress.attempt)
      progress.step = 0;
    const auto found = std::ranges::find_if(rules_.transitions, [&](const Transition& each) {
      return each.step == progress.step && each.sender == caller && each.phase == phase;
    });
    if (found == rules_.transitions.end())
      require(false, caller, fmt::format("sent {} out of turn", phase.get_name()));
    require(at >= event_queue_.now(), caller, "annotated a time in the past");
    require(progress.step == 0 || at >= progress.time, caller, "took a transaction back in time");
    const std::string_view flaw = rules_.inspect ? rules_.inspect(body, phase, at) : "";
    require(flaw.empty(), caller, flaw);
    return *found;
  }

  tlm::tlm_sync_enum pass(From caller, Payload<Body>& payload, tlm::tlm_phase& phase,
                          sc_core::sc_time& delay) {
    const From callee = caller == From::initiator ? From::target : From::initiator;
    const tlm::tlm_phase sent = phase;
    const Time at = event_queue_.time_after(delay);
    Progress& progress = transactions_[&payload];
    const Transition& transition = admit(caller, payload, progress, phase, at);
    // The callee may go on with the transaction, or begin the next, before it returns.
    progress.step = std::max(transition.next[tlm::TLM_ACCEPTED], 0);
    progress.time = at;
    const std::uint64_t call = ++progress.calls;
    const sc_dt::uint64 called_in = sc_core::sc_delta_count();

    const tlm::tlm_sync_enum status = caller == From::initiator
                                          ? to_target->nb_transport_fw(payload, phase, delay)
                                          : from_initiator->nb_transport_bw(payload, phase, delay);

    const Time returned = event_queue_.time_after(delay);
    require(sc_core::sc_delta_count() == called_in, callee, "waited in a non-blocking call");
    require(transition.next[status] >= 0, callee,
            "returned a status that the phase does not allow");
    require(returned >= at, callee, "reduced the annotated delay");
    require(status != tlm::TLM_ACCEPTED || (phase == sent && returned == at), callee,
            "changed the phase or the delay, yet returned TLM_ACCEPTED");
    if (progress.calls == call) {
      progress.step = transition.next[status];
      progress.time = returned;
    }
    if (transition.next[status] == 0) ++checked_;
    return status;
  }

  EventQueue& event_queue_;
  ProtocolRules<Body> rules_;
  Wiring::Hop hop_;
  std::uint64_t& checked_;
  std::unordered_map<const Payload<Body>*, Progress>
      transactions_;  ///< Payloads are pooled, so few.
};

}  // namespace ssdtlm
