#include "hw/channel/onfi_timing.hpp"

#include <utility>

namespace ssdtlm {

OnfiTiming::OnfiTiming(const OnfiDelays& delays, const Geometry& geometry,
                       const PlaneGroups& groups)
    : rate_(delays.rate), chip_select_(delays.t_cs) {
  constexpr std::uint32_t column_cycles = 2;
  const auto command = [&](std::uint8_t opcode) {
    return Phase{BusPhase::command, delays.t_wc, opcode, 1};
  };
  const auto cycles = [&](std::uint32_t count) {
    return Phase{BusPhase::address, delays.t_wc * count, 0, count};
  };
  const Phase row = cycles(delays.row_cycles);
  const Phase address = cycles(delays.row_cycles + column_cycles);
  const Phase data_in{BusPhase::data_in, {}};
  const Phase data_out{BusPhase::data_out, {}};
  const Phase status{BusPhase::status, delays.t_rc, 0, 1};
  const Phase adl{BusPhase::t_adl, delays.t_adl};
  const Phase wb{BusPhase::t_wb, delays.t_wb};
  const Phase dbsy{BusPhase::t_dbsy, delays.t_dbsy};
  const Phase rr{BusPhase::t_rr, delays.t_rr};
  const Phase ccs{BusPhase::t_ccs, delays.t_ccs};
  const Phase whr{BusPhase::t_whr, delays.t_whr};
  const Phase rhw{BusPhase::t_rhw, delays.t_rhw};

  define(OnfiCommand::read_plane, {command(0x00), address, command(0x32), wb, dbsy});
  define(OnfiCommand::read, {command(0x00), address, command(0x30), wb});
  define(OnfiCommand::cache_read, {command(0x00), address, command(0x31), wb});
  if (groups.independent()) {
    define(OnfiCommand::cache_read_end, {command(0x00), address, command(0x3f), wb});
  } else {
    define(OnfiCommand::cache_read_end, {command(0x3f), wb});
  }
  define(OnfiCommand::copy_back_read, {command(0x00), address, command(0x35), wb});
  define(OnfiCommand::data_out, {rr, command(0x06), address, command(0xe0), ccs, data_out, rhw});
  define(OnfiCommand::program_plane,
         {command(0x80), address, adl, data_in, command(0x11), wb, dbsy});
  define(OnfiCommand::program_page,
         {command(0x80), address, adl, data_in, command(0x1a), wb, dbsy});
  define(OnfiCommand::program, {command(0x80), address, adl, data_in, command(0x10), wb});
  define(OnfiCommand::cache_program, {command(0x80), address, adl, data_in, command(0x15), wb});
  define(OnfiCommand::copy_back_program, {command(0x85), address, command(0x10), wb});
  define(OnfiCommand::erase_plane, {command(0x60), row, command(0xd1), wb, dbsy});
  define(OnfiCommand::erase, {command(0x60), row, command(0xd0), wb});
  define(OnfiCommand::suspend, {command(0x61), row, wb});
  define(OnfiCommand::resume, {command(0xd2), row, wb});
  if (geometry.dies_per_chip == 1 && !groups.independent()) {
    define(OnfiCommand::status, {command(0x70), whr, status, rhw});
  } else {
    define(OnfiCommand::status, {command(0x78), row, whr, status, rhw});
  }
  add_prefixes(delays.t_wc);
}

void OnfiTiming::define(OnfiCommand command, std::vector<Phase> phases) {
  std::uint8_t opcode = 0;
  for (Phase& phase : phases) {
    if (phase.phase == BusPhase::command) opcode = phase.opcode;
    phase.opcode = opcode;
    overheads_[0][raw(command)] += phase.duration;
  }
  phases_[0][raw(command)] = std::move(phases);
}

/// Only a command that senses or programs has them.
void OnfiTiming::add_prefixes(Time cycle) {
  for (unsigned set = 1; set < phases_.size(); ++set) {
    phases_[set] = phases_[0];
    overheads_[set] = overheads_[0];
    for (const OnfiCommand command :
         {OnfiCommand::read_plane, OnfiCommand::read, OnfiCommand::cache_read,
          OnfiCommand::copy_back_read, OnfiCommand::program_plane, OnfiCommand::program,
          OnfiCommand::cache_program, OnfiCommand::copy_back_program}) {
      const auto prepend = [&](std::uint8_t opcode) {
        std::vector<Phase>& phases = phases_[set][raw(command)];
        phases.insert(phases.begin(), {BusPhase::command, cycle, opcode, 1});
        overheads_[set][raw(command)] += cycle;
      };
      if ((set & partial_prefix) != 0) prepend(0x36);
      if ((set & slc_prefix) != 0) prepend(0xa2);
    }
  }
}

}  // namespace ssdtlm
