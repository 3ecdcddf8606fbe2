#include <filesystem>

#include <gmock/gmock.h>

#include "tb/tests/support/every_scheme.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const std::string two_dies =
    "tiny ideal nand.t_read=50us nand.t_program=200us bus.rate=200MT/s geometry.dies_per_chip=2 ";

std::string told(const Sandbox& sandbox, std::vector<std::string> words) {
  words.insert(words.begin(), {"explain", "out"});
  const Outcome outcome = sandbox.ssdtlm(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

class UnderGc : public testing::TestWithParam<std::string> {};

// `simulate` checks the stages of each row, and `explain` that its steps are those stages.
TEST_P(UnderGc, StagesAddUpAndTheSlowestIsExplained) {
  const Sandbox sandbox;
  const Result result = simulate(
      sandbox,
      "tiny geometry.dies_per_chip=2 geometry.pages_per_block=16 geometry.blocks_per_plane=128 "
      "precondition.mode=steady workload.pattern=randrw workload.request_size=6KiB "
      "workload.queue_depth=8 workload.requests=1500 --requests-csv ftl.scheme=" +
          GetParam());
  ASSERT_GT(result["flash.erases.total"], 10);
  ASSERT_EQ(result.rows.size(), 1500);
  const Row& slowest = *std::ranges::max_element(
      result.rows, {}, [](const Row& row) { return row.at("latency_ns"); });
  const std::string story = told(sandbox, {"--slowest"});
  const std::string id = fmt::format("{}", slowest.at("id"));
  EXPECT_THAT(story, testing::StartsWith("Request " + id + ","));
  EXPECT_EQ(told(sandbox, {"--request", id}), story);
}

FOR_EVERY_SCHEME(UnderGc);

TEST(Explain, NamesWhatHeldTheDieAndTheBus) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies,
           {{0, 'r', 0}, {0, 'r', 4096}, {1000, 'w', 8192}, {1000, 'w', 12288}, {1100, 'r', 0}});
  EXPECT_THAT(told(sandbox, {"--request", "1"}),
              ContainsRegex("20.5 us +bus_wait +waited for the bus of channel 0\n"
                            " +20.5 us reading page 0 of block 0 on die 0.0.0 for request 0\n"));
  EXPECT_THAT(told(sandbox, {"--request", "4"}),
              ContainsRegex("it waited 1[24][01] us for die 0.0.0, programming .* for request"));
  EXPECT_THAT(told(sandbox, {"--slowest"}), HasSubstr("Request 3, a write of 4 KiB"));
  EXPECT_THAT(told(sandbox, {"--slowest", "--stage", "die_wait"}), HasSubstr("Request 4, a read"));
}

// The FTL sees one plane, whose blocks have the pages of both dies.
TEST(Explain, NamesThePlaceOnTheFlashOfAPageOfASuperblock) {
  const Sandbox sandbox;
  simulate(sandbox,
           two_dies +
               "geometry.channels=2 geometry.dies_per_chip=1 ftl.superblock_dies=2 "
               "precondition.mode=none",
           {{0, 'w', 0}, {1000, 'w', 4096}, {2000, 'r', 4096}, {2001, 'r', 4096}});
  EXPECT_THAT(told(sandbox, {"--request", "2"}),
              ContainsRegex("reading page 0 of block [0-9]+ on die 1.0.0"));
  EXPECT_THAT(told(sandbox, {"--request", "3"}),
              ContainsRegex("die_wait +waited for die 1.0.0\n[^\n]* for request 2\n"));
}

TEST(Explain, NamesWhoHeldALock) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, {{0, 'r', 8192}, {0, 'w', 0}, {10, 'r', 0}});
  EXPECT_THAT(told(sandbox, {"--request", "2"}),
              HasSubstr("behind request 1, which spent 200 us programming page"));
}

TEST(Explain, FollowsTheChainFromTheQueueThroughALockAndTheBuffer) {
  const Sandbox sandbox;
  // The first write fills the buffer. The next two take both slots, so the last read has none.
  simulate(sandbox, two_dies + "buffer.size=4KiB controller.command_slots=2",
           {{0, 'w', 0}, {1, 'w', 4096}, {2, 'r', 4096}, {3, 'r', 8192}});
  const std::string flusher =
      " +behind the thread for writing out the buffer 1, which spent 200 us programming page";
  EXPECT_THAT(told(sandbox, {"--request", "2"}),
              ContainsRegex("lock_wait [^\n]*\n +behind request 1, which waited 218 us for the "
                            "write buffer\n" +
                            flusher));
  const std::string queued = told(sandbox, {"--request", "3"});
  EXPECT_THAT(queued, ContainsRegex("host_queue [^\n]*\n +behind request 1, [^\n]*\n" + flusher));
  EXPECT_THAT(queued, ContainsRegex("Its root causes:\n +[0-9]+% +[0-9]+ us +dies "));
}

TEST(Explain, TheChainOfALineThatNeverEmptiesEndsInARecentRequest) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies + "ftl.scheme=dftl ftl.map_cache=64B workload.requests=300");
  // Of the 32 requests under way.
  EXPECT_THAT(told(sandbox, {"--request", "299"}),
              ContainsRegex("at the end of the chain request 2[3-9][0-9] "));
}

TEST(Explain, APercentileIsTheRequestOfThatRankAmongItsKind) {
  const Sandbox sandbox;
  const Result result =
      simulate(sandbox, two_dies +
                            "workload.pattern=randrw workload.requests=1000 warmup.requests=10 "
                            "workload.arrivals=poisson workload.iops=6000 --requests-csv");
  const std::string csv = sandbox.read("out/requests.csv");
  for (const auto& [op, per_mille] :
       {std::pair<std::string, std::size_t>{"read", 990}, {"write", 500}, {"", 999}}) {
    std::vector<std::pair<double, double>> ranked;
    for (const Row& row : result.rows) {
      if (csv.find(fmt::format("\n{},{}", row.at("id"), op)) != std::string::npos)
        ranked.emplace_back(row.at("latency_ns"), row.at("id"));
    }
    std::ranges::sort(ranked);
    const double id = ranked[(ranked.size() * per_mille + 999) / 1000 - 1].second;
    std::vector<std::string> words{"--percentile",
                                   fmt::format("{}.{}", per_mille / 10, per_mille % 10)};
    if (!op.empty()) words.insert(words.end(), {"--op", op});
    EXPECT_THAT(told(sandbox, words), testing::StartsWith(fmt::format("Request {}, a {}", id, op)));
  }
  EXPECT_THAT(told(sandbox, {"--slowest", "--op", "read"}), HasSubstr(", a read of"));
}

TEST(Explain, NamesSuspensionsAndRetries) {
  const Sandbox sandbox;
  simulate(sandbox, "tiny flash.suspend=both flash.scheduler=read-first nand.t_suspend=50us",
           {{0, 'w', 0}, {100, 'r', 8192}});
  EXPECT_THAT(told(sandbox, {"--request", "1"}),
              ContainsRegex("50.. us suspending the programming"));
  simulate(sandbox, "tiny nand.bit_error_rate=0.01", {{0, 'r', 0}});
  const std::string story = told(sandbox, {"--slowest"});
  EXPECT_THAT(story, ContainsRegex("on die 0.0.0\n.*on die 0.0.0, again, since ECC had failed\n"));
}

TEST(Explain, ItsCommandRecordsTheRequestFromAnyFolderName) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, {{0, 'r', 0}, {5000, 'w', 0}});
  std::filesystem::rename(sandbox.path("out"), sandbox.path("it's $(here)"));
  const std::string story = sandbox.ssdtlm({"explain", "it's $(here)", "--slowest"}).out;
  EXPECT_THAT(story, HasSubstr(R"(ssdtlm run -c './it'\''s $(here)' --vcd request-1.vcd )"
                               "--window 4.977ms..5.243ms\n"));
  EXPECT_EQ(sandbox.ssdtlm({"run", "-c", "./it's $(here)", "--vcd", "a.vcd"}).status, 0);
}

TEST(Explain, SaysWhatHasChangedSinceTheRun) {
  const Sandbox sandbox;
  Result run = simulate(sandbox, two_dies, {{0, 'r', 0}, {5000, 'r', 0}});
  const auto warnings = [&] { return sandbox.ssdtlm({"explain", "out", "--slowest"}).err; };
  EXPECT_EQ(warnings(), "");

  run.json["simulator"]["hash"] = "0";
  sandbox.write("out/results.json", run.json.dump());
  EXPECT_THAT(warnings(), HasSubstr("the simulator or its plugins have changed"));
  EXPECT_THAT(warnings(), HasSubstr("has the saved run's latencies"));

  sandbox.write("trace.spc", "0,0,4096,r,0.0\n0,0,4096,w,0.5\n");
  EXPECT_THAT(warnings(), HasSubstr("the trace has changed"));
  EXPECT_THAT(warnings(), HasSubstr("this explains the new run"));
}

TEST(Explain, ARecordingCannotReplaceTheSavedRunsTrace) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, {{0, 'r', 0}});
  const std::string trace = sandbox.read("trace.spc");
  EXPECT_THAT(sandbox.ssdtlm({"run", "-c", "./out", "--vcd", "./trace.spc"}).err,
              HasSubstr("would replace the trace"));
  EXPECT_EQ(sandbox.read("trace.spc"), trace);
}

TEST(Explain, FindsATraceThatHasMoved) {
  const Sandbox sandbox;
  simulate(sandbox, two_dies, {{0, 'r', 0}, {5000, 'w', 0}});
  std::filesystem::rename(sandbox.path("trace.spc"), sandbox.path("moved.spc"));
  EXPECT_THAT(sandbox.ssdtlm({"explain", "out", "--slowest"}).err, HasSubstr("trace.spc"));
  EXPECT_THAT(told(sandbox, {"--slowest", "--trace", "moved.spc"}), HasSubstr("--trace moved.spc"));
}

TEST(Explain, RefusesWhatItCannotAnswer) {
  const Sandbox sandbox;
  Result run = simulate(sandbox, two_dies, {{0, 'r', 0}, {5000, 'r', 0}});
  const auto refusal = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"explain", "out"});
    const Outcome outcome = sandbox.ssdtlm(words);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    return outcome.err;
  };
  EXPECT_THAT(refusal({}), HasSubstr("one of --request ID, --slowest and --percentile"));
  EXPECT_THAT(refusal({"--slowest", "--percentile", "99"}), HasSubstr("one of"));
  for (const char* percent : {"101", "p99", "nan", ""})
    EXPECT_THAT(refusal({"--percentile", percent}), HasSubstr("from 0 to 100"));
  EXPECT_THAT(refusal({"--percentile", "99", "--op", "raed"}), HasSubstr("'read'"));
  EXPECT_THAT(refusal({"--percentile", "99", "--op", "write"}), HasSubstr("no write has"));
  EXPECT_THAT(refusal({"--percentile", "99", "--trace", "-"}), HasSubstr("cannot be a pipe"));
  EXPECT_THAT(refusal({"--request", "1", "--op", "read"}), HasSubstr("--op goes with"));
  EXPECT_THAT(refusal({"--request", "1x"}), HasSubstr("takes an id"));
  EXPECT_THAT(refusal({"--request", "2"}), HasSubstr("the run issued 2"));
  EXPECT_THAT(refusal({"--slowest", "--stage", "bus_wiat"}), HasSubstr("bus_wait"));
  EXPECT_THAT(refusal({"--slowest", "--stage", "ecc"}), HasSubstr("no request has spent time"));

  run.json["format_version"] = 99;
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{run.json.dump(), "format_version is 99"},
                                          {run.json.dump().substr(0, 500), "cut off"},
                                          {"[]", "does not hold the results"},
                                          {std::string(100'000, '['), "nested too deep"}}) {
    sandbox.write("out/results.json", text);
    EXPECT_THAT(refusal({"--slowest"}),
                testing::AllOf(HasSubstr("results.json"), HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace ssdtlm::test
