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
    slc_prefix,
    partial_prefix,
    latch_page,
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

  /// Whether, on a die with independent plane reads, it concerns only the planes that it names.
  [[nodiscard]] bool reads_group() const { return family == 'r' && cycles != "00a35"; }

  static std::span<const Sequence> all() {
    static constexpr auto table = std::to_array<Sequence>({
        {"00a30", 'r', Effect::start},       {"06aE0o", 0, Effect::none},
        {"80ai10", 'p', Effect::start},      {"70s", 0, Effect::none},
        {"78rs", 0, Effect::none},           {"60rD0", 'e', Effect::start},
        {"00a32", 'r', Effect::queue_plane}, {"80ai11", 'p', Effect::queue_plane},
        {"60rD1", 'e', Effect::queue_plane}, {"00a31", 'r', Effect::start_cached},
        {"3F", 'r', Effect::end_cache},      {"80ai15", 'p', Effect::start_cached},
        {"00a35", 'r', Effect::start},       {"85a10", 'p', Effect::start},
        {"61r", 0, Effect::suspend},         {"D2r", 0, Effect::resume},
        {"00a3F", 'r', Effect::end_cache},   {"80ai1A", 'p', Effect::latch_page},
        {"A2", 0, Effect::slc_prefix},       {"36", 0, Effect::partial_prefix},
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
      groups_(environment.settings, geometry_),
      word_line_pages_(NandFeatures(environment.settings).word_line_pages),
      channels_(geometry_.channels),
      dies_(geometry_.dies),
      phases_checked_(environment.statistics.counter("check.bus_phases_checked",
                                                     "Phases that the protocol monitor saw.")) {
  for (Die& die : dies_) die.groups.resize(groups_.independent() ? groups_.count() : 0);
}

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
    require(die.sequence.empty() && die.mode == Mode{}, span,
            "the bus was given up in the middle of a sequence");
    die.selected = true;
    die.selected_at = span.from;
  }
  const std::string cycles = symbol(span);
  if (cycles.empty()) return;
  if (die.sequence.empty()) {
    check_start(span, die);
    die.began_at = span.from;
  }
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
  if (opcode == 0x70 || opcode == 0x78 || opcode == 0x61 || opcode == 0xa2 || opcode == 0x36)
    return;
  // The output of a copy-back follows a read by the whole die.
  const bool in_group = !die.groups.empty() && (opcode == 0x00 || opcode == 0x3f ||
                                                (opcode == 0x06 && !die.whole.has_sensed));
  check_ready(span, die.whole, !in_group);
  if (in_group) check_ready(span, die.groups[group_of(span)], true);
}

void OnfiMonitor::check_ready(const BusSpan& span, const Array& array, bool holds_data) const {
  const std::uint8_t opcode = span.opcode;
  require(span.from >= array.ready_at, span, "a command to a busy die");
  if (opcode == 0x06 && holds_data) {
    require(array.has_sensed, span, "data output with no read before it");
    require(span.from >= array.ready_at + delays_.t_rr, span, "tRR");
  }
  if (span.from < array.array_ready_at) {
    const bool continues =
        array.work == 'r' ? opcode == 0x00 || opcode == 0x06 || opcode == 0x3f : opcode == 0x80;
    require(continues, span, "another kind of command during a cache operation");
  }
}

/// Whether the sequence goes with its prefixes, and with the planes and pages before it.
void OnfiMonitor::check_parts(const BusSpan& span, Die& die, const Sequence& sequence,
                              Mode mode) const {
  using Effect = Sequence::Effect;
  require((!mode.slc || sequence.family == 'r' || sequence.family == 'p') &&
              (!mode.partial || sequence.reads_group()),
          span, "a prefix before a command that takes none");
  if (die.queued_planes != 0) {
    require(die.queued_planes == sequence.family, span,
            "a multi-plane command that ends as another");
    require(die.queued_mode == mode, span, "a multi-plane command in two modes");
    require(sequence.family != 'r' || die.queued_group == group_of(span), span,
            "a multi-plane read across groups of planes");
  }
  if (sequence.family == 'p') {
    const bool whole = ++die.latched_pages == (mode.slc ? 1 : word_line_pages_);
    require(whole == (sequence.effect != Effect::latch_page), span,
            "a program of more or less than a word line");
    if (whole) die.latched_pages = 0;
  }
  if (sequence.effect == Effect::none || sequence.effect == Effect::suspend ||
      sequence.reads_group())
    return;
  for (const Array& group : die.groups)
    require(die.began_at >= group.array_ready_at, span, "a command to the die while a plane reads");
}

void OnfiMonitor::finish(const BusSpan& span, Die& die, const Sequence& sequence) {
  using Effect = Sequence::Effect;
  if (sequence.effect == Effect::slc_prefix || sequence.effect == Effect::partial_prefix) {
    (sequence.effect == Effect::slc_prefix ? die.mode.slc : die.mode.partial) = true;
    return;
  }
  const Mode mode = std::exchange(die.mode, {});
  check_parts(span, die, sequence, mode);
  if (sequence.effect == Effect::none) return;
  const bool suspended = die.remaining != Time{};
  require(!suspended || sequence.family == 'r' || sequence.effect == Effect::resume, span,
          sequence.effect == Effect::suspend ? "a nested suspend"
                                             : "a program or erase while suspended");
  const Time busy_from = span.to + delays_.t_wb;
  Array& array = die.whole;
  die.quiet_until = busy_from;
  die.queued_planes = 0;
  switch (sequence.effect) {
    case Effect::latch_page:
    case Effect::queue_plane:
      die.queued_planes = sequence.family;
      die.queued_mode = mode;
      die.queued_group = group_of(span);
      die.quiet_until += delays_.t_dbsy;
      break;
    case Effect::suspend:
      die.suspend_seen = true;
      if (busy_from >= array.array_ready_at) break;
      die.remaining = array.array_ready_at - std::max(busy_from, array.progress_from);
      array.ready_at = array.array_ready_at = busy_from + times_.t_suspend;
      break;
    case Effect::resume:
      require(std::exchange(die.suspend_seen, false), span, "a resume with no suspend before it");
      array.progress_from = busy_from + (suspended ? times_.t_resume : Time{});
      array.ready_at = array.array_ready_at =
          array.progress_from + std::exchange(die.remaining, Time{});
      break;
    default:
      start_array(span, die, sequence, mode);
  }
}

Time OnfiMonitor::least_time(const Sequence& sequence, Mode mode) {
  if (sequence.family == 'e') return times_.t_erase;
  if (sequence.family == 'p')
    return mode.slc ? times_.slc_program() : word_line_pages_ * std::ranges::min(times_.t_program);
  const Time whole = mode.slc ? times_.slc_read() : std::ranges::min(times_.t_read);
  return mode.partial ? times_.partial(whole, segment_size) : whole;
}

void OnfiMonitor::start_array(const BusSpan& span, Die& die, const Sequence& sequence, Mode mode) {
  using Effect = Sequence::Effect;
  const bool in_group = !die.groups.empty() && sequence.reads_group();
  Array& array = in_group ? die.groups[group_of(span)] : die.whole;
  if (sequence.effect != Effect::start && sequence.family == 'r')
    require(array.has_sensed, span, "a cache read with no read before it");
  Time start = std::max(span.to + delays_.t_wb, array.array_ready_at);
  if (sequence.effect != Effect::start)
    start += sequence.family == 'r' ? times_.t_rcbsy : times_.t_cbsy;
  array.array_ready_at =
      sequence.effect == Effect::end_cache ? start : start + least_time(sequence, mode);
  array.ready_at = sequence.effect == Effect::start_cached ? start : array.array_ready_at;
  array.progress_from = start;
  array.work = sequence.family;
  die.whole.has_sensed = false;
  if (!in_group) {
    for (Array& group : die.groups) group.has_sensed = false;
  }
  array.has_sensed = sequence.family == 'r';
}

}  // namespace ssdtlm
