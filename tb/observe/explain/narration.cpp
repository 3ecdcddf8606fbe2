#include "tb/observe/explain/narration.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hw/base/util/text.hpp"
#include "tb/observe/explain/phrases.hpp"

namespace ssdtlm {
namespace {

/// A merge can have thousands of steps. Past so many, only the longest get a line.
constexpr std::size_t most_steps_shown = 60;
constexpr std::size_t most_parts_shown = 12;
constexpr std::size_t most_obstacles_shown = 4;

std::string holder_name(const Journal::Holder& holder) {
  const bool request = std::string_view(holder.duty) == "request";
  return fmt::format("{}{} {}", request ? "" : "the thread for ", holder.duty, holder.number);
}

/// The largest first, down to a hundredth of the latency.
std::string root_cause_lines(const Story& story) {
  std::vector<std::pair<Time, std::size_t>> causes;
  for (std::size_t cause = 0; cause < story.roots.size(); ++cause)
    causes.emplace_back(story.roots[cause], cause);
  std::ranges::sort(causes, std::greater{});
  std::string text = "Its root causes:\n";
  for (const auto& [time, cause] : causes) {
    if (time < story.latency / 100 || time == Time{}) break;
    text += fmt::format("{:>9.0f}%{:>10}  {:<12} {}\n", 100 * to_us(time) / to_us(story.latency),
                        readable_time(time), root_cause_names[cause], root_cause_words[cause]);
  }
  return text;
}

class Narrator {
 public:
  Narrator(const Story& story, const Geometry& geometry) : story_(story), phrases_(geometry) {}

  std::string timeline() {
    row("after", "for", "stage", 0, "");
    add_steps(story_.steps, 0);
    return text_;
  }

  /// Follows the longest steps down to the one that has no parts.
  [[nodiscard]] std::string longest_step(const StoryStep& step) const {
    std::string text = phrases_.step(step, readable_time(step.length()));
    if (!step.parts.empty()) {
      return text + "; in that it " +
             longest_step(*std::ranges::max_element(step.parts, {}, &StoryStep::length));
    }
    if (!step.chain.empty()) {
      const StoryStep& last = step.chain.back();
      return fmt::format("{}; at the end of the chain {} {}", text, holder_name(last.holder),
                         longest_step(last));
    }
    const std::vector<Obstacle> obstacles = phrases_.obstacles(step);
    if (obstacles.empty()) return text;
    const char* link = !step.operation        ? "; meanwhile "
                       : obstacles.size() > 1 ? ", chiefly "
                                              : ", ";
    return text + link + obstacles.front().text;
  }

 private:
  void row(const std::string& after, const std::string& length, std::string_view stage,
           std::size_t depth, const std::string& words) {
    text_ +=
        fmt::format("{:>10}{:>10}  {:<12} {:{}}{}", after, length, stage, "", 2 * depth, words);
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  void add_steps(const std::vector<StoryStep>& steps, std::size_t depth) {
    std::vector<const StoryStep*> shown;
    shown.reserve(steps.size());
    for (const StoryStep& step : steps) shown.push_back(&step);
    std::ranges::stable_sort(shown, std::greater{}, &StoryStep::length);
    const std::size_t count =
        std::min(steps.size(), depth == 0 ? most_steps_shown : most_parts_shown);
    Time hidden{};
    for (; shown.size() > count; shown.pop_back()) hidden += shown.back()->length();
    std::ranges::sort(shown, {}, &StoryStep::from);
    for (const StoryStep* step : shown) add_step(*step, depth);
    if (count == steps.size()) return;
    row("", depth == 0 ? readable_time(hidden) : "", "", depth,
        fmt::format("{} in {} shorter steps between these", readable_time(hidden),
                    steps.size() - count));
  }

  void add_step(const StoryStep& step, std::size_t depth) {
    const std::string length = readable_time(step.length());
    if (depth == 0) {
      row(readable_time(step.from - story_.arrival), length, stage_names[raw(step.stage)], 0,
          phrases_.step(step, ""));
    } else {
      row("", "", "", depth, phrases_.step(step, length));
    }
    add_steps(step.parts, depth + 1);
    add_chain(step, depth + 1);
    if (step.chain.empty() || step.chain.back().obstacles.empty()) add_obstacles(step, depth + 1);
  }

  void add_chain(const StoryStep& step, std::size_t depth) {
    for (std::size_t link = 0; link < step.chain.size(); ++link) {
      if (link == Journal::Chain::before_gap && step.left_out != 0)
        row("", "", "", depth, fmt::format("behind {} more", step.left_out));
      const StoryStep& held = step.chain[link];
      row("", "", "", depth,
          fmt::format("behind {}, which {}", holder_name(held.holder),
                      phrases_.step(held, readable_time(held.length()))));
      add_obstacles(held, depth + 1);
    }
  }

  void add_obstacles(const StoryStep& step, std::size_t depth) {
    std::vector<Obstacle> obstacles = phrases_.obstacles(step);
    if (obstacles.size() > most_obstacles_shown) {
      Obstacle rest{.text = "other work"};
      for (; obstacles.size() >= most_obstacles_shown; obstacles.pop_back())
        rest.time += obstacles.back().time;
      obstacles.push_back(rest);
    }
    for (const Obstacle& obstacle : obstacles) {
      row("", "", "", depth,
          (step.operation ? readable_time(obstacle.time) : "meanwhile") + " " + obstacle.text);
    }
  }

  const Story& story_;
  Phrases phrases_;
  std::string text_;
};

void collect_channels(const std::vector<StoryStep>& steps, const Geometry& geometry,
                      std::set<std::uint32_t>& channels) {
  for (const StoryStep& step : steps) {
    if (step.operation) channels.insert(geometry.channel_of(step.operation->address.plane));
    for (const FlashHistory::Hold& hold : step.obstacles)
      channels.insert(geometry.channel_of(hold.work.address.plane));
    collect_channels(step.parts, geometry, channels);
    collect_channels(step.chain, geometry, channels);
  }
}

}  // namespace

std::string narrate(const Story& story, const Geometry& geometry, std::optional<Stage> stage) {
  const std::string refusal = is_refusal(story.status)
                                  ? fmt::format(" The drive refused it: {}.", name_of(story.status))
                                  : "";
  std::string text =
      fmt::format("Request {}, {}, arrived at {} and took {}.{}{}\n", story.id, story.phrase,
                  readable_time(story.arrival), readable_time(story.latency), refusal,
                  story.measured ? "" : " It is part of the warm-up.");
  if (story.steps.empty()) return text;
  Narrator narrator(story, geometry);
  const StoryStep& longest = *std::ranges::max_element(story.steps, {}, [&](const StoryStep& step) {
    return std::pair(step.stage == stage, step.length());
  });
  return text + fmt::format("\n{}\n{}\nIts longest step{}, {:.0f}% of its latency: it {}.\n",
                            narrator.timeline(), root_cause_lines(story),
                            stage ? fmt::format(" in {}", stage_names[raw(*stage)]) : "",
                            100 * to_us(longest.length()) / to_us(story.latency),
                            narrator.longest_step(longest));
}

std::string recording_options(const Story& story, const Geometry& geometry) {
  // Before the submission the drive knows nothing of the request.
  const Time end = story.arrival + story.latency;
  const Time margin = (end - story.submitted) / 10;
  constexpr std::uint64_t microsecond = 1'000'000;
  const auto text = [](std::uint64_t us) {
    return format_quantity(us * microsecond, Dimension::time);
  };
  std::string options =
      fmt::format("--vcd request-{}.vcd --window {}..{}", story.id,
                  text((story.submitted - std::min(margin, story.submitted)).count() / microsecond),
                  text((end + std::min(margin, time_limit - end)).count() / microsecond + 1));
  std::set<std::uint32_t> channels;
  collect_channels(story.steps, geometry, channels);
  if (channels.empty() || channels.size() == geometry.channels) return options;
  return fmt::format("{} --channels {}", options, fmt::join(channels, ","));
}

}  // namespace ssdtlm
