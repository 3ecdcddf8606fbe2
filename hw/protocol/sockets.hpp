#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/onfi.hpp"
#include "hw/protocol/payload.hpp"

namespace ssdtlm {

inline constexpr unsigned socket_width = 32;

template <class Module, class Body>
using Initiator = tlm_utils::simple_initiator_socket<Module, socket_width, Protocol<Body>>;
template <class Module, class Body>
using Target = tlm_utils::passthrough_target_socket<Module, socket_width, Protocol<Body>>;
template <class Module, class Body>
using MultiInitiator =
    tlm_utils::multi_passthrough_initiator_socket<Module, socket_width, Protocol<Body>>;
template <class Module, class Body>
using MultiTarget =
    tlm_utils::multi_passthrough_target_socket<Module, socket_width, Protocol<Body>>;

/// Any kind of target socket for `Body`.
template <class Body>
using AnyTarget =
    tlm::tlm_base_target_socket_b<socket_width, tlm::tlm_fw_transport_if<Protocol<Body>>,
                                  tlm::tlm_bw_transport_if<Protocol<Body>>>;

// docs/protocols/ has the rules of each protocol.

/// Firmware to flash controller. BEGIN_REQ submits an operation, and BEGIN_RESP returns it.
using FlashPayload = Payload<FlashOp>;

/// Flash controller to bus, and bus to die.
using TenurePayload = Payload<Tenure>;

/// Host interface to firmware. BEGIN_REQ hands over a fetched command. The firmware's MOVE_DATA
/// starts a DMA of the payload's data length, which DATA_MOVED ends; BEGIN_RESP posts the
/// completion.
using CommandPayload = Payload<HostCommand>;
TLM_DECLARE_EXTENDED_PHASE(MOVE_DATA);
TLM_DECLARE_EXTENDED_PHASE(DATA_MOVED);

}  // namespace ssdtlm
