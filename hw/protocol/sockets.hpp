#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "hw/protocol/flash_op.hpp"
#include "hw/protocol/host_command.hpp"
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

/// Firmware to flash controller. BEGIN_REQ submits an operation, and BEGIN_RESP, with an annotated
/// delay, returns it. Untimed hardware completes it within the first call. A debug transport says
/// that the block at its address will not be read before it is erased.
using FlashPayload = Payload<FlashOp>;

/// Host interface to firmware. BEGIN_REQ hands over a fetched command. On the backward path
/// MOVE_DATA starts a DMA of the payload's data length, and returns its duration; BEGIN_RESP posts
/// the completion.
using CommandPayload = Payload<HostCommand>;
TLM_DECLARE_EXTENDED_PHASE(MOVE_DATA);

}  // namespace ssdtlm
