#pragma once

#include <cstdint>

#include "tb/app/config/mqsim_parameters.hpp"

namespace ssdtlm {

/// What a flow may do to the drive.
struct MqsimAccess {
  bool reads = true;
  bool writes = true;
  double working_set = 1;  ///< The share of its addresses, from the first, that it can reach.
};

/// Gives the generator's settings for a flow that has `capacity` bytes of the drive.
MqsimAccess import_mqsim_synthetic(MqsimParameters& flow, std::uint64_t capacity);

MqsimAccess import_mqsim_trace(MqsimParameters& flow);

}  // namespace ssdtlm
