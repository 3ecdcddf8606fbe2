#include "tb/observe/waveform/perfetto.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/observe/command_words.hpp"
#include "tb/observe/waveform/owner.hpp"

namespace ssdtlm {
namespace {

std::string request_argument(std::uint64_t request) {
  return request == no_request ? "" : fmt::format(R"(,"request":{})", request);
}

/// A plugin names its own threads' duties.
std::string escaped(const char* text) {
  const std::string quoted =
      nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

/// Viewers colour slices by name, so background work stands out: "program (gc)".
std::string with_cause(std::string_view name, Cause cause) {
  return cause == Cause::host ? std::string(name)
                              : fmt::format("{} ({})", name, cause_names[raw(cause)]);
}

std::string_view array_work_of(const OnfiStep& step) {
  if (step.command == OnfiCommand::suspend) return "suspending";
  if (step.command == OnfiCommand::copy_back_read || step.op->command == FlashCommand::read)
    return "reading";
  return step.op->command == FlashCommand::erase ? "erasing" : "programming";
}

}  // namespace

Perfetto::Perfetto(const std::filesystem::path& path, const Selection& selection,
                   HardwareContext& hardware)
    : hardware_(hardware),
      groups_(hardware.settings, hardware.geometry),
      window_(selection.window),
      events_(path, window_),
      channels_(hardware.geometry.channels) {
  for (std::uint32_t number = 0; number < channels_.size(); ++number) {
    if (!selection.channels[number]) continue;
    const TraceEvents::Group group = events_.add_group(fmt::format("channel {}", number));
    channels_[number].bus = events_.add_track(group, fmt::format("bus {}", number));
    for (std::uint32_t chip = 0; chip < hardware.geometry.chips_per_channel; ++chip) {
      for (std::uint32_t die = 0; die < hardware.geometry.dies_per_chip; ++die) {
        const std::string name = DiePosition{number, chip, die}.name();
        channels_[number].dies.push_back({.track = events_.add_track(group, name)});
        for (std::uint32_t place = 0; groups_.independent() && place < groups_.count(); ++place) {
          const char* kind = groups_.planes_each() == 1 ? "plane" : "plane group";
          channels_[number].groups.push_back(
              {.track = events_.add_track(group, fmt::format("{} {} {}", name, kind, place))});
        }
      }
    }
  }
  hardware.submissions.bind(*this);
  hardware.thread_spans.bind(*this);
  hardware.core_spans.bind(*this);
  hardware.grants.bind(*this);
}

void Perfetto::detach(HardwareContext& hardware) {
  hardware.submissions.unbind(*this);
  hardware.thread_spans.unbind(*this);
  hardware.core_spans.unbind(*this);
  hardware.grants.unbind(*this);
}

void Perfetto::write(const HostCommand* const& submitted) {
  if (!hardware_.untimed && hardware_.event_queue.now() < window_.to)
    hops_.try_emplace(submitted->id);
}

void Perfetto::write(const ThreadSpan& span) {
  if (span.from == span.to || !window_.overlaps(span.from, span.to)) return;
  const Track track = track_in(threads_, "thread", span.thread);
  const bool serves_request = std::string_view(span.duty) == "request";
  events_.slice(track, serves_request ? "request" : escaped(span.duty), span.from, span.to,
                fmt::format(R"("{}":{})", serves_request ? "request" : "number", span.number));
  if (serves_request) add_hop(span.number, track, span.from, span.to);
}

void Perfetto::write(const CoreSpan& span) {
  if (span.from == span.to || !window_.overlaps(span.from, span.to)) return;
  const Track track = track_in(cores_, "core", span.core);
  events_.slice(track, traffic_class_names[raw(span.traffic_class)], span.from, span.to,
                span.request == no_request ? "" : fmt::format(R"("request":{})", span.request));
  add_hop(span.request, track, span.from, span.to);
}

void Perfetto::write(const Grant& grant) {
  Channel& channel = channels_[grant.channel];
  if (channel.dies.empty()) return;
  const Tenure& tenure = grant.tenure;
  const std::size_t owner = owner_number(hardware_.geometry, grant);
  const OnfiStep& step = tenure.steps.back();
  Die& die = groups_.independent() && serves_read(step)
                 ? channel.groups[owner * groups_.count() + groups_.of(step.op->address.plane)]
                 : channel.dies[owner];
  // A wait shows only where it keeps the array idle.
  if (const Time idle_from = std::max(tenure.requested, die.to); idle_from < tenure.start())
    events_.slice(die.track, "waiting for the bus", idle_from, tenure.start(), "");
  if (window_.overlaps(tenure.start(), tenure.end())) show_on_bus(grant);
  if (tenure.array_ready_at != die.to) start_array_work(die, tenure);
}

void Perfetto::show_on_bus(const Grant& grant) {
  const Tenure& tenure = grant.tenure;
  const Track bus = channels_[grant.channel].bus;
  const std::string die = hardware_.geometry.die_position(grant.channel, tenure.die).name();
  Time from = tenure.start();
  Time waited = from - tenure.requested;
  for (const OnfiStep& step : tenure.steps) {
    events_.slice(
        bus, with_cause(onfi_command_names[raw(step.command)], step.op->cause), from, step.end,
        fmt::format(R"("owner":"{}","bytes":{},"waited_us":{}{})", die, step.bytes,
                    to_us(std::exchange(waited, {})), request_argument(step.op->request)));
    add_hop(step.op->request, bus, from, step.end);
    from = step.end;
  }
}

void Perfetto::start_array_work(Die& die, const Tenure& tenure) {
  const OnfiStep& last = tenure.steps.back();
  if (last.command == OnfiCommand::suspend) die.to = std::min(die.to, tenure.end());
  events_.slice(die.track, die.name, die.from, die.to, die.arguments);
  die.from = std::max(die.to, tenure.end());
  die.to = tenure.array_ready_at;
  if (!window_.overlaps(die.from, die.to)) return;

  const FlashOp& op = *last.op;
  const PageAddress at = last.command == OnfiCommand::copy_back_read ? op.source : op.address;
  die.name = with_cause(array_work_of(last), op.cause);
  die.arguments = fmt::format(
      R"("plane":{},"block":{}{}{}{}{})", hardware_.geometry.plane_in_die(at.plane), at.block,
      op.command == FlashCommand::erase ? "" : fmt::format(R"(,"page":{})", at.page),
      op.slc ? R"(,"slc":true)" : "",
      last.sensed == 0 ? "" : fmt::format(R"(,"sensed_bytes":{})", last.sensed),
      request_argument(op.request));
  std::uint64_t previous = no_request;
  for (const OnfiStep& step : tenure.steps) {
    if (std::exchange(previous, step.op->request) != step.op->request)
      add_hop(step.op->request, die.track, die.from, die.to);
  }
}

void Perfetto::completed(const Completion& completion) {
  const HostRequest& request = completion.command;
  const Time end = completion.arrival + completion.latency;
  if (std::exchange(completed_at_, end) != end) draw_arrows();
  completed_.push_back(request.id);
  if (request.submitted == end || !window_.overlaps(request.submitted, end)) return;

  std::string arguments =
      fmt::format(R"("request":{},"offset":{},"size":{},"latency_us":{})", request.id,
                  offset_of(request), size_of(request), to_us(completion.latency));
  const PlacementId id = request.placement.id;
  if (id != PlacementId{}) arguments += fmt::format(R"(,"handle":{})", id.handle);
  if (id.group != PlacementId::any_group) arguments += fmt::format(R"(,"group":{})", id.group);
  if (request.status != CommandStatus::success)
    arguments += fmt::format(R"(,"status":"{}")", name_of(request.status));
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
    if (const Time spent = completion.stages.total(static_cast<Stage>(stage)); spent != Time{})
      arguments += fmt::format(R"(,"stage_{}_us":{})", stage_names[stage], to_us(spent));
  }
  const Track lane = lane_for(request.submitted, end);
  events_.slice(lane, op_word(request) + (is_refusal(request.status) ? " (refused)" : ""),
                request.submitted, end, arguments);
  add_hop(request.id, lane, request.submitted, end);
}

Perfetto::Track Perfetto::track_in(Tracks& tracks, std::string_view kind, std::size_t number) {
  while (tracks.tracks.size() <= number) {
    tracks.tracks.push_back(
        events_.add_track(tracks.group, fmt::format("{} {}", kind, tracks.tracks.size())));
  }
  return tracks.tracks[number];
}

/// Requests come in order of their ends. Then the tightest fit needs the fewest lanes.
Perfetto::Track Perfetto::lane_for(Time from, Time to) {
  auto free = lanes_by_end_.upper_bound(from);
  if (free == lanes_by_end_.begin())
    return lanes_by_end_.emplace(to, track_in(lanes_, "lane", lanes_.tracks.size()))->second;
  auto lane = lanes_by_end_.extract(--free);
  lane.key() = to;
  return lanes_by_end_.insert(std::move(lane))->second;
}

void Perfetto::add_hop(std::uint64_t request, Track track, Time from, Time to) {
  if (const auto hops = hops_.find(request); hops != hops_.end() && events_.holds_arrow(from, to))
    hops->second.push_back({track, from});
}

void Perfetto::draw_arrows() {
  for (const std::uint64_t request : completed_) {
    auto entry = hops_.extract(request);
    if (entry.empty()) continue;
    // Of those that begin together, the host's and the thread's were the last to be added.
    std::ranges::reverse(entry.mapped());
    std::ranges::stable_sort(entry.mapped(), {}, &TraceEvents::Hop::from);
    events_.flow(request, entry.mapped());
  }
  completed_.clear();
}

void Perfetto::commit(OutputSet& set) {
  draw_arrows();
  for (const Channel& channel : channels_) {
    for (const std::vector<Die>* arrays : {&channel.dies, &channel.groups}) {
      for (const Die& die : *arrays)
        events_.slice(die.track, die.name, die.from, die.to, die.arguments);
    }
  }
  events_.commit(set);
}

}  // namespace ssdtlm
