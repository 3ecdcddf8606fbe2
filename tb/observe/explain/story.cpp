#include "tb/observe/explain/story.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

/// Whether flash work of that traffic class can be what ends a wait that is not for one die or bus.
bool depends_on(const StoryStep& step, TrafficClass traffic_class) {
  switch (step.stage) {
    case Stage::space_wait:
      return traffic_class == TrafficClass::gc;
    case Stage::map_miss:
      return traffic_class == TrafficClass::map;
    case Stage::buffer_wait:
      return traffic_class != TrafficClass::host_read;
    default:
      return step.waited_for[raw(traffic_class)] != Time{};
  }
}

std::vector<FlashHistory::Hold> obstacles_of(const StoryStep& step, const FlashHistory& history) {
  constexpr auto waits = std::to_array(
      {Stage::lock_wait, Stage::buffer_wait, Stage::space_wait, Stage::map_miss, Stage::die_wait});
  if (step.operation && step.stage == Stage::die_wait)
    return history.on_die(step.operation->address.plane, step.operation->command == "read",
                          step.from, step.to);
  if (step.operation && step.stage == Stage::bus_wait)
    return history.on_bus(step.operation->address.plane, step.from, step.to);
  if (!step.parts.empty() || std::ranges::count(waits, step.stage) == 0) return {};
  std::vector<FlashHistory::Hold> holds = history.on_all_dies(step.from, step.to);
  std::erase_if(holds,
                [&](const auto& hold) { return !depends_on(step, hold.work.traffic_class); });
  return holds;
}

std::vector<StoryStep> steps_of(const Journal& journal, const FlashHistory& history) {
  std::vector<StoryStep> steps;
  const Journal* source = nullptr;
  const Journal* decoded = nullptr;
  for (const Journal::Entry& entry : journal.entries) {
    const Stage stage = entry.account.stage();
    if (steps.empty() || steps.back().stage != stage || entry.source != source) {
      source = entry.source;
      StoryStep& step = steps.emplace_back(StoryStep{.stage = stage, .from = entry.from});
      if (source != nullptr) step.operation = source->operation;
      if (source != nullptr && !source->operation) step.parts = steps_of(*source, history);
      if (stage == Stage::ecc && step.operation && step.operation->command == "read")
        decoded = source;
      step.retry = stage == Stage::array && decoded != nullptr && decoded == source;
      // A part that only waited has nothing to add.
      if (step.parts.size() == 1 && step.parts.front().stage == stage) step.parts.clear();
    }
    steps.back().to = entry.to;
    steps.back().holder = entry.holder;
    if (is_split_by_class(stage))
      steps.back().waited_for[raw(entry.account.traffic_class())] += entry.to - entry.from;
  }
  for (StoryStep& step : steps) step.obstacles = obstacles_of(step, history);
  return steps;
}

}  // namespace

Story::Story(const Completion& completion)
    : id(completion.command.id),
      op(completion.command.op),
      offset(completion.command.drive_sector * sector_size),
      bytes(std::uint64_t{completion.command.sectors} * sector_size),
      measured(completion.command.measured),
      arrival(completion.arrival),
      issued(completion.command.submitted - completion.command.submitting),
      submitted(completion.command.submitted),
      latency(completion.latency),
      stages(completion.stages),
      journal(completion.command.journal) {}

void Story::work_out(const FlashHistory& history) {
  steps = steps_of(*journal, history);
  if (submitted != issued)
    steps.insert(steps.begin(), {.stage = Stage::host_software, .from = issued, .to = submitted});
  if (issued != arrival)
    steps.insert(steps.begin(), {.stage = Stage::host_queue, .from = arrival, .to = issued});

  std::array<Time, stage_names.size()> told{};
  Time clock = arrival;
  bool whole = true;
  for (const StoryStep& step : steps) {
    whole &= std::exchange(clock, step.to) == step.from;
    told[raw(step.stage)] += step.length();
  }
  for (std::size_t stage = 0; stage < told.size(); ++stage)
    whole &= told[stage] == stages.total(static_cast<Stage>(stage));
  if (!whole) throw Fault(fmt::format("the steps of request {} do not add up to its stages", id));
}

}  // namespace ssdtlm
