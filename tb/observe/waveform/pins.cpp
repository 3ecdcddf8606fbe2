#include "tb/observe/waveform/pins.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

namespace ssdtlm {

Pins::Pins(const Geometry& geometry, std::uint32_t channel, WaveLayout& layout,
           ChangeQueue& changes)
    : geometry_(geometry), channel_(channel), changes_(changes) {
  const auto declare = [&](const std::string& name, std::uint64_t initial, unsigned bits = 1) {
    return layout.declare({.path = fmt::format("channel{}.pins.{}", channel, name),
                           .initial = initial,
                           .bits = bits});
  };
  for (std::uint32_t chip = 0; chip < geometry.chips_per_channel; ++chip)
    ce_n_.push_back(declare(fmt::format("ce{}_n", chip), 1));
  cle_ = declare("cle", 0);
  ale_ = declare("ale", 0);
  we_n_ = declare("we_n", 1);
  dq_ = declare("dq", wave_floating, 8);
  for (std::uint32_t chip = 0; chip < geometry.chips_per_channel; ++chip) {
    for (std::uint32_t die = 0; die < geometry.dies_per_chip; ++die)
      rb_n_.push_back(declare(fmt::format("rb{}_{}_n", chip, die), 1));
  }
  reading_until_.resize(rb_n_.size());
}

void Pins::show(const BusSpan& span) {
  switch (span.phase) {
    case BusPhase::command:
      return latch_cycles(span, cle_, span.opcode);
    case BusPhase::address:
      return latch_cycles(span, ale_, address_of(span));
    case BusPhase::data_in:
    case BusPhase::data_out:
    case BusPhase::status:
      return pulse(dq_, span.from, span.to, wave_unknown, wave_floating);
    case BusPhase::t_dbsy:
      return show_busy(span.die, *span.op, span.from, span.to);
    default:
      return;
  }
}

void Pins::show(const Tenure& tenure) {
  const DiePosition die = geometry_.die_position(channel_, tenure.die);
  if (tenure.start() != tenure.end()) pulse(ce_n_[die.chip], tenure.start(), tenure.end(), 0, 1);
  const OnfiCommand command = tenure.steps.back().command;
  if (command != OnfiCommand::status && command != OnfiCommand::data_out)
    show_busy(die, *tenure.steps.back().op, tenure.end(), tenure.ready_at);
}

/// A die whose planes read independently shows busy while any of them is.
void Pins::show_busy(DiePosition die, const FlashOp& op, Time from, Time to) {
  const std::size_t line = die.chip * geometry_.dies_per_chip + die.die;
  if (op.command == FlashCommand::read)
    to = reading_until_[line] = std::max(reading_until_[line], to);
  pulse(rb_n_[line], from, to, 0, 1);
}

/// The die latches each byte as WE# rises, in the middle of its cycle.
void Pins::latch_cycles(const BusSpan& span, std::uint32_t enable, std::uint64_t bytes) {
  pulse(enable, span.from, span.to, 1, 0);
  const Time cycle = (span.to - span.from) / span.cycles;
  for (Time at = span.from; at < span.to; at += cycle, bytes >>= 8U) {
    pulse(we_n_, at, at + cycle / 2, 0, 1);
    pulse(dq_, at, at + cycle, bytes & 0xffU, wave_floating);
  }
}

std::uint64_t Pins::address_of(const BusSpan& span) const {
  const FlashOp& op = *span.op;
  const bool reads = span.opcode == 0x00 || span.opcode == 0x06;
  const bool has_column = reads || span.opcode == 0x80 || span.opcode == 0x85;
  const PageAddress at = reads && op.command == FlashCommand::copy_back ? op.source : op.address;

  std::uint64_t row = span.die.die;
  const auto append = [&](std::uint32_t value, std::uint32_t count) {
    row = (row << static_cast<unsigned>(std::bit_width(count - 1))) | value;
  };
  append(at.block, geometry_.blocks_per_plane);
  append(geometry_.plane_in_die(at.plane), geometry_.planes_per_die);
  append(op.command == FlashCommand::erase ? 0 : at.page, geometry_.pages_per_block);
  if (!has_column) return row;

  std::uint32_t column = 0;
  if (span.opcode == 0x06)  // A copy-back puts out the spare area, which lies after the data.
    column = op.command == FlashCommand::read ? op.first_sector * sector_size : geometry_.page_size;
  return (row << 16U) | (column & 0xffffU);
}

}  // namespace ssdtlm
