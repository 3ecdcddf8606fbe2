#include "tb/observe/explain/flash_history.hpp"

#include <algorithm>
#include <span>

#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

FlashHistory::FlashHistory(HardwareContext& hardware)
    : geometry_(hardware.geometry),
      groups_(hardware.settings, geometry_),
      dies_(geometry_.dies),
      plane_reads_(groups_.independent() ? std::size_t{geometry_.dies} * groups_.count() : 0),
      buses_(geometry_.channels) {
  hardware.grants.bind(*this);
}

void FlashHistory::write(const Grant& grant) {
  const Tenure& tenure = grant.tenure;
  const FlashOp& op = *tenure.steps.front().op;
  const Work work{op.command, op.cause,   traffic_class_of(op),
                  op.address, op.request, tenure.steps.front().command == OnfiCommand::suspend};
  buses_[grant.channel].push_back({work, tenure.start(), tenure.end()});

  // As in the latency stages, a die belongs to the operation that last asked for the bus.
  const std::size_t number = geometry_.die_of(op.address.plane);
  Track& die = groups_.independent() && op.command == FlashCommand::read
                   ? plane_reads_[number * groups_.count() + groups_.of(op.address.plane)]
                   : dies_[number];
  if (die.empty() || die.back().work != work) {
    if (!die.empty()) die.back().to = std::min(die.back().to, tenure.requested);
    die.push_back({work, tenure.requested});
  }
  die.back().to = std::max({tenure.end(), tenure.ready_at, tenure.array_ready_at});
}

void FlashHistory::collect(const Track& track, Time from, Time to, std::vector<Hold>& holds) {
  // An operation comes back to the bus, or to its die after a suspension, within so many others.
  constexpr std::size_t reach = 256;
  for (auto spell = std::ranges::upper_bound(track, from, {}, &Spell::to);
       spell != track.end() && spell->from < to; ++spell) {
    const Time time = std::min(spell->to, to) - std::max(spell->from, from);
    if (time == Time{}) continue;
    const std::span<Hold> recent = std::span(holds).last(std::min(holds.size(), reach));
    if (const auto same = std::ranges::find(recent, spell->work, &Hold::work);
        same != recent.end()) {
      same->time += time;
    } else {
      holds.push_back({spell->work, time});
    }
  }
}

std::vector<FlashHistory::Hold> FlashHistory::on_die(PlaneId plane, bool read, Time from,
                                                     Time to) const {
  std::vector<Hold> holds;
  const std::size_t number = geometry_.die_of(plane);
  collect(dies_[number], from, to, holds);
  for (std::uint32_t group = 0; groups_.independent() && group < groups_.count(); ++group) {
    if (!read || group == groups_.of(plane))
      collect(plane_reads_[number * groups_.count() + group], from, to, holds);
  }
  return holds;
}

std::vector<FlashHistory::Hold> FlashHistory::on_bus(PlaneId plane, Time from, Time to) const {
  std::vector<Hold> holds;
  collect(buses_[geometry_.channel_of(plane)], from, to, holds);
  return holds;
}

std::vector<FlashHistory::Hold> FlashHistory::on_all_dies(Time from, Time to) const {
  std::vector<Hold> holds;
  for (const Track& die : dies_) collect(die, from, to, holds);
  for (const Track& group : plane_reads_) collect(group, from, to, holds);
  return holds;
}

void FlashHistory::forget_before(Time time) {
  for (std::vector<Track>* tracks : {&dies_, &plane_reads_, &buses_}) {
    for (Track& track : *tracks)
      track.erase(track.begin(), std::ranges::lower_bound(track, time, {}, &Spell::to));
  }
}

}  // namespace ssdtlm
