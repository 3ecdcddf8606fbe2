#include "tb/app/config/mqsim_import.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/ptree.hpp>
#include <fmt/format.h>

#include "firmware/core/context.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/mqsim_drive.hpp"
#include "tb/app/config/mqsim_flow.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/app/config/xml.hpp"

namespace ssdtlm {
namespace {

using boost::property_tree::ptree;

ptree read_mqsim_file(const std::string& path, const std::string& root,
                      std::vector<std::string>& notes) {
  try {
    std::string text = read_settings_text(path);
    // One of MQSim's own workloads has it. The other two marks of a conflict are legal text.
    if (constexpr std::string_view mark = "\n<<<<<<< "; text.find(mark) != std::string::npos) {
      boost::replace_all(text, mark, "\n");
      notes.push_back(path +
                      " holds an unresolved merge conflict, which MQSim cannot read. Both sides "
                      "are taken, and of a parameter's two values the later.");
    }
    const ptree document = read_xml(text);
    if (const auto found = document.get_child_optional(root)) return *found;
    if (document.empty()) throw InputError("it holds no XML element");
    throw InputError(
        fmt::format("it holds {}, not MQSim's '{}'", quote(document.front().first), root));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

struct MqsimFlow {
  MqsimParameters parameters;
  bool is_trace;
  MqsimAccess access;
};

std::vector<MqsimFlow> read_mqsim_flows(const std::string& path, std::size_t scenario,
                                        MqsimImport& result) {
  const std::string synthetic = "IO_Flow_Parameter_Set_Synthetic";
  const std::string trace = "IO_Flow_Parameter_Set_Trace_Based";
  std::vector<MqsimFlow> flows;
  std::size_t scenarios = 0;
  for (const auto& [name, elements] : read_mqsim_file(path, "MQSim_IO_Scenarios", result.notes)) {
    if (name != "IO_Scenario" || ++scenarios != scenario) continue;
    const bool several = elements.count(synthetic) + elements.count(trace) > 1;
    for (const auto& [kind, element] : elements) {
      if (kind == "<xmlattr>") continue;
      const std::string source =
          fmt::format("{}: scenario {}, flow {}", path, scenario, flows.size());
      if (kind != synthetic && kind != trace)
        throw InputError(source + ": " + unknown_choice(kind, {synthetic, trace}));
      const std::string prefix = several ? fmt::format("flows.{}.", flows.size()) : "";
      flows.push_back({{element, source, result.settings, prefix}, kind == trace, {}});
    }
  }
  if (flows.empty()) {
    throw InputError(fmt::format("{}: it has {} scenario(s), and no flow in number {}", path,
                                 scenarios, scenario));
  }
  if (scenarios > 1) {
    result.notes.push_back(
        fmt::format("This is scenario {} of {}; --scenario chooses another.", scenario, scenarios));
  }
  return flows;
}

void import_queues(MqsimParameters& drive, bool sata, double flows) {
  const double depth = drive.take_number("IO_Queue_Depth", 1024);
  if (sata) {
    drive.give("host.interface", "sata");
    drive.give("sata.tags", std::min(depth, 32.0));
  } else {
    drive.give("host.queue_depth", depth);
    drive.give("controller.command_slots",
               std::min(drive.take_number("Queue_Fetch_Size", 512) * flows, 8192.0));
    if (flows > 1) drive.give("nvme.namespaces", flows);
  }
}

/// MQSim keeps a flow on the channels, chips, dies and planes that it lists. Those that no flow
/// lists hold nothing, so the drive goes without them.
void leave_out_unused_flash(std::vector<MqsimFlow>& flows, MqsimImport& result) {
  for (const auto& [name, key] : {std::pair{"Channel_IDs", "geometry.channels"},
                                  {"Chip_IDs", "geometry.chips_per_channel"},
                                  {"Die_IDs", "geometry.dies_per_chip"},
                                  {"Plane_IDs", "geometry.planes_per_die"}}) {
    const auto all = std::get<std::uint64_t>(result.settings.value(key));
    std::set<std::string> used;
    std::vector<std::size_t> own;
    for (MqsimFlow& flow : flows) {
      const std::string list = flow.parameters.take(name);
      std::set<std::string> ids;
      for (const std::string_view id : split(list, ',')) ids.emplace(trim(id));
      ids.erase("");
      own.push_back(ids.empty() ? all : ids.size());
      used.merge(ids);
    }
    const std::uint64_t count = std::min(all, std::max(used.size(), std::ranges::max(own)));
    for (std::size_t number = 0; number < flows.size(); ++number) {
      if (own[number] != count) flows[number].parameters.give_back(name);
    }
    if (count == all) continue;
    result.settings.set(key, std::to_string(count));
    result.notes.push_back(fmt::format("{} is {} and not {}, since the flows' {} name no more.",
                                       key, count, all, name));
  }
}

void import_loads(std::vector<MqsimFlow>& flows, bool sata, MqsimImport& result) {
  const Geometry geometry(result.settings);
  const std::uint64_t pages = exported_units(result.settings, geometry) / geometry.slots_per_page;
  const std::uint64_t share = pages / flows.size() * geometry.page_size;
  for (std::size_t number = 0; number < flows.size(); ++number) {
    auto& [flow, is_trace, access] = flows[number];
    if (sata && !is_trace && flows.size() > 1) {  // There are no namespaces to keep them apart.
      flow.give("workload.offset", fmt::format("{}B", number * share));
      flow.give("workload.span", fmt::format("{}B", share));
    }
    access = is_trace ? import_mqsim_trace(flow) : import_mqsim_synthetic(flow, share);
  }
  if (std::ranges::any_of(flows, &MqsimFlow::is_trace)) {
    result.notes.emplace_back(
        "A trace's addresses wrap at the capacity, as in MQSim. MQSim overlays a trace's devices; "
        "here they lie side by side.");
  }
}

void import_priorities(MqsimParameters& drive, std::vector<MqsimFlow>& flows,
                       std::vector<std::string>& notes) {
  const auto weight = [](MqsimFlow& flow) {
    return flow.parameters.choose(
        "Priority_Class", {{"HIGH", "4"}, {"URGENT", "urgent"}, {"MEDIUM", "2"}, {"LOW", "1"}});
  };
  std::set<std::string> weights;
  for (MqsimFlow& flow : flows) weights.insert(weight(flow));
  if (weights.size() < 2) return;
  drive.give("nvme.arbitration", "weighted");
  for (MqsimFlow& flow : flows) flow.parameters.give("weight", weight(flow));
  notes.emplace_back("HIGH, MEDIUM and LOW become weights of 4, 2 and 1 at command fetch.");
}

void import_data_cache(MqsimParameters& drive, std::vector<MqsimFlow>& flows) {
  const std::string mode = "Device_Level_Data_Caching_Mode";
  bool caches_writes = flows.empty();
  for (MqsimFlow& flow : flows) {
    const std::string caching = flow.parameters.take_word(
        mode, {"WRITE_CACHE", "READ_CACHE", "WRITE_READ_CACHE", "TURNED_OFF"});
    caches_writes |= caching.starts_with("WRITE");
    if (caching.ends_with("READ_CACHE")) flow.parameters.give_back(mode);
  }
  const double bytes = drive.take_number("Data_Cache_Capacity", 512 * 1024 * 1024);
  if (caches_writes) drive.give("buffer.size", bytes, "B");
}

/// MQSim reads an unwritten page from flash like any other. Here that takes no time, so the
/// footprint is written first unless the state of the drive matters more.
void import_initial_state(MqsimParameters& drive, std::vector<MqsimFlow>& flows) {
  const bool enabled = drive.take_flag("Enabled_Preconditioning", true);
  if (flows.empty()) {
    if (enabled) drive.give("precondition.mode", "steady");
    return;
  }
  const auto count = static_cast<double>(flows.size());
  double fill = 0;
  double reads_end = 0;
  double before = 0;
  bool writes = false;
  for (auto& [flow, is_trace, access] : flows) {
    fill += std::min(100.0, flow.take_number("Initial_Occupancy_Percentage", 0));
    if (access.reads) reads_end = (before + access.working_set) / count;
    writes |= access.writes;
    ++before;
  }
  fill /= 100 * count;
  if (enabled && fill > 0 && (writes || reads_end <= fill)) {
    drive.give("precondition.mode", "steady");
    drive.give("precondition.fill", fill);
  } else if (reads_end == 0) {
    drive.give("precondition.mode", "none");
  }
}

void note_remaining(const MqsimParameters& parameters, const std::string& where,
                    std::vector<std::string>& notes) {
  for (const std::string& line : parameters.remaining()) {
    notes.push_back(fmt::format("No counterpart{}: {}", where, line));
  }
}

}  // namespace

MqsimImport import_mqsim(const std::string& drive_path,
                         const std::optional<std::string>& workload_path, std::size_t scenario) {
  MqsimImport result;
  apply_config(result.settings, "mqsim");
  MqsimParameters drive(read_mqsim_file(drive_path, "Execution_Parameter_Set", result.notes),
                        drive_path, result.settings);
  import_mqsim_drive(drive, result.settings);
  const bool sata = drive.take_word("HostInterface_Type", {"NVME", "SATA"}) == "SATA";
  std::vector<MqsimFlow> flows;
  if (workload_path) {
    flows = read_mqsim_flows(*workload_path, scenario, result);
    if (!sata) leave_out_unused_flash(flows, result);
    import_loads(flows, sata, result);
    import_priorities(drive, flows, result.notes);
  }
  import_queues(drive, sata, std::max(1.0, static_cast<double>(flows.size())));
  import_data_cache(drive, flows);
  import_initial_state(drive, flows);
  for (std::size_t number = 0; number < flows.size(); ++number)
    note_remaining(flows[number].parameters, fmt::format(" in flow {}", number), result.notes);
  note_remaining(drive, "", result.notes);
  return result;
}

}  // namespace ssdtlm
