#include "tb/observe/explain/story.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/observe/command_words.hpp"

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

/// The history is sure to be whole from `known_since` on.
void add_chain(StoryStep& step, const Journal::Chain& chain, const FlashHistory& history,
               Time known_since) {
  step.left_out = chain.left_out;
  for (const Journal::Link& link : chain.links) {
    StoryStep& held = step.chain.emplace_back(StoryStep{.stage = link.account.stage(),
                                                        .from = link.from,
                                                        .to = link.to,
                                                        .operation = link.operation,
                                                        .holder = link.holder});
    if (is_split_by_class(held.stage))
      held.waited_for[raw(link.account.traffic_class())] = held.length();
  }
  StoryStep& last = step.chain.back();
  if (last.from >= known_since) last.obstacles = obstacles_of(last, history);
}

std::vector<StoryStep> steps_of(const Journal& journal, const FlashHistory& history, Time issued) {
  std::vector<StoryStep> steps;
  std::vector<const Journal::Entry*> longest_waits;  // For each step, of those with a chain.
  const Journal* source = nullptr;
  const Journal* decoded = nullptr;
  for (const Journal::Entry& entry : journal.entries) {
    const Stage stage = entry.account.stage();
    if (steps.empty() || steps.back().stage != stage || entry.source != source) {
      source = entry.source;
      StoryStep& step = steps.emplace_back(StoryStep{.stage = stage, .from = entry.from});
      longest_waits.push_back(nullptr);
      if (source != nullptr) step.operation = source->operation;
      if (source != nullptr && !source->operation) step.parts = steps_of(*source, history, issued);
      if (stage == Stage::ecc && step.operation && step.operation->command == "read")
        decoded = source;
      step.retry = stage == Stage::array && decoded != nullptr && decoded == source;
      // A part that only waited has nothing to add.
      if (step.parts.size() == 1 && step.parts.front().stage == stage)
        step = StoryStep(std::move(step.parts.front()));
    }
    steps.back().to = entry.to;
    const Journal::Entry*& longest = longest_waits.back();
    if (entry.behind && (longest == nullptr || entry.to - entry.from > longest->to - longest->from))
      longest = &entry;
    if (is_split_by_class(stage))
      steps.back().waited_for[raw(entry.account.traffic_class())] += entry.to - entry.from;
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    steps[index].obstacles = obstacles_of(steps[index], history);
    if (const Journal::Entry* wait = longest_waits[index])
      add_chain(steps[index], *wait->behind, history, issued);
  }
  return steps;
}

}  // namespace

Story::Story(const Completion& completion)
    : id(completion.command.id),
      phrase(phrase_of(completion.command)),
      status(completion.command.status),
      measured(completion.command.measured),
      arrival(completion.arrival),
      issued(completion.command.submitted - completion.command.submitting),
      submitted(completion.command.submitted),
      latency(completion.latency),
      stages(completion.stages),
      roots(completion.roots),
      queued_behind(completion.command.queued_behind),
      journal(completion.command.journal) {}

void Story::work_out(const FlashHistory& history) {
  steps = steps_of(*journal, history, issued);
  if (submitted != issued)
    steps.insert(steps.begin(), {.stage = Stage::host_software, .from = issued, .to = submitted});
  if (issued != arrival) {
    steps.insert(steps.begin(), {.stage = Stage::host_queue, .from = arrival, .to = issued});
    if (queued_behind) add_chain(steps.front(), *queued_behind, history, issued);
  }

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
  if (std::accumulate(roots.begin(), roots.end(), Time{}) != latency)
    throw Fault(fmt::format("the root causes of request {} do not add up to its latency", id));
}

}  // namespace ssdtlm
