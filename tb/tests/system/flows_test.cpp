// Several flows, their arbitration and namespaces, phases, the warm-up, and failed reads.

#include <gmock/gmock.h>

#include "hw/base/util/errors.hpp"
#include "hw/host/host_port.hpp"
#include "hw/host/queue_arbiter.hpp"
#include "tb/check/scoreboard/scoreboard.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// One command at a time, and a read takes 100 us.
const std::string serial_drive =
    "tiny ideal nand.t_read=79.52us bus.rate=200MT/s controller.command_slots=1 ";
const std::string saturated =
    "tiny geometry.channels=4 controller.command_slots=16 workload.queue_depth=64 "
    "workload.requests=4000 ";

std::string turns(QueueArbiter arbiter, std::vector<int> waiting) {
  std::string order;
  while (const auto queue = arbiter.choose([&](std::size_t q) { return waiting[q] > 0; })) {
    --waiting[*queue];
    order += static_cast<char>('a' + *queue);
  }
  return order;
}

QueueArbiter weighted(const std::vector<std::uint32_t>& weights, std::uint32_t burst) {
  return {weights, burst};
}

TEST(QueueArbiter, RoundRobinGivesEachQueueABurstAndPassesEmptyOnesBy) {
  EXPECT_EQ(turns({3, 1}, {3, 1, 2}), "abcaca");
  EXPECT_EQ(turns({2, 2}, {5, 3}), "aabbaaba");
}

TEST(QueueArbiter, ATurnIsTheBurstOrTheCreditsLeftWhicheverIsLess) {
  EXPECT_EQ(turns(weighted({2, 1}, 2), {6, 4}), "aabaabaabb");
  EXPECT_EQ(turns(weighted({2, 1}, 64), {6, 4}), "aabaabaabb");
  EXPECT_EQ(turns(weighted({4, 4}, 2), {6, 6}), "aabbaabbaabb");
  EXPECT_EQ(turns(weighted({5, 3}, 2), {5, 3}), "aabbaaba");
  EXPECT_EQ(turns(weighted({3, 1}, 1), {9, 3}), "abaabaaabaaa");
  EXPECT_EQ(turns(weighted({4, urgent_weight, urgent_weight}, 1), {2, 2, 1}), "bcbaa");
  EXPECT_EQ(turns(weighted({1, urgent_weight, urgent_weight}, 2), {1, 3, 2}), "bbccba");
}

TEST(Flows, TheArbitrationBurstDoesNotMultiplyTheWeights) {
  const Sandbox sandbox;
  const Result result = simulate(
      sandbox,
      "tiny ideal controller.command_slots=1 nvme.arbitration=weighted nvme.arbitration_burst=4 "
      "workload.requests=6 flows.0.weight=2 flows.1.weight=1 --requests-csv");
  std::map<double, char> by_end;
  for (const Row& row : result.rows)
    by_end[row.at("arrival_ns") + row.at("latency_ns")] = row.at("flow") == 0 ? 'a' : 'b';
  std::string order;
  for (const auto& [end, flow] : by_end) order += flow;
  EXPECT_EQ(order, "aabaabaabbbb");
}

TEST(Flows, TwoThatSaturateAreServedByTheirWeights) {
  const Result result =
      simulate(saturated + "nvme.arbitration=weighted flows.0.weight=8 flows.1.name=backup");
  EXPECT_NEAR(result["flows.0.share"] / result["flows.1.share"], 8, 0.08);
  EXPECT_NEAR(result["fairness.jain_index"], 1, 1e-4);
  EXPECT_EQ(result["flows.1.requests.completed"], 4000);
  EXPECT_EQ(result["host.queues.1.commands"], 4000);
  EXPECT_EQ(result.json["flows"][1]["name"], "backup");
  EXPECT_THAT(result.out, HasSubstr("  backup "));
}

TEST(Flows, RoundRobinIgnoresWeightsAndDepthsAndSaysSo) {
  const Result result = simulate(saturated + "flows.0.weight=8 flows.1.workload.queue_depth=200");
  EXPECT_NEAR(result["flows.0.share"], 0.5, 0.005);
  EXPECT_TRUE(result.says("no effect here: flows.0.weight")) << result.err;
}

TEST(Flows, WithSlotsToSpareSharesFollowTheDepths) {
  const Result result = simulate(
      "tiny nvme.arbitration=weighted workload.requests=3000 flows.0.workload.queue_depth=6 "
      "flows.1.workload.queue_depth=2 flows.1.weight=2");
  EXPECT_NEAR(result["flows.0.share"], 0.75, 0.005);
  // For each unit of weight they get 6 and 1.
  EXPECT_NEAR(result["fairness.jain_index"], 7.0 * 7 / (2 * 37), 0.005);
  EXPECT_NEAR(result["fairness.min_over_max"], 1.0 / 6, 0.005);
  EXPECT_TRUE(result.says("Weights decide only"));
}

TEST(Flows, AnUrgentTraceWaitsOnlyForTheCommandInService) {
  const Sandbox sandbox;
  sandbox.write("t.csv", "time_us,op,offset,size\n0,read,0,4096\n1030,read,4096,4096\n");
  const Result result =
      simulate(sandbox, serial_drive +
                            "nvme.arbitration=weighted flows.0.workload.requests=100 "
                            "flows.1.trace.file=t.csv flows.1.weight=urgent");
  EXPECT_EQ(result["flows.1.latency_us.all.min"], 100);
  EXPECT_EQ(result["flows.1.latency_us.all.max"], 170);
  EXPECT_EQ(result["flows.1.trace.requests"], 2);
  EXPECT_TRUE(result.json["fairness"].is_null());
}

TEST(Flows, ThatOverlapKeepTheirDataUnderEveryMechanism) {
  for (const char* words :
       {"nvme.arbitration=weighted flows.1.weight=3 nvme.arbitration_burst=2 host.queue_depth=8",
        "nvme.interrupts=true nvme.coalesce_count=4 nvme.namespaces=2",
        "host.interface=sata sata.tags=5"}) {
    const Result result = simulate(
        "tiny geometry.channels=2 controller.command_slots=8 precondition.mode=full "
        "workload.pattern=randrw workload.span=256KiB workload.sizes=512B-16KiB "
        "workload.trim_fraction=0.05 workload.flush_fraction=0.02 workload.fua_fraction=0.1 "
        "workload.requests=1500 flows.2.workload.arrivals=bursty " +
        std::string(words));
    EXPECT_EQ(result["requests.completed"], 4500);
    EXPECT_GT(result["check.sectors_checked"], 10'000);
  }
}

TEST(Namespaces, HaveAddressesOfTheirOwn) {
  const std::string words =
      "tiny precondition.mode=none workload.requests=10 flows.0.workload.pattern=write "
      "flows.1.workload.pattern=read --requests-csv ";
  EXPECT_EQ(simulate(words)["requests.unmapped_reads"], 0);
  const Result apart = simulate(words + "nvme.namespaces=3 flows.1.namespace=3");
  EXPECT_EQ(apart["requests.unmapped_reads"], 10);
  EXPECT_EQ(apart["host.namespace_bytes"], 4 << 20);
  EXPECT_EQ(apart.rows[10].at("flow"), 1);
  EXPECT_EQ(apart.rows[10].at("offset"), 8 << 20);
  EXPECT_TRUE(attempt(words + "flows.1.namespace=2").says("flow 1 asks for namespace 2"));
  EXPECT_TRUE(attempt(words + "nvme.namespaces=3 flows.1.workload.span=5MiB")
                  .says("Flow 1: workload.span: 5MiB is more than"));
}

TEST(Namespaces, AreEnforcedByTheDrive) {
  Settings settings;
  settings.set("nvme.namespaces", "4");
  const Namespaces namespaces(settings, 1000, 8);
  Payload<HostCommand> given;
  HostCommand taken;
  const auto status = [&](std::uint16_t space, std::uint64_t sector) {
    given.name_space = space;
    given.sector = sector;
    given.sectors = 8;
    return decode_request(given, namespaces, taken);
  };
  EXPECT_EQ(status(2, 240), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(taken.sector, 248 + 240);
  EXPECT_EQ(status(2, 241), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(status(5, 0), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(status(0, 992), tlm::TLM_OK_RESPONSE);
}

TEST(Phases, EachBeginsWhenTheOneBeforeHasCompleted) {
  const Result result = simulate(serial_drive +
                                 "phases.0.workload.requests=4 phases.1.workload.requests=2 "
                                 "phases.1.workload.arrivals=fixed phases.1.workload.iops=1000 "
                                 "phases.2.workload.requests=1 --requests-csv");
  const std::vector<double> arrivals{0, 0, 0, 0, 400, 1400, 1500};
  ASSERT_EQ(result.rows.size(), arrivals.size());
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    EXPECT_EQ(result.rows[i].at("arrival_ns"), arrivals[i] * 1000);
  }
}

TEST(WarmUp, IsLeftOutOfEveryFigure) {
  const std::string load = serial_drive +
                           "workload.queue_depth=1 workload.requests=50 nand.t_program=479.52us "
                           "phases.0.workload.pattern=write phases.1.workload.pattern=read "
                           "--requests-csv ";
  for (const char* warm_up : {"warmup.requests=50", "warmup.time=25ms"}) {
    const Result result = simulate(load + warm_up);
    EXPECT_EQ(result["warmup.requests"], 50);
    EXPECT_EQ(result["warmup.time_us"], 25'000);
    EXPECT_EQ(result["simulated_time_us"], 5000);
    EXPECT_EQ(result["requests.issued"], 50);
    EXPECT_EQ(result["flash.programs.total"], 0);
    EXPECT_EQ(result["flash.reads.total"], 50);
    EXPECT_EQ(result["latency_us.all.max"], 100);
    EXPECT_DOUBLE_EQ(result["throughput.iops"], 10'000);
    EXPECT_NEAR(result["channels.0.utilization"], 0.2048, 1e-9);
    EXPECT_EQ(result.rows.size(), 50);
    EXPECT_EQ(result.rows[0].at("id"), 50);
  }
  for (const char* endless : {"warmup.requests=100", "warmup.time=1s"}) {
    const Result result = attempt(load + endless);
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(result.says("warmup."));
  }
}

TEST(WarmUp, IsAdvisedWhenTheBufferSwallowsTheRun) {
  const auto warns = [](const std::string& words) {
    return simulate("tiny buffer.size=256KiB workload.pattern=write " + words).says("starts empty");
  };
  EXPECT_TRUE(warns("workload.requests=600"));
  EXPECT_FALSE(warns("workload.requests=640"));
  EXPECT_FALSE(warns("workload.requests=600 warmup.requests=100"));
}

TEST(FlowSettings, ComeBackFromConfigShowWithTheSameResults) {
  const Sandbox sandbox;
  sandbox.write("a.json", R"({"workload.requests": 200, "nvme": {"arbitration": "weighted"},
    "flows": [{"name": "db", "weight": 4, "workload": {"pattern": "randrw"}}, {},
              {"phases": [{"workload.pattern": "write"}, {}]}]})");
  sandbox.write("shown.json", sandbox
                                  .ssdtlm({"config", "show", "-c", "tiny", "-c", "a.json", "--set",
                                           "flows.2.phases.1.workload.requests=7"})
                                  .out);
  const Result first = simulate(sandbox, "tiny a.json flows.2.phases.1.workload.requests=7");
  EXPECT_EQ(first["flows.1.requests.reads"], 200);
  EXPECT_EQ(first["flows.2.requests.writes"], 200);
  EXPECT_EQ(first["flows.2.requests.reads"], 7);
  EXPECT_EQ(simulate(sandbox, "shown.json").comparable(), first.comparable());

  sandbox.write("b.json", R"({"flows": [{"name": "only"}]})");
  const Result replaced = simulate(sandbox, "tiny a.json b.json");
  EXPECT_EQ(replaced.json["config"]["flows"], nlohmann::json::parse(R"([{"name": "only"}])"));
}

TEST(FlowSettings, MistakesAreNamed) {
  const Sandbox sandbox;
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"flows": [{"wieght": 2}]})", "did you mean 'flows.0.weight'"},
           {R"({"flows": [{}, {"pattern": "read"}]})", "did you mean 'flows.1.workload.pattern'"},
           {R"({"flows": [{"geometry.channels": 2}]})", "no setting of an entry of 'flows'"},
           {R"({"flows": [{"weight": 0}]})", "flows.0.weight: '0' is below"},
           {R"({"flows": [{"weight": 2, "weight": 3}]})", "given twice"},
           {R"({"flows": [3]})", "each entry is an object"},
           {R"({"flows": [[]]})", "each entry is an object"},
           {R"({"flows": {"weight": 2}})", "takes a list of objects"},
           {R"({"flows": 2})", "is a list of objects"},
           {R"({"flows.256.weight": 2})", "number from 0 to 255"},
           {R"({"phases": [{"flows": []}]})", "no setting of an entry of 'phases'"}}) {
    sandbox.write("a.json", text);
    const Outcome outcome = sandbox.ssdtlm({"config", "show", "-c", "a.json"});
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(FlowSettings, AreInTheSchemaAndTheirCountersAreListed) {
  const Sandbox sandbox;
  const auto schema = nlohmann::json::parse(sandbox.ssdtlm({"config", "schema"}).out);
  const auto& entry = schema["properties"]["flows"]["items"]["properties"];
  EXPECT_EQ(entry["weight"]["$ref"], "#/properties/flow/properties/weight");
  EXPECT_TRUE(entry["trace"]["properties"].contains("file"));
  EXPECT_FALSE(entry.contains("geometry"));
  EXPECT_THAT(sandbox.ssdtlm({"counters"}).out,
              testing::ContainsRegex("host.queues.N.commands +Commands fetched"));
}

TEST(ReadErrors, AreCountedMarkedAndWarnedOf) {
  const Result result = simulate(
      "tiny nand.bit_error_rate=0.2 nand.retry_gain=1 workload.requests=20 --requests-csv");
  EXPECT_EQ(result["requests.read_errors"], 20);
  EXPECT_EQ(result["check.sectors_lost"], 20 * 8);
  EXPECT_EQ(result.rows[19].at("failed"), 1);
  EXPECT_TRUE(result.says("20 of 20 reads failed"));
}

/// Request 0 has written two sectors, which a read returns as `first` and `second`.
struct LostSectors : testing::Test {
  void check(const Data& first, const Data& second, bool reports_error) {
    HostRequest request;
    request.op = HostOp::write;
    request.sectors = 2;
    request.write_data = right;
    scoreboard.fetched(request);
    request.op = HostOp::read;
    scoreboard.fetched(request);
    request.read_data = {{1, first}, {1, second}};
    request.set_response_status(reports_error ? tlm::TLM_GENERIC_ERROR_RESPONSE
                                              : tlm::TLM_OK_RESPONSE);
    scoreboard.check(request);
  }

  Stamps stamps;
  Scoreboard scoreboard{stamps, 64, 8, true};
  Data right = Data::stamped(stamps.of(0, 0));
};

TEST_F(LostSectors, AreAcceptedOnlyInAReadThatReportsThem) {
  check(right, Data::lost(), true);
  EXPECT_EQ(scoreboard.sectors_lost(), 1);
  EXPECT_THROW(check(right, Data::lost(), false), Fault);
  EXPECT_THROW(check(Data(), Data::lost(), true), Fault);
  EXPECT_THROW(check(right, right.slice(1, 1), true), Fault);
}

TEST(LostSector, IsWrongDataOnADriveWithoutBitErrors) {
  const Stamps stamps;
  Scoreboard scoreboard(stamps, 64, 8, false);
  HostRequest read;
  read.op = HostOp::read;
  read.sectors = 1;
  scoreboard.fetched(read);
  read.read_data = {{1, Data::lost()}};
  read.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_THROW(scoreboard.check(read), Fault);
}

TEST_F(LostSectors, GiveAPlainPayloadAnErrorAndTheOtherSectors) {
  std::vector<unsigned char> bytes(1024);
  tlm::tlm_generic_payload plain;
  plain.set_data_ptr(bytes.data());
  plain.set_data_length(1024);
  const std::vector<std::byte> sevens(512, std::byte{7});
  HostCommand command{.status = CommandStatus::unrecovered_read_error,
                      .read_data = {{1, Data::lost()}, {1, Data::from_bytes(sevens)}}};
  encode_response(command, plain);
  EXPECT_EQ(plain.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(bytes[1023], 7);
}

}  // namespace
}  // namespace ssdtlm::test
