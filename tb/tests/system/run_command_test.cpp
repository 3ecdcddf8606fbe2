#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>

#include "firmware/core/ftl.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/app/config/presets.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

TEST(RunCommand, TheTimeUnitOfATraceChangesNoResult) {
  const Sandbox sandbox;
  std::vector<std::vector<Row>> rows;
  for (const auto& [unit, per_us] :
       {std::pair{"s", 1e-6}, {"ms", 1e-3}, {"us", 1.0}, {"ns", 1e3}}) {
    std::string text;
    for (int i = 0; i < 200; ++i)
      text += fmt::format("{:.6f} 0 {} 8 {}\n", i * 37 * per_us, i * 24, i % 2);
    sandbox.write("t.txt", text);
    rows.push_back(
        simulate(sandbox, fmt::format("tiny --trace=t.txt --time-unit={} --requests-csv", unit))
            .rows);
    EXPECT_EQ(rows.back().at(199).at("arrival_ns"), 199 * 37'000);
    EXPECT_TRUE(rows.back() == rows.front()) << unit;
  }
}

TEST(RunCommand, ABadTraceEndsWithStatus2AndNoResults) {
  const Sandbox sandbox;
  sandbox.write("empty.spc", "");
  sandbox.write("prose.txt", "Dear reader,\nthis is no trace.\n");
  sandbox.write("bad.spc", "0,0,4096,r,0.0\n0,8,4096,w,0.1\n0,x,4096,r,0.2\n0,8,4096,w,0.3\n");
  for (const std::string file : {"missing.spc", "empty.spc", "prose.txt", "bad.spc"}) {
    const Result result = attempt(sandbox, "--trace=" + file);
    EXPECT_EQ(result.status, 2) << file;
    EXPECT_TRUE(result.says(file)) << result.err;
    EXPECT_TRUE(result.json.is_null());
  }
  EXPECT_EQ(attempt(sandbox, "--format=msr", {{0, 'r', 0}}).status, 2);
}

TEST(RunCommand, DevicesAreSeparateAndWhatLiesPastTheEndIsMoved) {
  const Result result = simulate("precondition.mode=none", {{0, 'w', 0, 4096, 0},
                                                            {2000, 'r', 0, 4096, 1},
                                                            {3000, 'w', 0, 4096, 1},
                                                            {5000, 'r', 0, 4096, 0},
                                                            {6000, 'w', 1ULL << 42U}});
  EXPECT_EQ(result["requests.unmapped_reads"], 1);
  EXPECT_NE(result.rows[0].at("offset"), result.rows[2].at("offset"));
  EXPECT_LT(result.rows[4].at("offset"), result["drive.capacity_bytes"]);
  EXPECT_GE(result["trace.requests_moved"], 1);
}

TEST(RunCommand, ShownSettingsGiveTheSameResultsForEveryPreset) {
  const Sandbox sandbox;
  const std::string load = " workload.pattern=randrw workload.requests=500";
  sandbox.write("modern.json", R"({"defaults": "modern"})");
  for (const std::string& preset : Registry<Preset>::names()) {
    sandbox.write("shown.json", sandbox.ssdtlm({"config", "show", "-c", preset}).out);
    const Result direct = simulate(sandbox, "modern.json " + preset + load);
    EXPECT_EQ(simulate(sandbox, "shown.json" + load).comparable(), direct.comparable()) << preset;
    sandbox.write("kept.json", direct.json["config"].dump());
    EXPECT_EQ(simulate(sandbox, "kept.json").comparable(), direct.comparable()) << preset;
    // A part's endurance matters only once blocks are erased.
    EXPECT_EQ(direct.says("no effect"), direct.says("no effect here: nand.endurance."))
        << direct.err;
  }
}

TEST(RunCommand, TheDefaultPresetIsTheDeclaredDefaults) {
  const Sandbox sandbox;
  EXPECT_EQ(sandbox.ssdtlm({"config", "show", "-c", "default"}).out,
            sandbox.ssdtlm({"config", "show"}).out);
}

TEST(RunCommand, ASettingThatNothingReadsIsNamed) {
  EXPECT_TRUE(
      simulate("workload.requests=7", {{0, 'r', 0}}).says("no effect here: workload.requests"));
  EXPECT_TRUE(simulate("ideal controller.cores=1 workload.requests=7")
                  .says("no effect here: controller.cores"));
}

TEST(RunCommand, TheSeedChangesARandomLoad) {
  const std::string load = "tiny workload.pattern=randrw workload.requests=1000";
  EXPECT_NE(simulate(load)["latency_us.all.mean"],
            simulate(load + " seed=2")["latency_us.all.mean"]);
}

TEST(RunCommand, AnInterruptKeepsPartialResults) {
  const Sandbox sandbox;
  const auto run_for_ever = [] {
    return run_command_line({"run", "-c", "tiny", "--set", "workload.requests=1e11", "--set",
                             "precondition.mode=full", "--out", "out", "--requests-csv"});
  };
  const Outcome outcome = sandbox.in_child(run_for_ever, [&](int child) {
    sandbox.await_output(child, "out");
    kill(child, SIGINT);
  });
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(outcome.out.starts_with("PARTIAL"));
  const auto results = nlohmann::json::parse(sandbox.read("out/results.json"));
  EXPECT_EQ(results["partial"], true);
  EXPECT_GT(results["requests"]["completed"], 0);
  EXPECT_EQ(std::ranges::count(sandbox.read("out/requests.csv"), '\n') - 1,
            results["requests"]["completed"]);
}

TEST(RunCommand, AnInterruptBeforeTheFirstRequestKeepsTheEarlierResults) {
  const Sandbox sandbox;
  std::filesystem::create_directory(sandbox.path("out"));
  const std::string earlier = R"({"format_version": 1, "partial": false})";
  sandbox.write("out/results.json", earlier);
  Registry<FtlFactory>::add(
      {"interrupting", "", [](FirmwareContext& context) {
         context.hal.start({TrafficClass::gc, "interrupt", 0}, [](Task&) { std::raise(SIGINT); });
         return Registry<FtlFactory>::find("page").make(context);
       }});
  const Outcome outcome =
      sandbox.ssdtlm({"run", "-c", "tiny", "--ftl", "interrupting", "--out", "out"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "ssdtlm: interrupted while preconditioning, and nothing is written\n");
  EXPECT_EQ(sandbox.read("out/results.json"), earlier);
}

TEST(RunCommand, BadOutputOptionsAreRefusedBeforeTheRun) {
  const Sandbox sandbox;
  sandbox.write("file", "");
  EXPECT_EQ(sandbox.ssdtlm({"run", "--out", "file/out"}).status, 2);
  EXPECT_EQ(sandbox.ssdtlm({"run", "--requests-csv"}).status, 2);
  EXPECT_EQ(sandbox.ssdtlm({"run", "--vcd", "w.vcd", "--window", "2ms..1ms"}).status, 2);
  EXPECT_EQ(sandbox.ssdtlm({"run", "--vcd", "w.vcd", "--window", "1..2"}).status, 2);
}

TEST(ListCommand, GivesOneEntryALineWithItsNameFirst) {
  const Sandbox sandbox;
  for (const auto& [family, name] :
       {std::pair{"ftl", "page"}, {"gc", "greedy"}, {"formats", "spc"}, {"configs", "ideal"}}) {
    EXPECT_NE(("\n" + sandbox.ssdtlm({"list", family}).out).find(fmt::format("\n{} ", name)),
              std::string::npos)
        << family;
  }
  EXPECT_EQ(sandbox.ssdtlm({"list", "ftls"}).status, 2);
}

struct PublishedTrace {
  std::string file;
  double requests;
  double write_percent;
  std::string options;
};

TEST(RealTraces, ReplayOnTheDefaultDrive) {
  const char* folder = std::getenv("SSDTLM_TRACE_DIR");
  if (folder == nullptr) GTEST_SKIP() << "SSDTLM_TRACE_DIR is not set";
  for (const PublishedTrace& trace :
       std::vector<PublishedTrace>{{"financial1-head.spc", 949, 80.72},
                                   {"financial1-10k.ascii", 10'000, 59.23},
                                   {"websearch-25k.ascii", 24'783, 0.02},
                                   {"tpcc-7k.ascii", 6'999, 37.41},
                                   {"dtrs-127k-us.ascii", 127'043, 10.96, "--time-unit=us"},
                                   {"disksim-100k.ascii", 100'000, 20.37},
                                   {"msr-rsrch_1.csv", 13'780, 99.70},
                                   {"msr-hm_0-head.csv", 1'000, 49.20}}) {
    const Result result =
        simulate(fmt::format("--trace={}/{} {}", folder, trace.file, trace.options));
    EXPECT_EQ(result["requests.completed"], trace.requests) << trace.file;
    EXPECT_NEAR(100 * result["requests.writes"] / trace.requests, trace.write_percent, 0.005)
        << trace.file;
    EXPECT_EQ(result["check.sectors_checked"] * 512, result["requests.bytes_read"]) << trace.file;
    EXPECT_EQ(result["requests.unmapped_reads"], 0) << trace.file;
  }
}

}  // namespace
}  // namespace ssdtlm::test
