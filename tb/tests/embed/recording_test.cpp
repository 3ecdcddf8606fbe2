// The files that an embedded drive writes of a platform's run.

#include <filesystem>

#include "tb/public/ftl.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/hw/own_hardware.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/run.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

/// 4096 bytes cross the bus in 20.48 us, so a read takes 100 us and a write 500 us.
const std::string round_drive =
    "tiny ideal bus.rate=200MT/s nand.t_read=79.52us nand.t_program=479.52us ";

const std::string one_page(4096, 'a');

class RecordedDrive : public testing::Test {
 protected:
  [[nodiscard]] Result results_in(const std::string& folder) const {
    return {{}, nlohmann::json::parse(sandbox_.read(folder + "/results.json")), {}};
  }

  Sandbox sandbox_;
};

TEST_F(RecordedDrive, TellsTheStagesOfPlainPayloads) {
  Drive drive("ssd", checked_settings(round_drive + "precondition.mode=full"));
  drive.record({.out = sandbox_.path("out"), .requests_csv = true});
  PlatformHost host("host", drive.host);
  host.run([&] {
    host.write(0, one_page);
    Transfer refused(tlm::TLM_READ_COMMAND, 1, one_page);
    host.transport(refused);
    for (int count = 0; count < 3; ++count) host.read(4096, 4096);
    sc_core::wait(200, sc_core::SC_US);
  });
  drive.write_results();

  const Result run = results_in("out");
  EXPECT_EQ(run["requests.issued"], 4);
  EXPECT_EQ(run["requests.reads"], 3);
  EXPECT_EQ(run["requests.bytes_written"], 4096);
  EXPECT_EQ(run["simulated_time_us"], 1000);
  EXPECT_DOUBLE_EQ(run["latency_us.all.mean"], (500 + 3 * 100) / 4.0);
  EXPECT_DOUBLE_EQ(run["throughput.iops"], 4 / 800e-6);
  EXPECT_DOUBLE_EQ(run["stages_us.all.transfer"], 20.48);
  EXPECT_DOUBLE_EQ(run["stages_us.all.array"], (479.52 + 3 * 79.52) / 4);
  EXPECT_DOUBLE_EQ(run["channels.0.utilization"], 4 * 20.48 / 1000);
  EXPECT_EQ(run["write_amplification"], 1);
  EXPECT_EQ(run.json["bottleneck"]["kind"], "platform");
  EXPECT_FALSE(run.json["series"]["iops"].empty());
  const std::string rows = sandbox_.read("out/requests.csv");
  EXPECT_THAT(rows, HasSubstr("\n0,write,0,4096,0.000,500000.000,"));
  EXPECT_THAT(rows, HasSubstr("\n3,read,4096,4096,700000.000,100000.000,"));
}

TEST_F(RecordedDrive, ShowsSettingsThatRunWithADieThatLacksCommands) {
  Registry<DieFactory>::add({"bare", "", DieFactory::construct<SlopedDie>});
  const auto platform = [] {
    Drive drive("ssd", checked_settings("tiny defaults=modern nand.model=bare"));
    drive.record({.out = "platform"});
    PlatformHost host("host", drive.host);
    host.run([&] { host.read(0, 4096); });
    drive.write_results();
    return 0;
  };
  ASSERT_EQ(sandbox_.in_child(platform).status, 0);
  const nlohmann::json flash = results_in("platform").json["config"]["flash"];
  EXPECT_EQ(flash["suspend"], "none");
  EXPECT_EQ(flash["multi_plane"], false);
  const Result again = attempt(sandbox_, "platform workload.requests=10");
  EXPECT_EQ(again.status, 0) << again.err;
}

TEST_F(RecordedDrive, DoesNotPassForCheckedOrRepeatable) {
  ASSERT_EQ(sandbox_
                .in_child([&] {
                  Drive drive("ssd", checked_settings(round_drive));
                  drive.record({.out = "out"});
                  PlatformHost host("host", drive.host);
                  host.run([&] { host.read(0, 4096); });
                  drive.write_results();
                  return 0;
                })
                .status,
            0);
  const Result run = results_in("out");
  EXPECT_EQ(run.json["partial"], false);
  EXPECT_EQ(run["requests.unmapped_reads"], 1);
  for (const char* field : {"sectors_checked", "sectors_lost", "mismatches"})
    EXPECT_TRUE(run.json["check"].at(field).is_null()) << field;
  EXPECT_TRUE(run.json["throughput"].at("offered_iops").is_null());
  const Outcome explained = sandbox_.ssdtlm({"explain", "out", "--slowest"});
  EXPECT_EQ(explained.status, 2);
  EXPECT_THAT(explained.err, HasSubstr("a platform sent"));
}

TEST_F(RecordedDrive, CountsFromTheAnnotatedTimeAndWhileTheQueueIsFull) {
  Drive drive("ssd", checked_settings(round_drive + "precondition.mode=full host.queue_depth=1"));
  drive.record({.out = sandbox_.path("out")});
  PlatformHost host("host", drive.host);
  Transfer first(tlm::TLM_READ_COMMAND, 0, one_page);
  Transfer second(tlm::TLM_READ_COMMAND, 0, one_page);
  host.run([&] {
    host.post(first, sc_core::sc_time(30, sc_core::SC_US));
    sc_core::sc_time no_delay;
    host.socket->b_transport(second, no_delay);
    host.wait_for_responses();
  });
  drive.write_results();
  const Result run = results_in("out");
  EXPECT_EQ(run["latency_us.read.min"], 100);
  EXPECT_EQ(run["latency_us.read.max"], 200);
  EXPECT_EQ(run["stages_us.all.host_queue"], 50);
}

TEST_F(RecordedDrive, EachOfSeveralHasItsOwnWaveformsAndMayRunOn) {
  Drive one("one", checked_settings(round_drive));
  Drive two("two", checked_settings(round_drive));
  one.record({.out = sandbox_.path("one"),
              .requests_csv = true,
              .vcd = sandbox_.path("one.vcd"),
              .fst = sandbox_.path("one.fst"),
              .perfetto = sandbox_.path("one.json")});
  two.record({.vcd = sandbox_.path("two.vcd"), .window = "0..1ms"});
  PlatformHost first("first", one.host);
  PlatformHost second("second", two.host);
  second.start([&] { second.write(0, one_page + one_page + one_page); });
  first.run([&] {
    first.write(0, one_page);
    one.write_results();
    for (int count = 0; count < 3000; ++count) first.read(0, 4096);
  });
  two.write_results();

  EXPECT_EQ(results_in("one")["requests.completed"], 1);
  EXPECT_EQ(Vcd(sandbox_.read("one.vcd")).ns_at("drive.channel0.busy", "1"), 20'480);
  EXPECT_EQ(Vcd(sandbox_.read("two.vcd")).ns_at("drive.channel0.busy", "1"), 2 * 20'480);
  EXPECT_FALSE(sandbox_.read("one.fst").empty());
  EXPECT_THAT(sandbox_.read("one/bus_timeline.json"), HasSubstr(R"("request": [0])"));
  const std::string events = sandbox_.read("one.json");
  EXPECT_THAT(events, HasSubstr(R"("request":0,"offset":0,"size":4096,"latency_us":500)"));
  EXPECT_THAT(events, HasSubstr(R"("ph":"f")"));  // The end of the request's arrows.
}

TEST_F(RecordedDrive, ReplacesNoInputNoForeignFileAndNoOtherOutput) {
  const std::string config = sandbox_.write("drive.json", "{}");
  const std::string image = sandbox_.write("disk.img", one_page);
  std::filesystem::create_directory(sandbox_.path("mine"));
  sandbox_.write("mine/results.json", "my own");
  Drive one("one", read_settings({"tiny", config}));
  Drive two("two", checked_settings("tiny"));
  one.load_image(image);
  EXPECT_THAT(refusal_of([&] { two.record({.vcd = image}); }), HasSubstr("is an input"));
  EXPECT_THAT(
      refusal_of([&] { two.record({.vcd = sandbox_.path("bus.vcd"), .perfetto = config}); }),
      HasSubstr("is an input"));
  EXPECT_THAT(refusal_of([&] { two.record({.out = sandbox_.path("mine")}); }),
              HasSubstr("ssdtlm did not write"));
  one.record({.out = sandbox_.path("out")});
  EXPECT_THAT(refusal_of([&] { one.record({}); }), HasSubstr("twice"));
  EXPECT_THAT(refusal_of([&] { two.record({.out = sandbox_.path("out")}); }),
              HasSubstr("name the same file"));

  PlatformHost first("first", one.host);
  PlatformHost second("second", two.host);
  second.run([&] { second.write(0, one_page); });
  EXPECT_THAT(refusal_of([&] { two.record({}); }), HasSubstr("has started"));
  EXPECT_THAT(refusal_of([&] { two.write_results(); }), HasSubstr("not being recorded"));
  EXPECT_FALSE(std::filesystem::exists(sandbox_.path("out/results.json")));
  one.write_results();
  EXPECT_EQ(results_in("out")["requests.issued"], 0);
  EXPECT_EQ(sandbox_.read("mine/results.json"), "my own");
}

TEST_F(RecordedDrive, AFaultMakesItsResultsPartialAndThoseOfOtherDrivesUncertain) {
  struct Faulty final : Ftl {
    explicit Faulty(FirmwareContext& /*context*/) {}
    void read(Task& /*task*/, std::span<Piece> /*pieces*/) override { throw Fault("planted"); }
    void write(Task& /*task*/, std::span<Piece> /*pieces*/) override {}
    void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
  };
  Registry<FtlFactory>::add({"faulty", "", FtlFactory::construct<Faulty>});
  Drive faulty("faulty", checked_settings("tiny ftl.scheme=faulty"));
  Drive other("other", checked_settings("tiny"));
  faulty.record({.out = sandbox_.path("faulty")});
  other.record({.out = sandbox_.path("other")});
  PlatformHost first("first", faulty.host);
  PlatformHost second("second", other.host);
  Transfer read(tlm::TLM_READ_COMMAND, 0, std::string(4096, '?'));  // Its thread never unwinds.
  first.start([&] { first.transport(read); });
  EXPECT_THROW(sc_core::sc_start(), sc_core::sc_report);
  faulty.write_results();
  other.write_results();

  EXPECT_EQ(results_in("faulty").json["partial"], true);
  EXPECT_EQ(results_in("faulty").json["check"]["fault"], "planted");
  EXPECT_EQ(results_in("faulty")["check.violations"], 1);
  EXPECT_EQ(results_in("other").json["partial"], true);
  EXPECT_TRUE(results_in("other").json["check"]["violations"].is_null());
}

}  // namespace
}  // namespace ssdtlm::test
