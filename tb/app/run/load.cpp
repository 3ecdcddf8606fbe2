#include "tb/app/run/load.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "hw/base/settings/setting_list.hpp"
#include "hw/host/host_protocol.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/stimulus/fio/thread_load.hpp"
#include "tb/stimulus/host_log/log_layout.hpp"
#include "tb/stimulus/trace/replay/trace_workload.hpp"
#include "tb/stimulus/workload/generator.hpp"
#include "tb/stimulus/workload/handles.hpp"
#include "tb/stimulus/workload/phase_submitter.hpp"
#include "tb/stimulus/workload/zoned_submitter.hpp"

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
     .description =
         "Loads that follow one another, each when the one before has completed. An "
         "entry overrides `workload.*` and `trace.*`, and gives `phase.*` without the prefix.",
     .most_entries = 256,
     .own_group = "phase",
     .groups = {"workload", "trace"}}};

const TextSetting flow_name{
    {.key = "flow.name", .description = "What the results call a flow; by default its number."}};
const TextSetting phase_name{
    {.key = "phase.name", .description = "What the results call a phase; by default its number."}};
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
     .description = "A fio job file to play, in place of a trace or the generator."}};
const SizeSetting host_span{
    {.key = "host.span",
     .initial = "drive",
     .min = "512B",
     .word = "drive",
     .description = "The bytes at the start of each namespace that generators, fio jobs and traces "
                    "take for the whole of it. It gives drives of different sizes the same load."}};

Namespaces namespaces_of(const Settings& settings, const DriveShape& drive) {
  return {settings, drive.capacity / sector_size,
          static_cast<std::uint32_t>(drive.page_size / sector_size), drive.zones, drive.fdp};
}

/// The bytes of a namespace that the load may address.
std::uint64_t usable_bytes(const Settings& settings, const DriveShape& drive) {
  const std::uint64_t capacity = drive.capacity;
  const std::uint64_t span = shrunk(settings.get(host_span), drive);
  const auto exact = [](std::uint64_t bytes) { return format_quantity(bytes, Dimension::size); };
  const std::uint64_t step = std::uint64_t{std::max(drive.zones.zone_sectors, 1U)} * sector_size;
  if (span % step != 0) {
    throw InputError(fmt::format("host.span: {} is no multiple of {}{}", exact(span), exact(step),
                                 drive.zones.namespaces != 0 ? ", the size of a zone" : ""));
  }
  if (span > capacity) {
    throw InputError(fmt::format("host.span: {} is more than the {} of a namespace", exact(span),
                                 exact(capacity)));
  }
  return span == 0 ? capacity : span;
}

/// What the load may address of it.
DriveShape shape_of_namespace(const Settings& settings, DriveShape drive, std::uint32_t number) {
  const Namespaces namespaces = namespaces_of(settings, drive);
  drive.capacity = namespaces.sectors(number) * sector_size;
  if (!namespaces.zoned(number)) drive.zones = {};
  drive.capacity = usable_bytes(settings, drive);
  if (!namespaces.zoned(number)) return drive;
  ZoneLayout& zones = drive.zones;
  const std::uint32_t writable = zones.zones - zones.read_only;
  zones.namespaces = 1;
  zones.first_sector = 0;
  zones.zones = zones.zone_of(drive.capacity / sector_size);
  zones.read_only = zones.zones - std::min(zones.zones, writable);
  drive.fdp = {};
  return drive;
}

std::vector<Settings> entries_or_itself(const Settings& outer, const std::string& list) {
  return outer.length(list) == 0 ? std::vector<Settings>{outer} : outer.entries(list);
}

}  // namespace

DriveShape shape_for_load(const Settings& settings, DriveShape drive) {
  if (const auto log = LogLayout::of(settings, drive.zones, drive.page_size)) {
    drive.capacity = log->capacity();
    drive.zones = {};
    drive.fdp = {.handles = log->handles};
  }
  return drive;
}

bool is_open_ended(const Settings& settings) {
  return settings.get(fio_file).empty() &&
         std::ranges::all_of(entries_or_itself(settings, "flows"), [](const Settings& flow) {
           return flow.length("phases") == 0 && !has_trace(flow) && has_no_length(flow);
         });
}

std::uint64_t capacity_for_traces(const Settings& settings, const DriveShape& drive) {
  // Each trace begins at the start of its namespace, and namespaces are of one size.
  std::uint64_t most = 0;
  for (const Settings& flow : entries_or_itself(settings, "flows")) {
    for (const Settings& phase : entries_or_itself(flow, "phases")) {
      if (has_trace(phase)) most = std::max(most, trace_capacity_needed(phase, drive));
    }
  }
  constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();
  const std::uint32_t namespaces = namespace_count(settings);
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

Load::Load(const Settings& settings, const DriveShape& drive, const OpenEnd* open_end)
    : open_end_(open_end) {
  const DriveShape seen = shape_for_load(settings, drive);
  if (!settings.get(fio_file).empty()) {
    add_fio_threads(settings, seen);
    return;
  }
  std::vector<Settings> entries = settings.entries("flows");
  lists_flows_ = !entries.empty();
  if (!lists_flows_) entries.push_back(settings);
  // The host-side log sends all flows through one queue.
  const bool weighted =
      entries.size() > 1 && !LogLayout::is_asked_for(settings) && queues_have_weights(settings);
  for (const Settings& entry : entries) add_flow(entry, seen, weighted);
  share_zones(settings, seen);
}

Load::~Load() = default;

void Load::add_fio_threads(const Settings& settings, const DriveShape& drive) {
  if (has_trace(settings) || settings.length("flows") + settings.length("phases") != 0)
    throw InputError("fio.file cannot be combined with a trace, flows or phases");
  const Namespaces namespaces = namespaces_of(settings, drive);
  FioTarget target{.seed = settings.get(seed_setting), .shrink = drive.shrink};
  for (std::uint32_t number = 1; number <= namespaces.count(); ++number)
    target.namespaces.push_back(shape_of_namespace(settings, drive, number));
  FioPlan plan = plan_fio_file(settings.get(fio_file), read_settings_text, target);
  fio_globals_ = std::move(plan.global_lines);
  lists_flows_ = true;
  const auto crew = std::make_shared<FioCrew>();
  for (FioThreadPlan& planned : plan.threads) {
    if (planned.clone == 0)
      named_phases_.push_back({planned.job->name, flows_.size(), planned.job->numjobs});
    Flow& flow =
        flows_.emplace_back(Flow{.name = planned.name(),
                                 .name_space = planned.name_space,
                                 .first_sector = namespaces.first_sector(planned.name_space)});
    flow.zoned = namespaces.zoned(flow.name_space);
    auto thread = std::make_unique<FioThread>(std::move(planned), crew);
    flow.fio = thread.get();
    flow.submitter = std::move(thread);
    add_workload(load_of_fio_thread(*flow.fio, drive.link), "");
  }
  stationary_ =
      std::ranges::none_of(std::span(flows_).subspan(named_phases_.front().flows),
                           [](const Flow& flow) { return flow.fio->plan().job->stonewall; });
}

void Load::add_flow(const Settings& settings, const DriveShape& drive, bool weighted) {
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
  flow.zoned = namespaces.zoned(flow.name_space);
  const DriveShape space = shape_of_namespace(settings, drive, flow.name_space);

  const std::vector<Settings> phases = settings.entries("phases");
  for (const Settings& phase : phases) add_phase(phase, space, true);
  if (phases.empty()) add_phase(settings, space, false);
  std::vector<RequestSource*> sources;
  sources.reserve(flow.phases.size());
  for (const auto& phase : flow.phases) sources.push_back(phase.get());
  flow.submitter = std::make_unique<PhaseSubmitter>(std::move(sources));
}

void Load::share_zones(const Settings& settings, const DriveShape& drive) {
  std::map<std::uint16_t, std::vector<Flow*>> by_namespace;
  for (Flow& flow : flows_) {
    if (flow.zoned &&
        std::ranges::any_of(flow.zone_uses, [](const auto& use) { return use.has_value(); }))
      by_namespace[flow.name_space].push_back(&flow);
  }
  for (const auto& [number, generating] : by_namespace) {
    const ZoneLayout zones = shape_of_namespace(settings, drive, number).zones;
    std::vector<const ZoneUses*> uses;
    for (const Flow& flow : flows_) {
      if (flow.name_space == number) uses.push_back(&flow.zone_uses);
    }
    require_enough_zones(uses, zones);
    const ZonedSubmitters submitters(zones);
    for (Flow* flow : generating)
      flow->submitter = submitters.make(std::move(flow->submitter), flow->zone_uses);
  }
}

void Load::add_phase(const Settings& settings, const DriveShape& space, bool listed) {
  Flow& flow = flows_.back();
  std::string label = lists_flows_ ? "Flow " + flow.name : "";
  if (listed) {
    std::string name = settings.get(phase_name);
    if (name.empty()) name = std::to_string(flow.phases.size());
    label += (lists_flows_ ? ", phase " : "Phase ") + name;
    named_phases_.push_back(
        {.name = name, .first_flow = flows_.size() - 1, .phase = flow.phases.size()});
  }
  if (!label.empty()) label += ": ";
  // The first has the numbers that it has alone, and no other depends on how many follow it.
  const std::string stream = flows_.size() == 1 && flow.phases.empty()
                                 ? "workload"
                                 : fmt::format("workload {}.{}", flows_.size(), flow.phases.size());
  stationary_ &= !has_trace(settings) && flow.phases.empty();
  if (has_trace(settings) && space.shrink != 1) {
    throw InputError(
        "geometry.shrink: the addresses of a trace cannot be made smaller; use the drive at its "
        "full size");
  }
  if (has_trace(settings) && LogLayout::is_asked_for(settings) &&
      settings.holds("trace.send_invalid", "true")) {
    throw InputError(
        "trace.send_invalid: only a drive answers an invalid command, and the host-side log "
        "(host_log.enabled) stands before it");
  }
  try {
    std::optional<ZoneUse> use;
    if (flow.zoned && !has_trace(settings)) use.emplace(settings, space);
    auto phase = has_trace(settings) ? make_trace_workload(settings, space)
                                     : make_generator(settings, space, stream, open_end_);
    add_workload(with_handles(std::move(phase), settings, space), label);
    if (use) description_.push_back(label + use->description());
    if (flow.zoned) flow.zone_uses.push_back(use);
  } catch (const InputError& error) {
    throw InputError(label + error.what());
  }
}

void Load::add_workload(std::unique_ptr<Workload> phase, const std::string& label) {
  requests_ += std::min(phase->requests(), ~requests_);
  for (const std::string& line : phase->description()) description_.push_back(label + line);
  labelled_.emplace_back(label, phase.get());
  flows_.back().phases.push_back(std::move(phase));
}

bool Load::ramps() const {
  return std::ranges::any_of(flows_, [](const Flow& flow) {
    return flow.fio != nullptr && flow.fio->plan().job->ramp_time != Time{};
  });
}

bool Load::writes_unevenly() const {
  return std::ranges::any_of(labelled_,
                             [](const auto& each) { return each.second->writes_unevenly(); });
}

std::vector<std::string> Load::warnings() const {
  std::vector<std::string> warnings;
  for (const auto& [label, phase] : labelled_) {
    for (const std::string& line : phase->warnings()) warnings.push_back(label + line);
  }
  const auto buffered = std::ranges::find_if(flows_, [](const Flow& flow) {
    return flow.fio != nullptr && flow.fio->plan().job->uses_page_cache();
  });
  if (buffered != flows_.end()) {
    warnings.push_back(fmt::format(
        "fio job {} is buffered, and there is no page cache here. To compare with a real drive, "
        "measure that with direct=1.",
        quote(buffered->name)));
  }
  return warnings;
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
    for (; !flow.zoned && phase_ < flow.phases.size(); ++phase_) {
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
