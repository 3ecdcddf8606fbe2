#include "tb/app/cli/completion/completion.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include <gmock/gmock.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/plugins/identity.hpp"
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

/// What a shell prints for `script`, with the real executable on its PATH.
std::string said_by(const char* shell, const char* script) {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.in_child([&] {
    const std::string path = library_path().parent_path().string() + ':' + std::getenv("PATH");
    setenv("PATH", path.c_str(), 1);
    setenv("HOME", sandbox.path("").c_str(), 1);
    alarm(60);
    return execlp(shell, shell, "-c", script, nullptr);
  });
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(Completion, BashGetsWhatFollowsTheEqualsSign) {
  EXPECT_EQ(said_by("bash", R"(source <(ssdtlm completion bash)
      COMP_LINE="ssdtlm run --set gc.policy=gr" COMP_POINT=29 COMP_WORDBREAKS=" ="
      _ssdtlm ssdtlm && echo "${COMPREPLY[*]}")"),
            "greedy\n");
}

TEST(Completion, FishGetsTheWholeWord) {
  EXPECT_EQ(said_by("fish", R"(ssdtlm completion fish | source
      complete --do-complete "ssdtlm run --set gc.policy=gr")"),
            "gc.policy=greedy\n");
}

// Zsh completes only at a terminal. Ctrl-A goes to the start of the line, to have it printed.
TEST(Completion, ZshCompletesAKeyAndThenItsValue) {
  EXPECT_THAT(said_by("zsh", R"(zmodload zsh/zpty
      zpty shell zsh -f
      zpty -w shell 'bindkey -e; autoload compinit; compinit -u -D; source <(ssdtlm completion zsh)'
      zpty -w shell 'echo ready$((1))'
      zpty -r shell said '*ready1*'
      zpty -w shell $'ssdtlm run --set gc.pol\tgr\t\C-aprintf "<%s>" '
      zpty -r shell said '*<--set><*>*'
      zpty -d shell
      print -r -- $said)"),
              testing::HasSubstr("<gc.policy=greedy>"));
}

}  // namespace
}  // namespace ssdtlm::test
