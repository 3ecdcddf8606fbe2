// Loads and drives that come from other tools, and the generator's own output as a trace.

#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct FioJobs : testing::Test, Sandbox {
  Result play(const std::string& job, const std::string& words = "") const {
    write("job.fio", job);
    return simulate(*this, "tiny --fio=job.fio --requests-csv " + words);
  }
};

TEST_F(FioJobs, BecomeFlowsOnFilesOfTheirOwn) {
  const Result result = play(R"(; Two readers beside a paced writer.
[global]
direct=1
ioengine=libaio
size=2m

[readers]
rw=randread
blocksize=8k  # 256 requests each
iodepth=3
numjobs=2
random_distribution=zipf:1.2

[log]
rw=write
bs=4k,16k
rate_iops=200
verify=crc32c
)");
  EXPECT_EQ(result["flows.1.requests.reads"], 256);
  EXPECT_EQ(result["flows.2.requests.writes"], 128);
  EXPECT_DOUBLE_EQ(result["flows.2.throughput.offered_iops"], 200);
  EXPECT_EQ(result.json["flows"][2]["name"], "log");
  EXPECT_THAT(result.out, HasSubstr("at depth 3"));
  EXPECT_THAT(result.out, HasSubstr("theta 1.2"));
  for (const Row& row : result.rows) {
    ASSERT_EQ(static_cast<int>(row.at("offset")) >> 21, row.at("flow"));
  }
  EXPECT_EQ(result.json["warnings"][0], "fio job 'log': not modelled: 'verify=crc32c'.");
}

TEST_F(FioJobs, MixesAndSplitsHaveTheirShares) {
  const Result result = play(
      "[mix]\r\nrw=randrw\r\nrwmixread=70%\r\nbssplit=4k/50:8k/:16k/\r\nsize=50%\r\n"
      "io_size=24m\r\nfsync=10\r\nioengine=psync\r\niodepth=8\r\n");
  const double transfers = result["requests.reads"] + result["requests.writes"];
  EXPECT_EQ(result["requests.completed"], std::round(3072 * 1.03));
  EXPECT_NEAR(result["requests.reads"] / transfers, 0.7, 0.03);
  EXPECT_NEAR(result["requests.flushes"] / result["requests.writes"], 0.1, 0.03);
  EXPECT_NEAR((result["requests.bytes_read"] + result["requests.bytes_written"]) / transfers, 8192,
              300);
  EXPECT_THAT(result.out, HasSubstr("over 6 MiB, at depth 1."));
  EXPECT_TRUE(result.says("'iodepth=8'"));
  EXPECT_TRUE(result.says("no page cache"));
}

TEST_F(FioJobs, StonewallsMakePhases) {
  const Result result = play(
      "[global]\nfilename=${DISK}\nsize=1m\nstonewall\n[fill]\nrw=write\nbs=64k\n"
      "[check]\nrw=randread\ntime_based\nruntime=5ms\n",
      "ideal nand.t_read=79.52us bus.rate=200MT/s precondition.mode=none");
  EXPECT_EQ(result["requests.writes"], 16);
  EXPECT_EQ(result["requests.reads"], 50);  // Each takes 100 us.
  EXPECT_EQ(result["requests.unmapped_reads"], 0);
}

TEST_F(FioJobs, EndWithTheirSizeOrTheirRuntime) {
  const auto reads = [&](const std::string& options) {
    const Result result =
        play("[a]\nRW=RandRead\n" + options, "ideal nand.t_read=79.52us bus.rate=200MT/s");
    EXPECT_EQ(result["requests.unmapped_reads"], 0);
    return result["requests.reads"];
  };
  EXPECT_EQ(reads("size=400k\nruntime=1\n"), 100);
  EXPECT_EQ(reads("size=400k\nruntime=2ms\n"), 20);
  EXPECT_EQ(reads("size=400k\nruntime=30ms\ntime_based\n"), 300);
  EXPECT_EQ(reads("size=400k\nruntime=1\ntime_based\nrate_iops=200\n"), 200);
  EXPECT_TRUE(play("[a]\n", "workload.requests=50").says("no fixed length"));
}

TEST_F(FioJobs, WithoutAnEngineAreSynchronous) {
  const Result result = play("[a]\nsize=64k\niodepth=8\n");
  EXPECT_THAT(result.out, HasSubstr("at depth 1."));
  EXPECT_TRUE(result.says("'iodepth=8'"));
}

TEST_F(FioJobs, ThreadsPlayedAsOneKeepTheirFootprint) {
  for (const auto& [files, pages] : {std::pair{"filename=d.img\noffset_increment=1m\n", 1024U},
                                     {"filename=d.img\n", 256U},
                                     {"", 1024U}}) {
    const Result result =
        play(fmt::format("[a]\nrw=write\nsize=1m\nnumjobs=4\n{}[b]\nstonewall\nsize=4k\n", files));
    std::set<double> offsets;
    for (const Row& row : result.rows) offsets.insert(row.at("offset"));
    EXPECT_EQ(result["requests.writes"], 1024) << files;
    // The second job reads one page, of a file of its own.
    EXPECT_EQ(offsets.size(), pages + 1) << files;
  }
}

TEST_F(FioJobs, MakeTheRequestsThatFioMakes) {
  if (std::system("command -v fio >/dev/null") != 0) GTEST_SKIP() << "fio is not installed";
  const Result ours = play(
      "[a]\nioengine=null\nfilename=disk\nrw=write\nbs=24k\noffset=1m\nsize=480k\nloops=2\n"
      "write_iolog=fio.log\n");
  ASSERT_EQ(in_child([] { return std::system("fio job.fio") == 0 ? 0 : 1; }).status, 0);
  const Result theirs =
      simulate(*this, "tiny --trace=fio.log trace.address_policy=error --requests-csv");
  ASSERT_EQ(ours.rows.size(), theirs.rows.size());
  for (std::size_t i = 0; i < ours.rows.size(); ++i) {
    EXPECT_EQ(ours.rows[i].at("offset"), theirs.rows[i].at("offset"));
    EXPECT_EQ(ours.rows[i].at("size"), theirs.rows[i].at("size"));
  }
}

TEST_F(FioJobs, ThatCannotBeReadAreRefusedWithTheCause) {
  for (const auto& [job, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it has no job"},
           {"rw=read\n", "job.fio: line 1"},
           {"[a]\nsize=${SIZE}\n", "size: the variable"},
           {"[a]\ninclude b.fio\n", "line 2"},
           {"[a]\nbs=4KiB\n", "fio reads '4kib' as 4000 bytes"},
           {"[a]\nsize=1x\n", "size: '1x'"},
           {"[a]\nrw=trimwrite\n", "'trimwrite' is not known"},
           {"[a]\nrw=rw\nrwmixread=101\n", "above 100"},
           {"[a]\nbssplit=4k/60:8k/60\n", "more than 100"},
           {"[a]\nnumjobs=1000\n", "numjobs"},
           {"[a]\nsize=1g\n", "more than the drive's"},
           {"[a]\n[b]\n[c]\nstonewall\n", "stonewall"}}) {
    write("job.fio", job);
    const Result result = attempt(*this, "tiny --fio=job.fio");
    EXPECT_EQ(result.status, 2) << job;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_TRUE(attempt(*this, "tiny --fio=missing.fio").says("missing.fio"));
  write("job.fio", "[a]\n");
  EXPECT_TRUE(attempt(*this, "tiny --fio=job.fio flows.0.name=b").says("cannot be combined"));
}

TEST(TraceGenerate, WritesTheRequestsThatARunMakes) {
  const Sandbox sandbox;
  sandbox.write("load.json", R"({
    "workload": {"pattern": "randrw", "sizes": "512B-8KiB", "arrivals": "poisson", "iops": 500,
                 "requests": 200, "trim_fraction": 0.1, "flush_fraction": 0.1},
    "flows": [{}, {"workload.distribution": "zipf"}]})");
  const Outcome made =
      sandbox.ssdtlm({"trace", "generate", "t.csv", "-c", "tiny", "-c", "load.json"});
  ASSERT_EQ(made.status, 0) << made.err;
  const Result direct = simulate(sandbox, "tiny load.json --requests-csv");
  const Result replayed =
      simulate(sandbox, "tiny --trace=t.csv trace.address_policy=error --requests-csv");
  ASSERT_EQ(replayed.rows.size(), 400);
  for (std::size_t i = 0; i < 400; ++i) {
    for (const char* column : {"offset", "size", "arrival_ns"}) {
      ASSERT_NEAR(replayed.rows[i].at(column), direct.rows[i].at(column), 1) << i << column;
    }
  }
  EXPECT_EQ(replayed.json["requests"]["trims"], direct.json["requests"]["trims"]);
}

TEST(TraceGenerate, SaysThatAClosedLoopHasNoTimes) {
  const Outcome made = Sandbox().ssdtlm({"trace", "generate", "-", "--to", "five-column", "--set",
                                         "workload.pattern=write", "--set", "workload.requests=2"});
  EXPECT_EQ(made.out, "0 0 0 8 0\n100000 0 8 8 0\n");
  EXPECT_THAT(made.err, HasSubstr("trace.queue_depth=32"));
}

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
  for (const auto& [word, choices] : {std::pair{"Flash_Technology=QLC", "SLC, MLC, TLC"},
                                      {"HostInterface_Type=SAS", "NVME, SATA"},
                                      {"Ideal_Mapping_Table=yes", "TRUE, FALSE"}}) {
    write_drive(word);
    expect_refusal(word, choices);
  }
  write_drive("");
  for (const auto& [word, choices] : {std::pair{"Request_Size_Distribution=UNIFORM", "FIXED"},
                                      {"Synthetic_Generator_Type=BANDWITH", "QUEUE_DEPTH"},
                                      {"Device_Level_Data_Caching_Mode=WRITE", "WRITE_CACHE"},
                                      {"Priority_Class=TOP", "URGENT"}}) {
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
  EXPECT_THAT(refusal(), HasSubstr("d.xml: line 24: Seed"));
  write("d.xml", read("d.xml").substr(0, 300));
  EXPECT_THAT(refusal(), HasSubstr("cut off"));
  write("d.xml", "");
  EXPECT_THAT(refusal(), HasSubstr("d.xml: it holds no XML element"));
  write("d.xml", "<a>\n<b></a>");
  EXPECT_THAT(refusal(), HasSubstr("line 2: '/a' ends no element"));
  write("d.xml", read("w.xml"));
  EXPECT_THAT(refusal(), HasSubstr("not MQSim's 'Execution_Parameter_Set'"));
}

}  // namespace
}  // namespace ssdtlm::test
