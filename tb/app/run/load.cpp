#include "tb/app/run/load.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "hw/base/settings/setting_list.hpp"
#include "hw/host/host_protocol.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/stimulus/trace/replay/trace_workload.hpp"
#include "tb/stimulus/workload/fio_job.hpp"
#include "tb/stimulus/workload/generator.hpp"

namespace ssdtlm {
namespace {

const Registration<SettingList> flows_list{
    {.name = "flows",
     .description = "Loads that run at once, each on a queue of its own. An entry overrides "
                    "`workload.*`, `trace.*` and `phases`, and gives `flow.*` without the prefix.",
     .most_entries = 256,
     .own_group = "flow",
     .groups = {"workload", "trace"},
     .lists = {"phases"}}};
const Registration<SettingList> phases_list{
    {.name = "phases",
     .description = "Loads that follow one another, each when the one before has completed. An "
                    "entry overrides `workload.*` and `trace.*`.",
     .most_entries = 256,
     .groups = {"workload", "trace"}}};

const TextSetting flow_name{
    {.key = "flow.name", .description = "What the results call a flow; by default its number."}};
const CountSetting flow_weight{
    {.key = "flow.weight",
     .initial = "1",
     .min = "1",
     .max = "256",
     .word = "urgent",
     .description = "A flow's commands in each round of weighted arbitration. An urgent flow goes "
                    "before all others."}};
const CountSetting flow_namespace{
    {.key = "flow.namespace",
     .initial = "auto",
     .min = "1",
     .max = "1024",
     .word = "auto",
     .description = "The namespace that a flow addresses; with auto the flows take them in turn."}};
const TextSetting fio_file{
    {.key = "fio.file",
     .description = "A fio job file, whose jobs become the flows or phases of the generator."}};
const SizeSetting host_span{
    {.key = "host.span",
     .initial = "drive",
     .min = "512B",
     .word = "drive",
     .description = "The bytes at the start of each namespace that generators, fio jobs and traces "
                    "take for the whole of it. It gives drives of different sizes the same load."}};

Namespaces namespaces_of(const Settings& settings, const DriveShape& drive) {
  return {settings, drive.capacity / sector_size,
          static_cast<std::uint32_t>(drive.page_size / sector_size)};
}

/// The bytes of a namespace that the load may address.
std::uint64_t usable_bytes(const Settings& settings, const DriveShape& drive) {
  const std::uint64_t capacity = namespaces_of(settings, drive).sectors(1) * sector_size;
  const std::uint64_t span = settings.get(host_span);
  const auto exact = [](std::uint64_t bytes) { return format_quantity(bytes, Dimension::size); };
  if (span % sector_size != 0)
    throw InputError(fmt::format("host.span: {} is no multiple of 512B", exact(span)));
  if (span > capacity) {
    throw InputError(fmt::format("host.span: {} is more than the {} of a namespace", exact(span),
                                 exact(capacity)));
  }
  return span == 0 ? capacity : span;
}

/// Returns warnings.
std::vector<std::string> expand_fio_file(Settings& settings, const DriveShape& drive) {
  const std::string path = settings.get(fio_file);
  if (path.empty()) return {};
  if (has_trace(settings) || settings.length("flows") + settings.length("phases") != 0) {
    throw InputError("fio.file cannot be combined with a trace, flows or phases");
  }
  const std::uint64_t capacity = usable_bytes(settings, drive);
  try {
    return apply_fio_jobs(settings, read_settings_text(path), capacity);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

}  // namespace

std::uint64_t capacity_for_traces(const Settings& settings, const DriveShape& drive) {
  const auto entries_or_itself = [](const Settings& outer, const std::string& list) {
    return outer.length(list) == 0 ? std::vector<Settings>{outer} : outer.entries(list);
  };
  // Each trace begins at the start of its namespace, and namespaces are of one size.
  std::uint64_t most = 0;
  for (const Settings& flow : entries_or_itself(settings, "flows")) {
    for (const Settings& phase : entries_or_itself(flow, "phases")) {
      if (has_trace(phase)) most = std::max(most, trace_capacity_needed(phase, drive));
    }
  }
  constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();
  const std::uint32_t namespaces = Namespaces(settings, largest, 1).count();
  return std::min(most, largest / namespaces) * namespaces;
}

std::uint32_t Flow::deepest_queue() const {
  std::uint32_t deepest = 0;
  for (const auto& phase : phases) deepest = std::max(deepest, phase->queue_depth());
  return deepest;
}

void Flow::describe_trace(nlohmann::ordered_json& trace) const {
  std::for_each(phases.rbegin(), phases.rend(),
                [&](const auto& phase) { phase->describe_trace(trace); });
}

Load::Load(const Settings& settings, const DriveShape& drive) {
  Settings expanded = settings;
  warnings_ = expand_fio_file(expanded, drive);
  std::vector<Settings> entries = expanded.entries("flows");
  lists_flows_ = !entries.empty();
  if (!lists_flows_) entries.push_back(expanded);
  const bool weighted = entries.size() > 1 && queues_have_weights(settings);
  for (const Settings& entry : entries) add_flow(entry, drive, weighted);
}

void Load::add_flow(const Settings& settings, DriveShape drive, bool weighted) {
  const std::size_t number = flows_.size();
  Flow& flow = flows_.emplace_back();
  if (lists_flows_) flow.name = settings.get(flow_name);
  if (flow.name.empty()) flow.name = std::to_string(number);
  if (weighted) flow.weight = settings.get32(flow_weight);

  const Namespaces namespaces = namespaces_of(settings, drive);
  const std::uint32_t chosen = settings.get32(flow_namespace);
  if (chosen > namespaces.count()) {
    throw InputError(fmt::format(
        "flow.namespace: flow {} asks for namespace {}, and the drive has {} (nvme.namespaces)",
        flow.name, chosen, namespaces.count()));
  }
  flow.name_space = chosen != 0 ? chosen : number % namespaces.count() + 1;
  flow.first_sector = namespaces.first_sector(flow.name_space);
  drive.capacity = usable_bytes(settings, drive);

  const std::vector<Settings> phases = settings.entries("phases");
  for (const Settings& phase : phases) add_phase(phase, drive, true);
  if (phases.empty()) add_phase(settings, drive, false);
}

void Load::add_phase(const Settings& settings, const DriveShape& space, bool listed) {
  Flow& flow = flows_.back();
  std::string label = lists_flows_ ? "Flow " + flow.name : "";
  if (listed) label += fmt::format("{} {}", lists_flows_ ? ", phase" : "Phase", flow.phases.size());
  if (!label.empty()) label += ": ";
  // The first has the numbers that it has alone, and no other depends on how many follow it.
  const std::string stream = flows_.size() == 1 && flow.phases.empty()
                                 ? "workload"
                                 : fmt::format("workload {}.{}", flows_.size(), flow.phases.size());
  try {
    flow.phases.push_back(has_trace(settings) ? make_trace_workload(settings, space)
                                              : make_generator(settings, space, stream));
  } catch (const InputError& error) {
    throw InputError(label + error.what());
  }
  const Workload& phase = *flow.phases.back();
  requests_ += std::min(phase.requests(), ~requests_);
  for (const std::string& line : phase.description()) description_.push_back(label + line);
  for (const std::string& line : phase.warnings()) warnings_.push_back(label + line);
}

bool Load::next_of(Workload& phase, Request& request) {
  const SectorSpan reach = phase.reach();
  if (reach.begin == reach.end) return phase.next(request);
  const std::uint64_t first = reach.begin + reached_;
  const std::uint64_t sectors = std::min<std::uint64_t>(reach.end - first, max_request_sectors);
  request = {.sector = first, .sectors = static_cast<std::uint32_t>(sectors)};
  reached_ = sectors == 0 ? 0 : reached_ + sectors;
  return sectors != 0;
}

bool Load::next(Request& request) {
  for (; flow_ < flows_.size(); ++flow_, phase_ = 0) {
    const Flow& flow = flows_[flow_];
    for (; phase_ < flow.phases.size(); ++phase_) {
      if (!next_of(*flow.phases[phase_], request)) continue;
      request.sector += flow.first_sector;
      return true;
    }
  }
  return false;
}

void Load::rewind() {
  for (const Flow& flow : flows_) {
    for (const auto& phase : flow.phases) phase->rewind();
  }
  flow_ = 0;
  phase_ = 0;
  reached_ = 0;
}

std::uint32_t Load::queue_depth() const {
  std::uint32_t deepest = 0;
  for (const Flow& flow : flows_) deepest = std::max(deepest, flow.deepest_queue());
  return deepest;
}

void Load::describe_trace(nlohmann::ordered_json& trace) const {
  if (flows_.size() == 1) flows_.front().describe_trace(trace);
}

}  // namespace ssdtlm
