// `config import`. The expected values are read from MQSim's source, at its commit 7ec40e3.

#include <sstream>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string elements(const std::string& words) {
  std::istringstream stream(words);
  std::string xml;
  for (std::string word; stream >> word;) {
    const std::size_t equals = word.find('=');
    xml += fmt::format("<{0}>{1}</{0}>\n", word.substr(0, equals), word.substr(equals + 1));
  }
  return xml;
}

struct MqsimFiles : testing::Test, Sandbox {
  MqsimFiles() {
    write_drive("");
    write("t.trace", "0 0 0 8 1\n500 0 8 8 0\n");
    write("w.xml",
          "<MQSim_IO_Scenarios><IO_Scenario>" +
              synthetic("Read_Percentage=100 Average_Request_Size=8 Average_No_of_Reqs_in_Queue=1 "
                        "Generated_Aligned_Addresses=true Address_Alignment_Unit=8 "
                        "Total_Requests_To_Generate=1") +
              "</IO_Scenario><IO_Scenario>" +
              synthetic("Priority_Class=LOW Read_Percentage=30 Working_Set_Percentage=50 "
                        "Address_Distribution=RANDOM_HOTCOLD Percentage_of_Hot_Region=20 "
                        "Request_Size_Distribution=NORMAL Average_Request_Size=32 "
                        "Variance_Request_Size=4 Synthetic_Generator_Type=BANDWIDTH "
                        "Bandwidth=1638400 Stop_Time=5000000000 Channel_IDs=0 Chip_IDs=0,1,2") +
              "<IO_Flow_Parameter_Set_Trace_Based>" +
              elements("Priority_Class=URGENT File_Path=t.trace Relay_Count=3 "
                       "Time_Unit=MICROSECOND Device_Level_Data_Caching_Mode=TURNED_OFF") +
              "</IO_Flow_Parameter_Set_Trace_Based></IO_Scenario></MQSim_IO_Scenarios>");
  }

  static std::string synthetic(const std::string& words) {
    return "<IO_Flow_Parameter_Set_Synthetic>" +
           elements("Device_Level_Data_Caching_Mode=TURNED_OFF " + words) +
           "</IO_Flow_Parameter_Set_Synthetic>";
  }

  void write_drive(const std::string& more) const {
    write("d.xml",
          "<?xml version=\"1.0\"?>\n<!-- a <small> drive -->\n<Execution_Parameter_Set><Device>" +
              elements("PCIe_Lane_Bandwidth=0.5 PCIe_Lane_Count=2 Ideal_Mapping_Table=true "
                       "Flash_Channel_Count=2 Chip_No_Per_Channel=3 Die_No_Per_Chip=1 "
                       "Plane_No_Per_Die=1 Block_No_Per_Plane=64 Page_No_Per_Block=32 "
                       "Page_Capacity=4096 Overprovisioning_Ratio=0.25 Flash_Channel_Width=2 "
                       "Channel_Transfer_Rate=100 Flash_Technology=MLC Page_Read_Latency_LSB=40000 "
                       "Page_Read_Latency_CSB=50000 Page_Read_Latency_MSB=60000 "
                       "GC_Block_Selection_Policy=RGA Queue_Fetch_Size=4 "
                       "Plane_Allocation_Scheme=WCDP Data_Cache_DRAM_tRP=13 " +
                       more) +
              "</Device></Execution_Parameter_Set>");
  }

  Outcome convert(const std::string& scenario) const {
    Outcome outcome = ssdtlm({"config", "import", "d.xml", "w.xml", "--scenario", scenario});
    write("imported.json", outcome.out);
    return outcome;
  }

  /// Imports one scenario of these flows, and returns the settings.
  nlohmann::json settings_of(const std::string& flows) const {
    write("w.xml",
          "<MQSim_IO_Scenarios><IO_Scenario>" + flows + "</IO_Scenario></MQSim_IO_Scenarios>");
    const Outcome outcome = convert("1");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(ssdtlm({"config", "show", "-c", "imported.json"}).out);
  }

  Result play(const std::string& words) const {
    settings_of(synthetic(words));
    return simulate(*this, "imported.json --requests-csv");
  }
};

TEST_F(MqsimFiles, BecomeADriveWithTheirTimes) {
  const Outcome outcome = convert("1");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("No counterpart: 'Data_Cache_DRAM_tRP' = '13'"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Page_Read")));
  const Result result = simulate(*this, "imported.json");
  EXPECT_EQ(result["drive.capacity_bytes"], 6 * 64 * 32 * 4096 * 0.75);
  EXPECT_EQ(result["requests.reads"], 1);
  EXPECT_DOUBLE_EQ(result["stages_us.all.transfer"], 4096 / 200.0);
  EXPECT_EQ(result.json["config"]["nand"]["t_read"], nlohmann::json({"40us", "60us"}));
  EXPECT_EQ(result.json["config"]["pcie"]["lane_rate"], "500MB/s");
  EXPECT_EQ(result.json["config"]["ftl"]["allocation_order"], "wcdp");
  EXPECT_EQ(result["config.gc.choices"], 6);
  EXPECT_EQ(ssdtlm({"config", "import", "d.xml"}).status, 0);
}

TEST_F(MqsimFiles, BecomeFlowsInNamespaces) {
  const Outcome outcome = convert("2");
  EXPECT_THAT(outcome.out, HasSubstr(R"("address_policy": "wrap")"));
  EXPECT_THAT(outcome.err, HasSubstr("MQSim overlays a trace's devices"));
  EXPECT_THAT(outcome.err, HasSubstr("No counterpart in flow 0: 'Channel_IDs'"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Chip_IDs")));
  const Result result = simulate(*this, "imported.json");
  EXPECT_EQ(result["flows.0.requests.completed"], 500);
  EXPECT_NEAR(result["flows.0.requests.reads"], 150, 35);
  // Rounding up adds half a sector.
  EXPECT_NEAR(result["flows.0.requests.bytes_read"] + result["flows.0.requests.bytes_written"],
              500 * 32.5 * 512, 500 * 0.6 * 512);
  EXPECT_THAT(result.out, HasSubstr("over 9 MiB, at 100 IOPS (poisson)"));
  EXPECT_THAT(result.out, HasSubstr("80% of addresses in the first 20%"));
  EXPECT_EQ(result["flows.1.requests.completed"], 6);
  EXPECT_EQ(result["flows.1.namespace"], 2);
  EXPECT_EQ(result.json["flows"][1]["weight"], "urgent");
  EXPECT_EQ(result["host.command_slots"], 8);
}

TEST_F(MqsimFiles, TakeMqsimsDefaultsForWhatTheyOmit) {
  write("d.xml", "<Execution_Parameter_Set><Device_Parameter_Set/></Execution_Parameter_Set>");
  const Outcome outcome = ssdtlm({"config", "import", "d.xml"});
  EXPECT_EQ(outcome.err, "");
  const nlohmann::json settings = nlohmann::json::parse(outcome.out).flatten();
  const nlohmann::json expected = nlohmann::json::parse(R"({
    "seed": 123, "pcie": {"lane_rate": "400MB/s", "lanes": 4}, "host": {"queue_depth": 1024},
    "controller": {"command_slots": 512}, "buffer": {"size": "512MiB"}, "bus": {"rate": "300MT/s"},
    "ftl": {"scheme": "dftl", "map_cache": "2MiB", "spare_factor": 0.07, "allocation_order": "cwdp"},
    "gc": {"policy": "d-choices", "choices": 11, "threshold": 0.05, "copy_back": false},
    "wear": {"dynamic": true, "static_gap": 100}, "precondition": {"mode": "steady"},
    "flash": {"scheduler": "out-of-order", "suspend": "erase"},
    "nand": {"t_read": ["75us", "75us"], "t_program": ["750us", "750us"], "t_erase": "3.8ms",
             "t_suspend": "700us", "endurance": 10000},
    "geometry": {"channels": 8, "chips_per_channel": 4, "dies_per_chip": 2, "planes_per_die": 2,
                 "blocks_per_plane": 2048, "pages_per_block": 256, "page_size": "8KiB"}})")
                                      .flatten();
  for (const auto& [key, value] : expected.items())
    EXPECT_EQ(settings.value(key, nlohmann::json()), value) << key;

  write_drive("Flash_Technology=TLC Page_Program_Latency_CSB=900000");
  EXPECT_EQ(settings_of(synthetic(""))["nand"]["t_program"],
            nlohmann::json({"750us", "900us", "750us"}));
}

TEST_F(MqsimFiles, ProgramThePlanesOfADieAtOnce) {
  write_drive("Flash_Channel_Count=1 Chip_No_Per_Channel=1 Plane_No_Per_Die=4 Queue_Fetch_Size=32");
  const Result result = play(
      "Read_Percentage=0 Address_Distribution=STREAMING Average_No_of_Reqs_in_Queue=32 "
      "Total_Requests_To_Generate=800");
  // Four pages of 4 KiB cross the bus at 200 MB/s, and share one tPROG.
  const double iops = 4e6 / (4 * 20.48 + 750);
  EXPECT_NEAR(result["throughput.iops"], iops, 0.02 * iops);
}

TEST_F(MqsimFiles, StreamWithOneCursorThatIsRoundedUpToTheAlignment) {
  for (const auto& [aligned, step] : {std::pair{"true", 16 * 512}, {"false", 11 * 512}}) {
    const Result result = play(fmt::format(
        "Address_Distribution=STREAMING Read_Percentage=40 Average_Request_Size=11 "
        "Generated_Aligned_Addresses={} Address_Alignment_Unit=8 Average_No_of_Reqs_in_Queue=1 "
        "Total_Requests_To_Generate=60",
        aligned));
    ASSERT_EQ(result.rows.size(), 60);
    EXPECT_GT(result["requests.reads"] * result["requests.writes"], 0);
    for (const Row& row : result.rows) EXPECT_EQ(row.at("offset"), row.at("id") * step);
  }
}

TEST_F(MqsimFiles, MayHoldCdataAttributesMistypedEndTagsAndAMergeConflict) {
  const nlohmann::json settings = settings_of(R"(
    <IO_Flow_Parameter_Set_Trace_Based note="a > b">
      <File_Path><![CDATA[a&b  <c>]]>&amp;.trace</File_Path>
<<<<<<< HEAD
      <Relay_Count>2</Relay_Count>
=======
      <Relay_Count unit="passes"> 7 <!-- a week --></<Relay_Count>
>>>>>>> other
      <Time_Unit>picosecond</Time_Units>
    </IO_Flow_Parameter_Set_Trace_Based>)");
  EXPECT_EQ(settings["trace"]["file"], "a&b  <c>&.trace");
  EXPECT_EQ(settings["trace"]["repeat"], 7);
  EXPECT_EQ(settings["trace"]["time_unit"], "ns");
  EXPECT_EQ(settings["trace"]["time_scale"], 0.001);
  EXPECT_THAT(convert("1").err, HasSubstr("w.xml holds an unresolved merge conflict"));
}

TEST_F(MqsimFiles, GiveADriveOfTheChipsThatTheFlowsList) {
  const auto chips = [&](const std::string& flows) {
    return settings_of(flows)["geometry"]["chips_per_channel"];
  };
  EXPECT_EQ(chips(synthetic("Chip_IDs=0,2,2")), 2);
  EXPECT_THAT(convert("1").err, Not(HasSubstr("No counterpart in flow")));
  EXPECT_EQ(chips(synthetic("Chip_IDs=2") + synthetic("Chip_IDs=1")), 2);
  EXPECT_THAT(convert("1").err, HasSubstr("No counterpart in flow 1: 'Chip_IDs'"));
  EXPECT_EQ(chips(synthetic("Chip_IDs=2") + synthetic("")), 3);
  write_drive("HostInterface_Type=SATA");
  EXPECT_EQ(chips(synthetic("Chip_IDs=2")), 3);
}

TEST_F(MqsimFiles, KeepTheFlowsOfASataDriveApart) {
  write_drive("HostInterface_Type=SATA");
  const std::string flow = synthetic("Total_Requests_To_Generate=50");
  settings_of(flow + flow);
  const Result result = simulate(*this, "imported.json --requests-csv");
  ASSERT_EQ(result.rows.size(), 100);
  for (const Row& row : result.rows)
    EXPECT_EQ(row.at("offset") >= result["drive.capacity_bytes"] / 2, row.at("flow") == 1);
}

TEST_F(MqsimFiles, BeginEmptyOrAgedButLetReadsReachTheFlash) {
  const auto start = [&](const std::string& words) {
    return settings_of(synthetic(words))["precondition"];
  };
  EXPECT_EQ(start("Read_Percentage=0")["mode"], "none");
  EXPECT_EQ(start("Read_Percentage=50")["mode"], "footprint");
  const nlohmann::json aged = start("Read_Percentage=50 Initial_Occupancy_Percentage=60");
  EXPECT_EQ(aged["mode"], "steady");
  EXPECT_EQ(aged["fill"], 0.6);
  EXPECT_EQ(play("Initial_Occupancy_Percentage=60 Working_Set_Percentage=85 "
                 "Total_Requests_To_Generate=100")["requests.unmapped_reads"],
            0);
  write_drive("Enabled_Preconditioning=false");
  EXPECT_EQ(start("Read_Percentage=0 Initial_Occupancy_Percentage=60")["mode"], "none");
}

TEST_F(MqsimFiles, KeepCacheAndPreconditioningWithoutAWorkload) {
  write_drive("Data_Cache_Capacity=65536 Enabled_Preconditioning=true");
  const Outcome outcome = ssdtlm({"config", "import", "d.xml"});
  EXPECT_THAT(outcome.err, Not(HasSubstr("Data_Cache_Capacity")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Enabled_Preconditioning")));
  write("imported.json", outcome.out);
  const Result result = simulate(*this, "imported.json workload.requests=1");
  EXPECT_EQ(result.json["config"]["buffer"]["size"], "64KiB");
  EXPECT_EQ(result.json["config"]["precondition"]["mode"], "steady");
}

TEST_F(MqsimFiles, WithUnknownWordsAreRefusedWithTheChoices) {
  const auto expect_refusal = [&](const std::string& word, const std::string& choices) {
    const Outcome outcome = convert("1");
    EXPECT_EQ(outcome.status, 2) << word;
    EXPECT_THAT(outcome.err, HasSubstr(word.substr(0, word.find('='))));
    EXPECT_THAT(outcome.err, HasSubstr("the choices are " + choices));
  };
  for (const auto& [word, choices] : {std::pair{"Flash_Technology=QLC", "MLC, SLC, TLC"},
                                      {"HostInterface_Type=SAS", "NVME, SATA"},
                                      {"GC_Block_Selection_Policy=LRU", "RGA, GREEDY"},
                                      {"Ideal_Mapping_Table=yes", "FALSE, TRUE"}}) {
    write_drive(word);
    expect_refusal(word, choices);
  }
  write_drive("");
  for (const auto& [word, choices] : {std::pair{"Request_Size_Distribution=UNIFORM", "FIXED"},
                                      {"Synthetic_Generator_Type=BANDWITH", "QUEUE_DEPTH"},
                                      {"Device_Level_Data_Caching_Mode=WRITE", "WRITE_CACHE"},
                                      {"Address_Distribution=ZIPF", "RANDOM_UNIFORM"},
                                      {"Priority_Class=TOP", "HIGH, URGENT"}}) {
    write("w.xml", "<MQSim_IO_Scenarios><IO_Scenario>" + synthetic(word) +
                       "</IO_Scenario></MQSim_IO_Scenarios>");
    expect_refusal(word, choices);
  }
}

TEST_F(MqsimFiles, ThatAreDamagedAreRefusedWithTheCause) {
  const auto refusal = [&](const std::string& scenario = "1") {
    const Outcome outcome = convert(scenario);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_THAT(refusal("3"), HasSubstr("it has 2 scenario(s)"));
  write_drive("Seed=many");
  EXPECT_THAT(refusal(), HasSubstr("d.xml: Seed: "));
  write("d.xml", read("d.xml").substr(0, 300));
  EXPECT_THAT(refusal(), HasSubstr("cut off"));
  write("d.xml", "");
  EXPECT_THAT(refusal(), HasSubstr("d.xml: it holds no XML element"));
  write("d.xml", "<a>\n<b c></b></a>");
  EXPECT_THAT(refusal(), HasSubstr("d.xml: line 2: the XML is damaged"));
  std::string nested;
  for (int depth = 0; depth < 300'000; ++depth) nested += "<a>";
  write("d.xml", nested);
  EXPECT_THAT(refusal(), HasSubstr("at most 10000 elements"));
  write("d.xml", read("w.xml"));
  EXPECT_THAT(refusal(), HasSubstr("not MQSim's 'Execution_Parameter_Set'"));
}

}  // namespace
}  // namespace ssdtlm::test
