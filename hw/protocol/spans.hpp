#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

enum class BusPhase : std::uint8_t {
  idle,
  chip_select,
  command,
  address,
  data_in,
  data_out,
  status,
  t_adl,
  t_wb,
  t_dbsy,
  t_rr,
  t_ccs,
  t_whr,
  t_rhw,
};

inline constexpr auto bus_phase_names = std::to_array<std::string_view>(
    {"idle", "chip_select", "command", "address", "data_in", "data_out", "status", "tADL", "tWB",
     "tDBSY", "tRR", "tCCS", "tWHR", "tRHW"});

/// One phase on a channel's bus. It is published at the grant, ahead of its time.
struct BusSpan {
  DiePosition die;
  BusPhase phase = BusPhase::idle;
  std::uint8_t opcode = 0;   ///< The last command cycle of this sequence so far.
  std::uint32_t cycles = 0;  ///< Bytes on the data lines.
  Time from{};
  Time to{};
  const FlashOp* op = nullptr;  ///< Lasts only as long as the call.
};

struct Tenure;

/// A whole tenure, published at its grant, once the die has answered.
struct Grant {
  std::uint32_t channel;
  const Tenure& tenure;
};

/// A stretch of firmware on a core. It is published when it is booked, ahead of its time.
struct CoreSpan {
  std::uint32_t core = 0;
  TrafficClass traffic_class = TrafficClass::host_read;
  std::uint64_t request = no_request;
  Time from{};
  Time to{};
};

/// One job of a firmware thread, with the waits in it. It is published at its end.
struct ThreadSpan {
  std::uint32_t thread = 0;
  TrafficClass traffic_class = TrafficClass::host_read;
  const char* duty = "";
  std::uint64_t number = 0;  ///< Of the duty: for "request", its id.
  Time from{};
  Time to{};
};

}  // namespace ssdtlm
