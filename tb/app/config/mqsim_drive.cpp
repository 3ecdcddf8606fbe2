// Every default here is MQSim's, from src/exec/*_Parameter_Set.cpp at its commit 7ec40e3. Some
// differ from its example file, which the preset `mqsim` follows.

#include "tb/app/config/mqsim_drive.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "hw/base/geometry.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

struct PlainRule {
  const char* parameter;
  const char* otherwise;
  const char* key;
  const char* unit = "";
};

constexpr auto plain_rules = std::to_array<PlainRule>({
    {"PCIe_Lane_Bandwidth", "0.4", "pcie.lane_rate", "GB/s"},
    {"PCIe_Lane_Count", "4", "pcie.lanes"},
    {"Seed", "123", "seed"},
    {"Overprovisioning_Ratio", "0.07", "ftl.spare_factor"},
    {"GC_Exec_Threshold", "0.05", "gc.threshold"},
    {"Use_Copyback_for_GC", "false", "gc.copy_back"},
    {"Dynamic_Wearleveling_Enabled", "true", "wear.dynamic"},
    {"Flash_Channel_Count", "8", "geometry.channels"},
    {"Chip_No_Per_Channel", "4", "geometry.chips_per_channel"},
    {"Die_No_Per_Chip", "2", "geometry.dies_per_chip"},
    {"Plane_No_Per_Die", "2", "geometry.planes_per_die"},
    {"Block_No_Per_Plane", "2048", "geometry.blocks_per_plane"},
    {"Page_No_Per_Block", "256", "geometry.pages_per_block"},
    {"Page_Capacity", "8192", "geometry.page_size", "B"},
    {"Block_Erase_Latency", "3800000", "nand.t_erase", "ns"},
    {"Block_PE_Cycles_Limit", "10000", "nand.endurance"},
});

void import_array_times(MqsimParameters& drive) {
  const std::string cells = drive.take_word("Flash_Technology", {"MLC", "SLC", "TLC"});
  for (const auto& [verb, otherwise, key] :
       {std::tuple{"Read", 75'000, "nand.t_read"}, {"Program", 750'000, "nand.t_program"}}) {
    std::vector<std::string> times;
    for (const std::string_view page : {"LSB", "CSB", "MSB"}) {
      const std::string name = fmt::format("Page_{}_Latency_{}", verb, page);
      if (page == "LSB" || cells == "TLC" || (page == "MSB" && cells == "MLC")) {
        times.push_back(fmt::format("{:.0f}ns", drive.take_number(name, otherwise)));
        drive.give(key, join(times, ","));
      } else {
        drive.take(name);
      }
    }
  }
}

void import_channels(MqsimParameters& drive) {
  const double width = drive.take_number("Flash_Channel_Width", 1);
  drive.give("bus.rate", width * drive.take_number("Channel_Transfer_Rate", 300), "MT/s");
  drive.take_word("Transaction_Scheduling_Policy", {"OUT_OF_ORDER", "PRIORITY_OUT_OF_ORDER"});
  drive.give("flash.scheduler", "out-of-order");
  // No parameter says so: its scheduler always joins the planes of a die, searching the whole
  // queue, and a command waits for the transfers that are ready.
  drive.give("flash.multi_plane", "true");
  drive.give("bus.commands_first", "false");

  const std::string suspends = drive.choose(
      "CMD_Suspension_Support",
      {{"ERASE", "erase"}, {"NONE", "none"}, {"PROGRAM", "program"}, {"PROGRAM_ERASE", "both"}});
  drive.give("flash.suspend", suspends);
  if (suspends == "program") {
    drive.give("nand.t_suspend", drive.take_number("Suspend_Program_Time", 100'000), "ns");
  } else if (suspends != "none") {
    drive.give("nand.t_suspend", drive.take_number("Suspend_Erase_Time", 700'000), "ns");
  }
}

void import_firmware(MqsimParameters& drive, const Settings& settings) {
  if (drive.take_word("Address_Mapping", {"PAGE_LEVEL", "HYBRID"}) == "HYBRID")
    drive.give_back("Address_Mapping");
  const bool ideal = drive.take_flag("Ideal_Mapping_Table", false);
  const double cmt = drive.take_number("CMT_Capacity", 2 * 1024 * 1024);
  if (!ideal) {
    drive.give("ftl.scheme", "dftl");
    drive.give("ftl.map_cache", cmt, "B");
  }
  const std::string victims = drive.choose("GC_Block_Selection_Policy", {{"RGA", "d-choices"},
                                                                         {"GREEDY", "greedy"},
                                                                         {"FIFO", "fifo"},
                                                                         {"RANDOM", "random"},
                                                                         {"RANDOM_P", "random"},
                                                                         {"RANDOM_PP", ""}});
  drive.give("gc.policy", victims.empty() ? "random" : victims);
  if (victims.empty()) drive.give_back("GC_Block_Selection_Policy");
  if (victims == "d-choices") {
    // MQSim draws as many blocks as the logarithm of those in a plane.
    drive.give("gc.choices",
               std::max(1.0, std::floor(std::log2(Geometry(settings).blocks_per_plane))));
  }
  if (drive.take_flag("Static_Wearleveling_Enabled", true))
    drive.give("wear.static_gap", drive.take("Static_Wearleveling_Threshold", "100"));
  drive.give("ftl.allocation", "static");
  drive.give("ftl.allocation_order",
             boost::to_lower_copy(drive.take("Plane_Allocation_Scheme", "CWDP")));
}

}  // namespace

void import_mqsim_drive(MqsimParameters& drive, const Settings& settings) {
  for (const PlainRule& rule : plain_rules)
    drive.give(rule.key, drive.take(rule.parameter, rule.otherwise) + rule.unit);
  import_array_times(drive);
  import_channels(drive);
  import_firmware(drive, settings);
}

}  // namespace ssdtlm
