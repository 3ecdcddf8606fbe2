#include "tb/check/monitor/onfi_monitor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/nand/die_factory.hpp"
#include "tb/check/monitor/check_protocol.hpp"

namespace ssdtlm {

/// Opcodes in hex, with a: a full address, r: a row address, i and o: data in and out, s: status.
struct OnfiMonitor::Sequence {
  enum class Effect : std::uint8_t {
    none,
    queue_plane,
    start,
    start_cached,
    end_cache,
    suspend,
    resume
  };

  std::string_view cycles;
  char family;  ///< r: read, p: program, e: erase; zero for the rest.
  Effect effect;

  static std::span<const Sequence> all() {
    static constexpr auto table = std::to_array<Sequence>({
        {"00a30", 'r', Effect::start},
        {"06aE0o", 0, Effect::none},
        {"80ai10", 'p', Effect::start},
        {"70s", 0, Effect::none},
        {"78rs", 0, Effect::none},
        {"60rD0", 'e', Effect::start},
        {"00a32", 'r', Effect::queue_plane},
        {"80ai11", 'p', Effect::queue_plane},
        {"60rD1", 'e', Effect::queue_plane},
        {"00a31", 'r', Effect::start_cached},
        {"3F", 'r', Effect::end_cache},
        {"80ai15", 'p', Effect::start_cached},
        {"00a35", 'r', Effect::start},
        {"85a10", 'p', Effect::start},
        {"61r", 0, Effect::suspend},
        {"D2r", 0, Effect::resume},
    });
    return table;
  }
};

namespace {

[[noreturn]] void violation(const BusSpan& span, std::string_view rule) {
  throw Fault(fmt::format("broken ONFI rule on the bus of {}, in the {} phase at {} ns: {}",
                          span.die.name(), bus_phase_names[raw(span.phase)], to_ns(span.from),
                          rule));
}

void require(bool holds, const BusSpan& span, std::string_view rule) {
  if (!holds) violation(span, rule);
}

}  // namespace

std::shared_ptr<OnfiMonitor> monitor_if_asked(HardwareContext& hardware) {
  if (!hardware.settings.get(check_protocol)) return nullptr;
  auto monitor = std::make_shared<OnfiMonitor>(hardware);
  hardware.bus_spans.bind(*monitor);
  return monitor;
}

OnfiMonitor::OnfiMonitor(const Environment& environment)
    : geometry_(environment.geometry),
      delays_(environment.settings),
      times_(chosen_die(environment.settings).least_times(environment.settings)),
      channels_(geometry_.channels),
      dies_(geometry_.dies),
      phases_checked_(environment.statistics.counter("check.bus_phases_checked",
                                                     "Phases that the protocol monitor saw.")) {}

std::string OnfiMonitor::symbol(const BusSpan& span) const {
  constexpr std::string_view hex = "0123456789ABCDEF";
  switch (span.phase) {
    case BusPhase::command:
      return {hex[span.opcode / 16U], hex[span.opcode % 16U]};
    case BusPhase::address:
      require(span.cycles == delays_.row_cycles || span.cycles == delays_.row_cycles + 2, span,
              "an address of the wrong length");
      return span.cycles == delays_.row_cycles ? "r" : "a";
    case BusPhase::data_in:
      return "i";
    case BusPhase::data_out:
      return "o";
    case BusPhase::status:
      return "s";
    default:
      return {};
  }
}

void OnfiMonitor::write(const BusSpan& span) {
  ++phases_checked_;
  check_bus(span);
  Die& die = dies_[geometry_.listing_index(span.die)];
  if (span.phase == BusPhase::chip_select) {
    require(die.sequence.empty(), span, "the bus was given up in the middle of a sequence");
    die.selected = true;
    die.selected_at = span.from;
  }
  const std::string cycles = symbol(span);
  if (cycles.empty()) return;
  if (die.sequence.empty()) check_start(span, die);
  check_cycles(span, die);
  die.last_cycle_end = span.to;
  die.sequence += cycles;

  const auto known = std::ranges::find_if(
      Sequence::all(), [&](const Sequence& one) { return one.cycles.starts_with(die.sequence); });
  if (known == Sequence::all().end()) violation(span, "no sequence begins " + die.sequence);
  if (known->cycles.size() > die.sequence.size()) return;
  die.sequence.clear();
  finish(span, die, *known);
}

void OnfiMonitor::check_bus(const BusSpan& span) {
  if (span.from == span.to) return;  // Under ideal timing, what takes no time needs no bus.
  Channel& channel = channels_[span.die.channel];
  require(span.from >= channel.free_at, span, "two phases overlap");
  channel.free_at = span.to;
  if (span.phase == BusPhase::command) require(span.from >= channel.turned_round_at, span, "tRHW");
  if (span.phase == BusPhase::data_out || span.phase == BusPhase::status)
    channel.turned_round_at = span.to + delays_.t_rhw;
}

void OnfiMonitor::check_cycles(const BusSpan& span, const Die& die) const {
  const Time length = span.to - span.from;
  const auto after = [&](Time delay) { return span.from >= die.last_cycle_end + delay; };
  if (span.phase == BusPhase::command || span.phase == BusPhase::address) {
    require(length >= delays_.t_wc * span.cycles, span, "tWC");
  } else if (span.phase == BusPhase::status) {
    require(after(delays_.t_whr), span, "tWHR");
    require(length >= delays_.t_rc, span, "tRC");
  } else {
    const bool input = span.phase == BusPhase::data_in;
    require(after(input ? delays_.t_adl : delays_.t_ccs), span, input ? "tADL" : "tCCS");
    // A transfer is rounded to the picosecond.
    require(delays_.rate.unlimited() || (2 * Wide{length.count()} + 1) * delays_.rate.per_second >=
                                            2 * Wide{span.cycles} * ps_per_second,
            span, "data faster than bus.rate");
  }
}

/// The first cycle of a sequence.
void OnfiMonitor::check_start(const BusSpan& span, const Die& die) const {
  require(die.selected && span.from >= die.selected_at + delays_.t_cs, span, "tCS");
  require(span.from >= die.quiet_until, span, die.queued_planes != 0 ? "tDBSY" : "tWB");
  const std::uint8_t opcode = span.opcode;
  if (opcode == 0x70 || opcode == 0x78 || opcode == 0x61) return;
  require(span.from >= die.ready_at, span, "a command to a busy die");
  if (opcode == 0x06) {
    require(die.has_sensed, span, "data output with no read before it");
    require(span.from >= die.ready_at + delays_.t_rr, span, "tRR");
  }
  if (span.from < die.array_ready_at) {
    const bool continues =
        die.array_work == 'r' ? opcode == 0x00 || opcode == 0x06 || opcode == 0x3f : opcode == 0x80;
    require(continues, span, "another kind of command during a cache operation");
  }
}

void OnfiMonitor::finish(const BusSpan& span, Die& die, const Sequence& sequence) const {
  using Effect = Sequence::Effect;
  require(die.queued_planes == 0 || die.queued_planes == sequence.family, span,
          "a multi-plane command that ends as another");
  if (sequence.effect == Effect::none) return;
  const bool suspended = die.remaining != Time{};
  require(!suspended || sequence.family == 'r' || sequence.effect == Effect::resume, span,
          sequence.effect == Effect::suspend ? "a nested suspend"
                                             : "a program or erase while suspended");
  const Time busy_from = span.to + delays_.t_wb;
  die.quiet_until = busy_from;
  die.queued_planes = 0;
  switch (sequence.effect) {
    case Effect::queue_plane:
      die.queued_planes = sequence.family;
      die.quiet_until += delays_.t_dbsy;
      break;
    case Effect::suspend:
      die.suspend_seen = true;
      if (busy_from >= die.array_ready_at) break;
      die.remaining = die.array_ready_at - std::max(busy_from, die.progress_from);
      die.ready_at = die.array_ready_at = busy_from + times_.t_suspend;
      break;
    case Effect::resume:
      require(std::exchange(die.suspend_seen, false), span, "a resume with no suspend before it");
      die.progress_from = busy_from + (suspended ? times_.t_resume : Time{});
      die.ready_at = die.array_ready_at = die.progress_from + std::exchange(die.remaining, Time{});
      break;
    default:
      if (sequence.effect != Effect::start && sequence.family == 'r')
        require(die.has_sensed, span, "a cache read with no read before it");
      start_array(die, sequence, busy_from);
  }
}

void OnfiMonitor::start_array(Die& die, const Sequence& sequence, Time at) const {
  using Effect = Sequence::Effect;
  Time duration = times_.t_erase;
  if (sequence.family != 'e')
    duration = std::ranges::min(sequence.family == 'r' ? times_.t_read : times_.t_program);
  Time start = std::max(at, die.array_ready_at);
  if (sequence.effect != Effect::start)
    start += sequence.family == 'r' ? times_.t_rcbsy : times_.t_cbsy;
  die.array_ready_at = sequence.effect == Effect::end_cache ? start : start + duration;
  die.ready_at = sequence.effect == Effect::start_cached ? start : die.array_ready_at;
  die.progress_from = start;
  die.array_work = sequence.family;
  die.has_sensed = sequence.family == 'r';
}

}  // namespace ssdtlm
