#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "hw/base/kernel/event_queue.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// A command in the host interface, from the host's request to the response.
struct HostEntry : CommandPayload {
  enum class Progress : std::uint8_t { submitted, fetching, in_service, completing, interrupting };

  /// The entry's timer calls `advance`, which must outlive it.
  HostEntry(EventQueue& event_queue, const std::function<void(HostEntry&)>& advance)
      : timer(event_queue, [this, &advance] { advance(*this); }) {}

  tlm::tlm_generic_payload* request = nullptr;
  Progress progress = Progress::submitted;
  /// Anything else: the command is refused, and only waits for its turn to respond.
  tlm::tlm_response_status verdict = tlm::TLM_OK_RESPONSE;
  bool blocking = false;
  Thread* caller = nullptr;  ///< Of a blocking command that did not come through the socket.
  std::unique_ptr<sc_core::sc_event> completed;  ///< Made for its first blocking call.
  Timer timer;
  Time slot_since{};
  RootTimes before_slot{};  ///< Its root causes by then.
};

}  // namespace ssdtlm
