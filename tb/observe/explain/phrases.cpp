#include "tb/observe/explain/phrases.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

/// What stands before and after the length of a step.
using Wording = std::pair<std::string_view, std::string_view>;

constexpr auto stage_wordings = std::to_array<Wording>({
    {"spent", "in the host's software, or waiting for its thread"},
    {"waited", "in the host: for room in its queue, a command slot or its interrupt"},
    {"lost", "to a power cut, until the drive had recovered and fetched it again"},
    {"spent", "on the host link, or waiting for it"},
    {"waited", "for a core"},
    {"ran", "on a core"},
    {"spent", "in an accelerator, or in its queue"},
    {"waited", "for a lock"},
    {"waited", "for the write buffer"},
    {"waited", "for free flash"},
    {"waited", "for mapping entries"},
    {"spent", "on round trips to the host memory buffer"},
    {"spent", "on the interconnect"},
    {"spent", "in the controller's memory"},
    {"waited", "for earlier work on its flash blocks"},
    {"waited", "for a bus"},
    {"spent", "in command cycles"},
    {"spent", "in the array"},
    {"waited", "for the next poll of the status"},
    {"spent", "moving data over the bus"},
    {"spent", "in ECC, or waiting for it"},
});
static_assert(stage_wordings.size() == stage_names.size());

constexpr auto traffic_class_words =
    std::to_array<std::string_view>({"host reads", "host writes", "GC", "map traffic"});
static_assert(traffic_class_words.size() == traffic_class_names.size());

constexpr auto cause_words = std::to_array<std::string_view>(
    {"the host", "a read-modify-write", "GC", "a merge", "the map", "wear levelling", "a bad block",
     "recovery", "parity", "the SLC cache", "a refresh", "read-ahead"});
static_assert(cause_words.size() == cause_names.size());

constexpr auto command_words =
    std::to_array<std::string_view>({"reading", "programming", "erasing", "copying to"});
static_assert(command_words.size() == flash_command_names.size());

std::string sentence(std::string_view verb, const std::string& length, std::string_view rest) {
  if (verb == "spent" && length.empty()) return std::string(rest);
  return fmt::format("{} {}{}{}", verb, length, length.empty() ? "" : " ", rest);
}

std::string holders_text(const StoryStep& step) {
  std::vector<std::string> holders;
  for (std::size_t traffic_class = 0; traffic_class < traffic_class_words.size(); ++traffic_class) {
    if (step.waited_for[traffic_class] != Time{})
      holders.emplace_back(traffic_class_words[traffic_class]);
  }
  return holders.empty() ? "" : ", held by " + join(holders, " and ");
}

template <class Names>
std::size_t place_of(std::string_view name, const Names& names) {
  return std::ranges::find(names, name) - names.begin();
}

std::string place_text(FlashCommand command, PageAddress at, const Geometry& geometry) {
  const std::string plane = geometry.planes_per_die > 1
                                ? fmt::format(" of plane {}", geometry.plane_in_die(at.plane))
                                : "";
  const std::string page =
      command == FlashCommand::erase ? "" : fmt::format("page {} of ", at.page);
  return fmt::format("{}block {}{}", page, at.block, plane);
}

}  // namespace

std::string Phrases::die_name(PlaneId plane) const {
  return geometry_.die_position(geometry_.channel_of(plane), geometry_.die_on_channel(plane))
      .name();
}

std::string Phrases::step(const StoryStep& step, const std::string& length) const {
  if (std::string text = flash_step(step, length); !text.empty()) return text;
  const auto& [verb, rest] = stage_wordings[raw(step.stage)];
  return sentence(verb, length, rest) + holders_text(step);
}

std::string Phrases::flash_step(const StoryStep& step, const std::string& length) const {
  if (!step.operation) return "";
  const PageAddress at = step.operation->address;
  const std::uint32_t channel = geometry_.channel_of(at.plane);
  switch (step.stage) {
    case Stage::die_wait:
      return sentence("waited", length, "for " + die_name(at.plane));
    case Stage::bus_wait:
      return sentence("waited", length, fmt::format("for the bus of channel {}", channel));
    case Stage::array: {
      const std::size_t command = place_of(step.operation->command, flash_command_names);
      const std::size_t cause = place_of(step.operation->cause, cause_names);
      return sentence(
          "spent", length,
          fmt::format("{} {} on {}{}", command_words[command],
                      place_text(static_cast<FlashCommand>(command), at, geometry_),
                      die_name(at.plane),
                      cause == raw(Cause::host) ? "" : fmt::format(" for {}", cause_words[cause])) +
              (step.retry ? ", again, since ECC had failed" : ""));
    }
    default:
      return "";
  }
}

std::vector<Obstacle> Phrases::obstacles(const StoryStep& step) const {
  std::map<std::tuple<Cause, FlashCommand, bool>, std::vector<const FlashHistory::Hold*>> kinds;
  for (const FlashHistory::Hold& hold : step.obstacles)
    kinds[{hold.work.cause, hold.work.command, hold.work.suspending}].push_back(&hold);

  std::vector<Obstacle> obstacles;
  for (const auto& [kind, holds] : kinds) {
    const FlashHistory::Work& work = holds.front()->work;
    std::string what = fmt::format("{} {}s", holds.size(), flash_command_names[raw(work.command)]);
    std::string whom(cause_words[raw(work.cause)]);
    if (holds.size() == 1) {
      what = fmt::format("{} {}", command_words[raw(work.command)],
                         place_text(work.command, work.address, geometry_));
      if (!step.operation || step.stage != Stage::die_wait)
        what += " on " + die_name(work.address.plane);
      if (work.cause == Cause::host && work.request != no_request)
        whom = fmt::format("request {}", work.request);
    }
    if (work.suspending)
      what = holds.size() == 1 ? "suspending the " + what
                               : fmt::format("{} suspensions of {}s", holds.size(),
                                             flash_command_names[raw(work.command)]);
    Obstacle& obstacle = obstacles.emplace_back(Obstacle{.text = what + " for " + whom});
    for (const FlashHistory::Hold* hold : holds) obstacle.time += hold->time;
  }
  std::ranges::stable_sort(obstacles, std::greater{}, &Obstacle::time);
  return obstacles;
}

}  // namespace ssdtlm
