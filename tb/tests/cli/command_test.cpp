#include "tb/app/cli/command.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

ExitStatus echo_arguments(const Arguments& given) {
  const std::string& word = given.operand("WORD");
  if (word == "input") throw InputError("bad input");
  if (word == "fault") throw Fault("wrong data");
  if (word == "other") throw std::runtime_error("anything else");
  fmt::print("{} {} {} {}", word, join(given.all("tag"), "+"), given.one("once").value_or("-"),
             given.has("loud"));
  return exit_done;
}

/// Runs the command line with one more command, which only the child process knows.
Outcome with_echo(const std::vector<std::string>& words) {
  return Sandbox().in_child([&] {
    Registry<Command>::add(
        {.name = "sample echo",
         .description = "Print the arguments.",
         .operands = {"WORD"},
         .options = {{.name = "tag", .value = "TAG", .letter = 't', .repeatable = true},
                     {.name = "once", .value = "N"},
                     {.name = "loud", .help = "A switch."}},
         .examples = {"ssdtlm sample echo hello"},
         .run = echo_arguments});
    return run_command_line(words);
  });
}

TEST(CommandLine, OptionsAndOperandsReachTheCommand) {
  EXPECT_EQ(with_echo({"sample", "echo", "-t", "a", "hi", "--tag=b", "--once", "1", "--loud"}).out,
            "hi a+b 1 true");
  EXPECT_EQ(with_echo({"sample", "echo", "hi"}).out, "hi  - false");
}

TEST(CommandLine, EachKindOfErrorHasItsStatus) {
  EXPECT_EQ(with_echo({"sample", "echo", "input"}).status, 2);
  EXPECT_EQ(with_echo({"sample", "echo", "other"}).status, 1);
  const Outcome fault = with_echo({"sample", "echo", "fault"});
  EXPECT_EQ(fault.status, 3);
  EXPECT_EQ(fault.err, "ssdtlm: error: wrong data\n");
  EXPECT_EQ(fault.out, "");
}

TEST(CommandLine, BadUsageIsExplained) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "Usage: ssdtlm COMMAND"},
      {{"sample", "ecko"}, "did you mean 'sample echo'"},
      {{"sample", "echo"}, "WORD is missing"},
      {{"sample", "echo", "a", "b"}, "unexpected 'b'"},
      {{"sample", "echo", "a", "--lou"}, "did you mean '--loud'"},
      {{"sample", "echo", "a", "--once"}, "'--once' is missing"},
      {{"sample", "echo", "a", "--once=1", "--once=2"}, "--once is given more than once"}};
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = with_echo(words);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST(CommandLine, HelpIsGivenAtEveryLevel) {
  EXPECT_THAT(with_echo({"--help"}).out, HasSubstr("config show"));
  EXPECT_THAT(with_echo({"sample", "-h"}).out,
              testing::AllOf(HasSubstr("sample echo"), testing::Not(HasSubstr("config show"))));
  const Outcome help = with_echo({"help", "sample", "echo"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("Usage: ssdtlm sample echo [OPTIONS] WORD"));
  EXPECT_THAT(help.out, HasSubstr("A switch."));
  EXPECT_THAT(help.out, HasSubstr("ssdtlm sample echo hello"));
}

TEST(CommandLine, EveryCommandHasAnExample) {
  for (const auto& [name, command] : Registry<Command>::all()) {
    if (command.run_unparsed) continue;  // It gives its own help.
    EXPECT_THAT(command.examples, testing::Contains(HasSubstr("ssdtlm " + name)));
  }
}

TEST(CommandLine, OutputThatIsLostIsAFailure) {
  const Outcome outcome = Sandbox().in_child([] {
    if (std::freopen("/dev/full", "w", stdout) == nullptr) return exit_done;
    return run_command_line({"--version"});
  });
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write to standard output"));
}

}  // namespace
}  // namespace ssdtlm::test
