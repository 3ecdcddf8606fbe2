// A trace is neither read in a unit that cannot be right, nor written with requests missing.

#include <filesystem>

#include "tb/app/cli/command.hpp"
#include "tb/tests/trace/replay_support.hpp"

namespace ssdtlm::test {
namespace {

using Words = std::vector<std::string>;

Words followed_by(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// 200 rows of five columns, `gap` units of time apart.
std::string rows_apart(int gap) {
  std::string text;
  for (int row = 0; row < 200; ++row) text += fmt::format("{} 0 {} 8 1\n", row * gap, row * 8);
  return text;
}

TEST(GuessedTimeUnit, StopsEveryCommandIfTheRateIsImplausible) {
  const Sandbox sandbox;
  sandbox.write("t", rows_apart(1000));
  for (const Words& command :
       std::vector<Words>{{"run", "-c", "tiny", "--trace", "t"},
                          {"run", "-c", "tiny", "--trace", "t", "--set", "trace.requests=10"},
                          {"run", "-c", "tiny", "--set", "flows.0.trace.file=t"},
                          {"run", "-c", "tiny", "--trace", "t", "--set", "trace.queue_depth=1",
                           "--set", "trace.until=1s"},
                          {"snapshot", "save", "s", "-c", "tiny", "--trace", "t"},
                          {"trace", "place", "--trace", "t"},
                          {"trace", "stats", "t"},
                          {"trace", "convert", "t", "-"}}) {
    const Outcome refused = sandbox.ssdtlm(command);
    EXPECT_EQ(refused.status, exit_bad_input) << join(command, " ");
    EXPECT_TRUE(mentions(refused.err, "give --time-unit"));
    EXPECT_EQ(refused.out, "");
    const Outcome told = sandbox.ssdtlm(followed_by(command, {"--time-unit", "ns"}));
    EXPECT_EQ(told.status, 0) << told.err;
    EXPECT_FALSE(mentions(told.err, "--time-unit"));
  }
}

TEST(GuessedTimeUnit, IsNotAskedForIfPlausibleStatedOrUnused) {
  EXPECT_EQ(replay_text(rows_apart(10'000)).requests.size(), 200U);
  EXPECT_EQ(replay_text("time_ns device sector count flags\n" + rows_apart(1000),
                        {{"format", "five-column"}})
                .requests.size(),
            200U);
  EXPECT_EQ(replay_text(rows_apart(1000), {{"queue_depth", "4"}}).requests.size(), 200U);
}

TEST(WrittenTrace, LosesOnlyWhatTheUserAllows) {
  const Sandbox sandbox;
  sandbox.write("t", "time_us,op,offset,size,fua\n0,write,0,512,1\n1,trim,0,512,0\n2,flush,,,0\n");
  const Words convert{"trace", "convert", "t", "out", "--to", "spc"};
  const Words generate{"trace",
                       "generate",
                       "out",
                       "--to",
                       "spc",
                       "--set=workload.pattern=write",
                       "--set=workload.requests=200",
                       "--set=workload.trim_fraction=0.2",
                       "--set=workload.flush_fraction=0.2",
                       "--set=workload.fua_fraction=0.2"};
  for (const Words& command : {convert, generate}) {
    for (const auto& [allowed, missing] : {std::pair{"flushes,fua", "--drop trims"},
                                           {"trims,fua", "--drop flushes"},
                                           {"trims,flushes", "--drop fua"},
                                           {"trims,reads", "none of"}}) {
      const Outcome refused = sandbox.ssdtlm(followed_by(command, {"--drop", allowed}));
      EXPECT_EQ(refused.status, exit_bad_input);
      EXPECT_TRUE(mentions(refused.err, missing));
    }
    EXPECT_EQ(sandbox.ssdtlm(command).status, exit_bad_input);
    EXPECT_FALSE(std::filesystem::exists(sandbox.path("out")));
    EXPECT_EQ(sandbox.ssdtlm(followed_by(command, {"--drop", "trims,flushes,fua"})).status, 0);
    std::filesystem::remove(sandbox.path("out"));
  }
  const Outcome piped = sandbox.ssdtlm({"trace", "convert", "t", "-", "--to", "spc", "--drop=fua"});
  EXPECT_TRUE(mentions(piped.err, "the trim of line 3"));
  EXPECT_EQ(piped.out, "");
}

}  // namespace
}  // namespace ssdtlm::test
