#include <fmt/format.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/cli/completion/completion.hpp"

namespace ssdtlm {
namespace {

std::vector<std::string> shell_names() {
  std::vector<std::string> names;
  for (const auto& [name, script] : completion_scripts()) names.push_back(name);
  return names;
}

ExitStatus print_completion(const Arguments& arguments) {
  const auto shell = arguments.one("[SHELL]");
  if (shell.has_value() == arguments.has("line"))
    throw InputError("completion takes a shell, one of " + join(shell_names(), ", ") +
                     ", or --line");
  if (!shell) {
    for (const std::string& word : complete_line(*arguments.one("line"))) fmt::print("{}\n", word);
    return exit_done;
  }
  const auto scripts = completion_scripts();
  if (!scripts.contains(*shell))
    throw InputError("the shell " + unknown_choice(*shell, shell_names()));
  fmt::print("{}", scripts.at(*shell));
  return exit_done;
}

const Registration<Command> completion_registration{
    {.name = "completion",
     .description = "Print the script with which bash, zsh or fish completes these commands.",
     .operands = {"[SHELL]"},
     .options = {{"line", "TEXT", "Print how this command line may go on, as the scripts ask."}},
     .examples = {"source <(ssdtlm completion bash)", "ssdtlm completion fish | source"},
     .run = print_completion,
     .suggest = [](std::string_view) { return shell_names(); }}};

}  // namespace
}  // namespace ssdtlm
