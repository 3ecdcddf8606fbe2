#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "tb/app/cli/command.hpp"
#include "tb/app/cli/settings_options.hpp"
#include "tb/app/cli/shell_word.hpp"
#include "tb/app/conformance/trials.hpp"
#include "tb/app/plugins/plugins.hpp"

namespace ssdtlm {
namespace {

using Checks = Registry<ConformanceCheck>;

std::string command_to_repeat(const Trials& trials) {
  std::vector<std::string> words{program_invocation_name, "run"};
  for (const std::string& plugin : loaded_plugins())
    words.insert(words.end(), {"--plugin", plugin});
  for (const std::string& option : trials.last_options()) words.push_back(option);
  for (std::string& word : words) word = shell_word(word);
  return join(words, " ");
}

bool passes(const ConformanceCheck& check, Trials& trials) {
  try {
    check.run(trials);
    fmt::print("passed  {:<13}{}\n", check.name, check.description);
    return true;
  } catch (const Nonconformance& failure) {
    fmt::print("FAILED  {:<13}{}\n  Why: {}\n  The run: {}\n", check.name, check.description,
               failure.what(), command_to_repeat(trials));
    return false;
  }
}

ExitStatus run_conformance(const Arguments& arguments) {
  std::vector<std::string> subject = arguments.all("set");
  if (const auto scheme = arguments.one("ftl"))
    subject.insert(subject.begin(), "ftl.scheme=" + *scheme);
  if (subject.empty())
    throw InputError(
        "say what to test: --ftl NAME, or a policy or a model, as --set gc.policy=NAME");
  Trials trials(subject);
  const auto names = arguments.has("check") ? arguments.all("check") : Checks::names();
  for (const std::string& name : names) {
    if (!Checks::all().contains(name))
      throw InputError("--check: " + unknown_choice(name, Checks::names()));
  }

  std::vector<std::string> failed;
  for (const std::string& name : names) {
    if (!passes(Checks::find(name), trials)) failed.push_back(name);
  }
  std::fflush(stdout);
  if (!failed.empty())
    throw Fault(fmt::format("{} fails {}", join(subject, " "), join(failed, ", ")));
  if (!trials.without_effect().empty()) {
    throw InputError(join(trials.without_effect(), ", ") +
                     ": it has had no effect in any of these runs, so it has not been tested");
  }
  fmt::print("{} passes {} of the {} checks.\n", join(subject, " "), names.size(),
             Checks::all().size());
  return exit_done;
}

std::vector<Option> conformance_options() {
  std::vector<Option> options = settings_options();
  std::erase_if(options, [](auto& option) { return option.name != "ftl" && option.name != "set"; });
  std::ranges::find(options, "set", &Option::name)->help =
      "A policy or a model to test, or a setting that it needs. The checks choose the drive and "
      "the load.";
  options.push_back({.name = "check",
                     .value = "NAME",
                     .help = "Run only this check. It may be repeated.",
                     .repeatable = true,
                     .suggest = [](std::string_view) { return Checks::names(); }});
  return options;
}

const Registration<Command> conformance_registration{
    {.name = "conformance",
     .description = "Test an FTL, a policy or a model of hardware on hard cases.",
     .options = conformance_options(),
     .examples = {"ssdtlm conformance --plugin build/libmine.so --ftl mine",
                  "ssdtlm conformance --set gc.policy=fifo --check stalls"},
     .run = run_conformance}};

}  // namespace
}  // namespace ssdtlm
