#include "tb/app/config/mqsim_import.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "firmware/core/context.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/mqsim_parameters.hpp"
#include "tb/app/config/settings_file.hpp"

namespace ssdtlm {
namespace {

struct PlainRule {
  const char* parameter;
  const char* key;
  const char* unit;
};

constexpr auto plain_rules = std::to_array<PlainRule>({
    {"PCIe_Lane_Bandwidth", "pcie.lane_rate", "GB/s"},
    {"PCIe_Lane_Count", "pcie.lanes", ""},
    {"Seed", "seed", ""},
    {"Overprovisioning_Ratio", "ftl.spare_factor", ""},
    {"GC_Exec_Threshold", "gc.threshold", ""},
    {"Use_Copyback_for_GC", "gc.copy_back", ""},
    {"Dynamic_Wearleveling_Enabled", "wear.dynamic", ""},
    {"Flash_Channel_Count", "geometry.channels", ""},
    {"Chip_No_Per_Channel", "geometry.chips_per_channel", ""},
    {"Die_No_Per_Chip", "geometry.dies_per_chip", ""},
    {"Plane_No_Per_Die", "geometry.planes_per_die", ""},
    {"Block_No_Per_Plane", "geometry.blocks_per_plane", ""},
    {"Page_No_Per_Block", "geometry.pages_per_block", ""},
    {"Page_Capacity", "geometry.page_size", "B"},
    {"Block_Erase_Latency", "nand.t_erase", "ns"},
    {"Block_PE_Cycles_Limit", "nand.endurance", ""},
});

XmlElement read_mqsim_file(const std::string& path, const std::string& root_name) {
  try {
    XmlElement root = read_xml(read_settings_text(path));
    if (root.name == root_name) return root;
    throw InputError(fmt::format("it holds {}, not MQSim's '{}'", quote(root.name), root_name));
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

void import_flash(MqsimParameters& drive) {
  const std::string cells = drive.take_word("Flash_Technology", "MLC", {"SLC", "MLC", "TLC"});
  for (const auto& [verb, key] :
       {std::pair{"Read", "nand.t_read"}, {"Program", "nand.t_program"}}) {
    std::vector<std::string> times;
    for (const std::string_view page : {"LSB", "CSB", "MSB"}) {
      const auto time = drive.take(fmt::format("Page_{}_Latency_{}", verb, page));
      const bool exists = page == "LSB" || cells == "TLC" || (page == "MSB" && cells == "MLC");
      if (time && exists) times.push_back(*time + "ns");
    }
    if (!times.empty()) drive.give(key, join(times, ","));
  }
  const double width = drive.take_number("Flash_Channel_Width").value_or(1);
  drive.give("bus.rate", width * drive.take_number("Channel_Transfer_Rate").value_or(333), "MT/s");
  drive.choose("Transaction_Scheduling_Policy", "flash.scheduler",
               {{"OUT_OF_ORDER", "out-of-order"}, {"PRIORITY_OUT_OF_ORDER", "out-of-order"}});
  const std::string suspends = drive.take_word("CMD_Suspension_Support", "NONE");
  drive.choose(
      "CMD_Suspension_Support", "flash.suspend",
      {{"NONE", "none"}, {"ERASE", "erase"}, {"PROGRAM", "program"}, {"PROGRAM_ERASE", "both"}});
  if (suspends != "NONE") {
    drive.copy(suspends == "PROGRAM" ? "Suspend_Program_Time" : "Suspend_Erase_Time",
               "nand.t_suspend", "ns");
  }
}

void import_firmware(MqsimParameters& drive, Settings& settings) {
  if (drive.take_word("Address_Mapping", "PAGE_LEVEL") != "PAGE_LEVEL") {
    drive.give_back("Address_Mapping");
  }
  if (drive.take_flag("Ideal_Mapping_Table")) {
    drive.take("CMT_Capacity");
  } else {
    drive.give("ftl.scheme", "dftl");
    drive.copy("CMT_Capacity", "ftl.map_cache", "B");
  }
  drive.choose(
      "GC_Block_Selection_Policy", "gc.policy",
      {{"GREEDY", "greedy"}, {"FIFO", "fifo"}, {"RGA", "d-choices"}, {"RANDOM", "random"}});
  if (std::get<std::string>(settings.value("gc.policy")) == "d-choices") {
    // MQSim draws as many blocks as the logarithm of those in a plane.
    drive.give("gc.choices",
               std::max(1.0, std::floor(std::log2(Geometry(settings).blocks_per_plane))));
  }
  if (drive.take_flag("Static_Wearleveling_Enabled")) {
    drive.copy("Static_Wearleveling_Threshold", "wear.static_gap");
  }
  if (auto order = drive.take("Plane_Allocation_Scheme")) {
    for (char& c : *order) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    drive.give("ftl.allocation", "static");
    drive.give("ftl.allocation_order", *order);
  }
}

void import_queues(MqsimParameters& drive, std::size_t flows) {
  const bool sata = drive.take_word("HostInterface_Type", "NVME", {"NVME", "SATA"}) == "SATA";
  const double depth = drive.take_number("IO_Queue_Depth").value_or(1024);
  if (sata) {
    drive.give("host.interface", "sata");
    drive.give("sata.tags", std::min(depth, 32.0));
    return;
  }
  drive.give("host.queue_depth", depth);
  if (const auto fetched = drive.take_number("Queue_Fetch_Size")) {
    drive.give("controller.command_slots", std::min(*fetched * static_cast<double>(flows), 8192.0));
  }
  if (flows > 1) drive.give("nvme.namespaces", static_cast<double>(flows));
}

/// Sizes drawn from a normal distribution and rounded up to sectors, in about 64 classes.
std::string normal_sizes(double mean, double deviation) {
  const double step = std::ceil(deviation / 8);
  std::vector<std::string> classes;
  double below = 0;
  for (double top = std::max(1.0, std::floor(mean - 4 * deviation)); classes.size() <= 64;
       top += step) {
    const double share = std::erfc((mean - top) / deviation / std::numbers::sqrt2) / 2;
    const double middle = std::max(1.0, top - std::floor(step / 2));
    classes.push_back(fmt::format("{:.0f}B:{:.4g}", middle * sector_size, share - below));
    below = share;
    if (top > mean + 4 * deviation) break;
  }
  return join(classes, ",");
}

void import_addresses(MqsimParameters& flow, std::uint64_t capacity) {
  const std::string addresses = flow.take_word("Address_Distribution", "RANDOM_UNIFORM");
  const double reads = flow.take_number("Read_Percentage").value_or(100) / 100;
  const bool streams = addresses == "STREAMING";
  const std::string mix = reads == 1 ? "read" : reads == 0 ? "write" : "rw";
  flow.give("workload.pattern", (streams ? "" : "rand") + mix);
  if (mix == "rw") flow.give("workload.read_fraction", reads);
  const double hot = flow.take_number("Percentage_of_Hot_Region").value_or(0) / 100;
  if (addresses == "RANDOM_HOTCOLD") {
    flow.give("workload.distribution", "hot-cold");
    flow.give("workload.hot_space", hot);
    flow.give("workload.hot_share", 1 - hot);
  } else if (!streams && addresses != "RANDOM_UNIFORM") {
    flow.give_back("Address_Distribution");
  }
  const bool aligned = flow.take_flag("Generated_Aligned_Addresses");
  const double unit = flow.take_number("Address_Alignment_Unit").value_or(1);
  if (!streams) flow.give("workload.alignment", (aligned ? unit : 1) * sector_size, "B");
  if (const double used = flow.take_number("Working_Set_Percentage").value_or(100); used != 100) {
    const double sectors = std::floor(static_cast<double>(capacity) * used / 100 / sector_size);
    flow.give("workload.span", sectors * sector_size, "B");
  }
}

void import_synthetic(MqsimParameters& flow, std::uint64_t capacity) {
  import_addresses(flow, capacity);
  const double sectors = flow.take_number("Average_Request_Size").value_or(8);
  // Despite its name, MQSim uses it as the standard deviation.
  const double deviation = flow.take_number("Variance_Request_Size").value_or(0);
  const std::string sizes =
      flow.take_word("Request_Size_Distribution", "FIXED", {"FIXED", "NORMAL"});
  if (sizes == "NORMAL" && deviation > 0) {
    flow.give("workload.sizes", normal_sizes(sectors, deviation));
  } else {
    flow.give("workload.request_size", sectors * sector_size, "B");
  }
  const auto depth = flow.take_number("Average_No_of_Reqs_in_Queue");
  const double iops = flow.take_number("Bandwidth").value_or(0) / (sectors * sector_size);
  const bool paced = flow.take_word("Synthetic_Generator_Type", "QUEUE_DEPTH",
                                    {"QUEUE_DEPTH", "BANDWIDTH"}) == "BANDWIDTH";
  if (paced) {
    flow.give("workload.arrivals", "poisson");
    flow.give("workload.iops", iops);
  } else if (depth) {
    flow.give("workload.queue_depth", *depth);
  }
  const double seconds = flow.take_number("Stop_Time").value_or(0) / 1e9;
  const double requests = flow.take_number("Total_Requests_To_Generate").value_or(0);
  if (seconds > 0 && paced) {
    flow.give("workload.requests", std::ceil(seconds * iops));
  } else if (seconds > 0) {
    flow.give("workload.duration", fmt::format("{:.9f}s", seconds));
  } else if (requests > 0) {
    flow.give("workload.requests", requests);
  }
}

void import_trace(MqsimParameters& flow, std::vector<std::string>& notes) {
  flow.copy("File_Path", "trace.file");
  flow.give("trace.format", "five-column");
  flow.give("trace.address_policy", "wrap");
  const std::string note =
      "A trace's addresses wrap at the capacity, as in MQSim. MQSim overlays a trace's devices; "
      "here they lie side by side.";
  if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  flow.choose("Time_Unit", "trace.time_unit", {{"NANOSECOND", "ns"}, {"MICROSECOND", "us"}});
  if (const double passes = flow.take_number("Relay_Count").value_or(1); passes > 1) {
    flow.give("trace.repeat", passes);
  }
  if (flow.take_number("Percentage_To_Be_Executed") != 100) {
    flow.give_back("Percentage_To_Be_Executed");
  }
}

/// What the flows of a scenario ask of the drive.
struct FlowWishes {
  double occupancy = 0;
  bool caches_writes = false;
  std::set<std::string> priorities;
};

void import_wishes(MqsimParameters& flow, const Geometry& geometry, FlowWishes& wishes) {
  wishes.occupancy += flow.take_number("Initial_Occupancy_Percentage").value_or(0) / 100;
  const std::string caching =
      flow.take_word("Device_Level_Data_Caching_Mode", "WRITE_CACHE",
                     {"WRITE_CACHE", "READ_CACHE", "WRITE_READ_CACHE", "TURNED_OFF"});
  wishes.caches_writes |= caching.starts_with("WRITE");
  if (caching.ends_with("READ_CACHE")) flow.give_back("Device_Level_Data_Caching_Mode");
  wishes.priorities.insert(
      flow.take_word("Priority_Class", "HIGH", {"URGENT", "HIGH", "MEDIUM", "LOW"}));
  for (const auto& [name, all] : {std::pair{"Channel_IDs", geometry.channels},
                                  {"Chip_IDs", geometry.chips_per_channel},
                                  {"Die_IDs", geometry.dies_per_chip},
                                  {"Plane_IDs", geometry.planes_per_die}}) {
    if (split(flow.take(name).value_or(""), ',').size() < all) flow.give_back(name);
  }
}

void note_remaining(const MqsimParameters& parameters, const std::string& where,
                    std::vector<std::string>& notes) {
  for (const std::string& line : parameters.remaining()) {
    notes.push_back(fmt::format("No counterpart{}: {}", where, line));
  }
}

bool import_preconditioning(MqsimParameters& drive) {
  const bool enabled = drive.take_flag("Enabled_Preconditioning");
  if (enabled) drive.give("precondition.mode", "steady");
  return enabled;
}

void import_flows(const XmlElement& scenario, const std::string& path, MqsimParameters& drive,
                  MqsimImport& result) {
  const Geometry geometry(result.settings);
  const std::size_t count = scenario.children.size();
  const std::uint64_t pages = exported_units(result.settings, geometry) / geometry.slots_per_page;
  std::vector<MqsimParameters> flows;
  FlowWishes wishes;
  for (const XmlElement& element : scenario.children) {
    MqsimParameters& flow = flows.emplace_back(
        element, path, result.settings, count > 1 ? fmt::format("flows.{}.", flows.size()) : "");
    if (element.name.ends_with("Trace_Based")) {
      import_trace(flow, result.notes);
    } else {
      import_synthetic(flow, pages / count * geometry.page_size);
    }
    import_wishes(flow, geometry, wishes);
  }
  for (std::size_t number = 0; number < count; ++number) {
    if (wishes.priorities.size() > 1) {
      drive.give("nvme.arbitration", "weighted");
      flows[number].choose("Priority_Class", "weight",
                           {{"URGENT", "urgent"}, {"HIGH", "4"}, {"MEDIUM", "2"}, {"LOW", "1"}});
    }
    note_remaining(flows[number], fmt::format(" in flow {}", number), result.notes);
  }
  if (wishes.priorities.size() > 1) {
    result.notes.emplace_back(
        "HIGH, MEDIUM and LOW become weights of 4, 2 and 1 at command fetch.");
  }
  if (import_preconditioning(drive)) {
    drive.give("precondition.fill", wishes.occupancy / static_cast<double>(count));
  }
  if (wishes.caches_writes) {
    drive.copy("Data_Cache_Capacity", "buffer.size", "B");
  } else {
    drive.take("Data_Cache_Capacity");
  }
}

}  // namespace

MqsimImport import_mqsim(const std::string& drive_path,
                         const std::optional<std::string>& workload_path, std::size_t scenario) {
  MqsimImport result;
  apply_config(result.settings, "mqsim");
  const XmlElement drive_xml = read_mqsim_file(drive_path, "Execution_Parameter_Set");
  MqsimParameters drive(drive_xml, drive_path, result.settings);
  for (const PlainRule& rule : plain_rules) drive.copy(rule.parameter, rule.key, rule.unit);
  import_flash(drive);
  import_firmware(drive, result.settings);
  if (workload_path) {
    const auto scenarios = read_mqsim_file(*workload_path, "MQSim_IO_Scenarios").children;
    if (scenario == 0 || scenario > scenarios.size() || scenarios[scenario - 1].children.empty()) {
      throw InputError(fmt::format("{}: it has {} scenario(s), and no flow in number {}",
                                   *workload_path, scenarios.size(), scenario));
    }
    if (scenarios.size() > 1) {
      result.notes.push_back(fmt::format("This is scenario {} of {}; --scenario chooses another.",
                                         scenario, scenarios.size()));
    }
    import_queues(drive, scenarios[scenario - 1].children.size());
    import_flows(scenarios[scenario - 1], *workload_path, drive, result);
  } else {
    import_queues(drive, 1);
    import_preconditioning(drive);
    // A flow of MQSim caches writes unless it says otherwise.
    drive.copy("Data_Cache_Capacity", "buffer.size", "B");
  }
  note_remaining(drive, "", result.notes);
  return result;
}

}  // namespace ssdtlm
