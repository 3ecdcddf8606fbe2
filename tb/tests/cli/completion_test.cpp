#include "tb/cli/completion/completion.hpp"

#include <unistd.h>

#include <cstdio>

#include <gmock/gmock.h>

#include "tb/cli/command.hpp"
#include "tb/extension/identity.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Completion, OffersCommandsWordByWord) {
  EXPECT_THAT(complete_line("ssdtlm conf"), ElementsAre("config", "conformance"));
  EXPECT_THAT(complete_line("ssdtlm --plugin x.so config s"), ElementsAre("schema", "show"));
  EXPECT_THAT(complete_line("ssdtlm help ru"), ElementsAre("run"));
  EXPECT_THAT(complete_line("ssdtlm --v"), ElementsAre("--version"));
  EXPECT_THAT(complete_line("ssdtlm nonsense "), IsEmpty());
  EXPECT_THAT(complete_line(""), IsEmpty());
}

TEST(Completion, OffersOptionsAndTheirValues) {
  EXPECT_THAT(complete_line("ssdtlm run --plu"), ElementsAre("--plugin"));
  EXPECT_THAT(complete_line("ssdtlm run --ftl df"), ElementsAre("dftl"));
  EXPECT_THAT(complete_line("ssdtlm run --ftl=df"), ElementsAre("--ftl=dftl"));
  EXPECT_THAT(complete_line("ssdtlm run -c tin"), ElementsAre("tiny"));
  EXPECT_THAT(complete_line("ssdtlm run --set gc.pol"), ElementsAre("gc.policy="));
  EXPECT_THAT(complete_line("ssdtlm run --set gc.policy=g"), ElementsAre("gc.policy=greedy"));
  EXPECT_THAT(complete_line("ssdtlm list a"), ElementsAre("arbiters"));
}

TEST(Completion, LeavesFilesToTheShell) {
  for (const char* line : {"ssdtlm run --trace ", "ssdtlm run -c ./", "ssdtlm trace stats ",
                           "ssdtlm run --set trace.file=", "ssdtlm --plugin "})
    EXPECT_THAT(complete_line(line), IsEmpty()) << line;
}

TEST(Completion, ReadsTheHelpOfACommandWithItsOwnParser) {
  const auto print_help = [](const std::vector<std::string>&) {
    std::puts("options:\n  -j N, --jobs N  Not --this.\n  --vary KEY=A,B\n  --mode a|b  Which.");
    return exit_done;
  };
  Registry<Command>::add({.name = "sample", .run_unparsed = print_help});
  EXPECT_THAT(complete_line("ssdtlm sample --"),
              ElementsAre("--help", "--jobs", "--mode", "--plugin", "--vary"));
  EXPECT_THAT(complete_line("ssdtlm sample --vary gc.pol"), ElementsAre("gc.policy="));
  EXPECT_THAT(complete_line("ssdtlm sample --mode "), ElementsAre("a", "b"));
}

TEST(Completion, BashGetsWhatFollowsTheEqualsSign) {
  const std::string executable = library_path().parent_path() / "ssdtlm";
  const Outcome outcome = Sandbox().in_child([&] {
    return execlp("bash", "bash", "-c",
                  R"(source <("$0" completion bash)
                     COMP_LINE="ssdtlm run --set gc.policy=gr" COMP_POINT=29 COMP_WORDBREAKS=" ="
                     _ssdtlm "$0" && echo "${COMPREPLY[*]}")",
                  executable.c_str(), nullptr);
  });
  EXPECT_EQ(outcome.out, "greedy\n") << outcome.err;
}

}  // namespace
}  // namespace ssdtlm::test
