#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// A sequence of bus cycles that a die takes as one command. A `_plane` command queues one plane of
/// a multi-plane operation, which the command for the last plane starts.
enum class OnfiCommand : std::uint8_t {
  read_plane,
  read,
  cache_read,
  cache_read_end,
  copy_back_read,
  data_out,
  program_plane,
  program,
  cache_program,
  copy_back_program,
  erase_plane,
  erase,
  status,
  suspend,
  resume,
};

inline constexpr auto onfi_command_names = std::to_array<std::string_view>(
    {"multi-plane read", "read", "cache read", "cache read end", "copy-back read", "data output",
     "multi-plane program", "program", "cache program", "copy-back program", "multi-plane erase",
     "erase", "status", "suspend", "resume"});

struct OnfiStep {
  OnfiCommand command = OnfiCommand::status;
  FlashOp* op = nullptr;
  std::uint32_t bytes = 0;  ///< Data and spare bytes that cross the bus.
  // The bus fills these in.
  Time start{};
  Time end{};
};

/// One hold of a channel's bus for one die.
///
/// A flash controller asks for it with BEGIN_REQ. At the grant the bus passes it to the die, and
/// answers with BEGIN_RESP, annotated with its duration. Untimed, it goes through b_transport.
/// The debug transport of a flash operation goes on as that of a tenure.
struct Tenure {
  std::uint32_t die = 0;  ///< Its number on the channel.
  std::vector<OnfiStep> steps;

  // The bus fills these in.
  Time requested{};
  Time command_time{};  ///< Everything but the transfer of bytes.
  Time transfer_time{};

  // The die fills these in.
  Time ready_at{};        ///< When its ready/busy line next shows ready.
  Time array_ready_at{};  ///< Later than that in a cache operation.
  bool ready = false;     ///< What a status command read.
  bool suspended = false;
  std::uint32_t erases = 0;  ///< Of the block that a data output came from; errors grow with them.

  [[nodiscard]] Time start() const { return end() - command_time - transfer_time; }
  [[nodiscard]] Time end() const { return steps.back().end; }
};

}  // namespace ssdtlm
