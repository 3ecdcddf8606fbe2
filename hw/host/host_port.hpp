#pragma once

#include <cstdint>

#include <tlm>

#include "hw/host/host_protocol.hpp"
#include "hw/protocol/host_command.hpp"
#include "hw/protocol/payload.hpp"

namespace ssdtlm {

/// The testbench's ignorable extension. With it, it is the command, and data moves as handles.
/// Without it the generic payload is the command, and its own bytes are the data.
using HostExtension = Extension<HostCommand>;

/// Fills `command` from a host's payload, with sectors counted from the start of the drive. Returns
/// the error response if the drive cannot take it.
tlm::tlm_response_status decode_request(const tlm::tlm_generic_payload& request,
                                        const Namespaces& namespaces, HostCommand& command);

/// Hands the command's result to the host's payload. Any status but success is
/// TLM_GENERIC_ERROR_RESPONSE. A read with lost sectors still returns the others.
void encode_response(HostCommand& command, tlm::tlm_generic_payload& request);

}  // namespace ssdtlm
