#pragma once

#include <cstdint>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

enum class LogPage : std::uint8_t {
  supported = 0x00,
  errors = 0x01,
  health = 0x02,
  firmware_slot = 0x03,
  effects = 0x05,
  endurance = 0x09,
  features = 0x12,
  fdp_configurations = 0x20,
  fdp_handle_usage = 0x21,
  fdp_statistics = 0x22,
  fdp_events = 0x23,
  extended_health = 0xc0,  ///< Of the Open Compute Project's datacenter drives.
};

Reply get_log_page(const ControllerState& state, const Command& command);

/// Adds an entry to the error log. An error of no command has none, and 0xffff for its ids.
void log_error(SharedState& shared, const Completion& completion, const Command* command);

}  // namespace ssdtlm::nvme
