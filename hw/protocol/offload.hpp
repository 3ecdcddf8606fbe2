#pragma once

#include <cstdint>

#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// A job for an accelerator. BEGIN_REQ completes at once, and its annotated delay comes back as the
/// time at which the result is there.
struct Offload {
  std::uint64_t items = 0;
};

using OffloadPayload = Payload<Offload>;

}  // namespace ssdtlm
