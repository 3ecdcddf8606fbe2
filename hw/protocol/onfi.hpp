#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// A sequence of bus cycles that a die takes as one command. A `_plane` command queues one plane of
/// a multi-plane operation, which the command for the last plane starts. `program_page` loads a
/// page of a word line that is not its last.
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
  program_page,
};

inline constexpr auto onfi_command_names = std::to_array<std::string_view>(
    {"multi-plane read", "read", "cache read", "cache read end", "copy-back read", "data output",
     "multi-plane program", "program", "cache program", "copy-back program", "multi-plane erase",
     "erase", "status", "suspend", "resume", "word-line page"});

/// Whether the command sets the die's array to work, or interrupts that work.
constexpr bool acts_on_array(OnfiCommand command) {
  return command != OnfiCommand::status && command != OnfiCommand::data_out &&
         command != OnfiCommand::read_plane && command != OnfiCommand::program_plane &&
         command != OnfiCommand::erase_plane && command != OnfiCommand::program_page;
}

/// Whether the command brings the die a page to program.
constexpr bool loads_page(OnfiCommand command) {
  return command == OnfiCommand::program || command == OnfiCommand::program_plane ||
         command == OnfiCommand::cache_program || command == OnfiCommand::program_page;
}

/// A partial-page read senses whole segments.
inline constexpr std::uint32_t segment_size = 4096;

struct OnfiStep {
  OnfiCommand command = OnfiCommand::status;
  FlashOp* op = nullptr;
  std::uint32_t bytes = 0;  ///< Data and spare bytes that cross the bus.
  // The bus fills these in.
  Time start{};
  Time end{};
  /// Of a partial-page read: the bytes to sense, from the segment of the operation's first sector.
  /// Zero for the whole page.
  std::uint32_t sensed = 0;
};

/// Whether the step is part of a read, and so under `flash.plane_reads` concerns only the group of
/// its plane.
inline bool serves_read(const OnfiStep& step) { return step.op->command == FlashCommand::read; }

/// One hold of a channel's bus for one die. Only its last step may act on the array.
///
/// A flash controller asks for it with BEGIN_REQ. At the grant the bus passes it to the die, which
/// adds its busy time to the annotated delay. The bus then sends END_REQ, annotated with the end of
/// the tenure, and BEGIN_RESP, annotated with the time at which the die is ready.
struct Tenure {
  std::uint32_t die = 0;  ///< Its number on the channel.
  std::vector<OnfiStep> steps;

  // The bus records these, for arbiters and observers.
  Time requested{};
  Time command_time{};  ///< Everything but the transfer of bytes.
  Time transfer_time{};
  Time ready_at{};  ///< When the die's ready/busy line next shows ready.

  // The die fills these in.
  Time array_ready_at{};  ///< ONFI's ARDY, which comes after ready in a cache operation.
  bool ready = false;     ///< What a status command read.
  bool suspended = false;
  std::uint32_t erases = 0;  ///< Of the block that a data output came from; errors grow with them.
  double ageing = 1;  ///< By how much retention and read disturb multiply that page's errors.

  [[nodiscard]] Time start() const { return end() - command_time - transfer_time; }
  [[nodiscard]] Time end() const { return steps.back().end; }
};

}  // namespace ssdtlm
