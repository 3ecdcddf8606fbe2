#pragma once

#include "firmware/space/gc/victim_policy.hpp"

namespace ssdtlm {

/// For data that is separated into `streams`: `policy` proposes a block of each, and the victim
/// comes from the stream that loses least by giving up spare.
VictimPolicyFactory by_stream(const VictimPolicyFactory& policy, std::uint32_t streams);

}  // namespace ssdtlm
