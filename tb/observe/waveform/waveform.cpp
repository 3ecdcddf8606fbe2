#include "tb/observe/waveform/waveform.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <fmt/format.h>

#include "tb/observe/waveform/owner.hpp"

namespace ssdtlm {
namespace {

bool is_selected(std::string_view path, const Selection& selection) {
  constexpr std::string_view prefix = "channel";
  if (!path.starts_with(prefix)) return true;
  std::size_t channel = selection.channels.size();
  std::from_chars(path.data() + prefix.size(), path.data() + path.size(), channel);
  return channel >= selection.channels.size() || selection.channels[channel];
}

}  // namespace

Waveform::Waveform(const WaveformPlan& plan, const Selection& selection, HardwareContext& hardware)
    : geometry_(hardware.geometry),
      event_queue_(hardware.event_queue),
      changes_(hardware.event_queue, selection.window),
      buses_(geometry_.channels) {
  for (std::uint32_t channel = 0; channel < geometry_.channels; ++channel) {
    if (selection.channels[channel]) declare_bus(channel, plan);
  }
  for (const Signals::Declaration& signal : hardware.signals.declarations())
    variable_of_signal_.push_back(is_selected(signal.path, selection) ? layout_.declare(signal)
                                                                      : left_out);
  open(plan, selection.window);
  hardware.signals.listen(*this);
  hardware.bus_spans.bind(*this);
  hardware.grants.bind(*this);
}

void Waveform::detach(HardwareContext& hardware) {
  hardware.signals.stop_listening();
  hardware.bus_spans.unbind(*this);
  hardware.grants.unbind(*this);
}

void Waveform::declare_bus(std::uint32_t channel, const WaveformPlan& plan) {
  const std::string scope = fmt::format("channel{}.", channel);
  const auto number = [&](const char* name, std::uint64_t highest) {
    return layout_.declare({.path = scope + name,
                            .initial = wave_floating,
                            .bits = static_cast<unsigned>(std::bit_width(highest | 2U))});
  };
  std::vector<std::string> dies;
  for (std::uint32_t die = 0; die < geometry_.dies_per_channel(); ++die)
    dies.push_back(
        fmt::format("{}.{}", die / geometry_.dies_per_chip, die % geometry_.dies_per_chip));
  const std::vector<std::string_view> owners(dies.begin(), dies.end());
  Bus& bus = buses_[channel].emplace(Bus{
      .phase = layout_.declare({scope + "phase", bus_phase_names}),
      .owner = layout_.declare({scope + "owner", owners, wave_floating}),
      .cause = layout_.declare({scope + "cause", cause_names, wave_floating}),
      .request = number("request", plan.requests),
      .opcode = number("opcode", 0xff),
      .busy = layout_.declare({.path = scope + "busy", .bits = 1}),
  });
  if (plan.pins) bus.pins.emplace(geometry_, channel, layout_, changes_);
}

void Waveform::open(const WaveformPlan& plan, Window window) {
  std::vector<std::unique_ptr<WaveWriter>> writers;
  if (plan.vcd) writers.push_back(open_vcd(*plan.vcd, layout_));
  if (plan.fst) writers.push_back(open_fst(*plan.fst, layout_));
  // Two waveforms of one name have one save file, which opens the smaller.
  const bool shared = plan.vcd && plan.fst && SaveFile::is_shared(*plan.vcd, *plan.fst);
  for (const auto& path : {shared ? std::nullopt : plan.vcd, plan.fst}) {
    if (path && SaveFile::belongs_beside(*path))
      save_files_.push_back(std::make_unique<SaveFile>(*path, layout_, window));
  }
  changes_.start(layout_, std::move(writers));
}

void Waveform::changed(std::size_t signal, Time at, std::uint64_t value) {
  const std::uint32_t variable = variable_of_signal_[signal];
  if (variable != left_out) changes_.change(variable, std::max(at, event_queue_.now()), value);
}

void Waveform::write(const BusSpan& span) {
  std::optional<Bus>& bus = buses_[span.die.channel];
  if (!bus || span.from == span.to) return;
  changes_.change(bus->phase, span.from, raw(span.phase));
  // Where command cycles take no time, the data phase is the first to bring the opcode.
  if (span.phase == BusPhase::command || span.phase == BusPhase::data_in ||
      span.phase == BusPhase::data_out) {
    changes_.change(bus->opcode, span.from, span.opcode);
  }
  if (bus->pins) bus->pins->show(span);
}

/// It comes after the tenure's spans.
void Waveform::write(const Grant& grant) {
  std::optional<Bus>& bus = buses_[grant.channel];
  if (!bus) return;
  const Tenure& tenure = grant.tenure;
  if (bus->pins) bus->pins->show(tenure);
  const Time end = tenure.end();
  Time at = tenure.start();
  if (at == end) return;

  changes_.change(bus->busy, at, 1);
  changes_.change(bus->owner, at, owner_number(geometry_, grant));
  for (const OnfiStep& step : tenure.steps) {
    static_assert(no_request == wave_floating);
    changes_.change(bus->request, at, step.op->request);
    changes_.change(bus->cause, at, raw(step.op->cause));
    at = step.end;
  }
  changes_.change(bus->busy, end, 0);
  changes_.change(bus->phase, end, raw(BusPhase::idle));
  for (const std::uint32_t variable : {bus->owner, bus->cause, bus->request, bus->opcode})
    changes_.change(variable, end, wave_floating);
}

void Waveform::commit(Time end, OutputSet& set) {
  changes_.commit(end, set);
  for (const auto& save_file : save_files_) save_file->commit(end, set);
}

}  // namespace ssdtlm
