#include "tb/app/cli/completion/completion.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "tb/app/cli/command.hpp"
#include "tb/app/run/child_process.hpp"

namespace ssdtlm {
namespace {

using Words = std::vector<std::string>;

Words words_in(std::string_view text) {
  Words words;
  std::istringstream stream{std::string(text)};
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// A command that parses its own words tells its options only in its help, as "  --out DIR  ...".
/// Those that `run` has too take the same values.
std::vector<Option> options_in_help(const Command& command) {
  const ChildReport help = run_in_child([&](int pipe) {
    dup2(pipe, STDOUT_FILENO);
    command.run_unparsed({"--help"});
  });
  const std::vector<Option>& of_run = Registry<Command>::find("run").options;
  std::vector<Option> options;
  for (const std::string_view line : split(help.text, '\n')) {
    if (!line.starts_with("  -")) continue;
    const Words head = words_in(line.substr(0, line.find("  ", 2)));
    const auto flag = std::ranges::find_if(head, [](auto& word) { return word.starts_with("--"); });
    if (flag == head.end()) continue;
    const std::string name = flag->substr(2, flag->find(',') - 2);
    const std::string value = flag + 1 != head.end() && !flag->ends_with(',') ? flag[1] : "";
    const auto same = std::ranges::find(of_run, value.starts_with("KEY=") ? "set" : name,  //
                                        &Option::name);
    Option option = same != of_run.end() ? *same : Option{.value = value};
    option.name = name;
    options.push_back(std::move(option));
  }
  return options;
}

/// The option that `word` names, if that takes a value.
const Option* option_with_value(const std::vector<Option>& options, std::string_view word) {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return word == "--" + option.name || word == std::string{'-', option.letter};
  });
  return found == options.end() || found->value.empty() ? nullptr : &*found;
}

Words suggested_values(const Option& option, std::string_view typed) {
  if (option.suggest) return option.suggest(typed);
  Words values;
  if (option.value.find('|') == std::string::npos) return values;
  for (const std::string_view value : split(option.value, '|')) values.emplace_back(value);
  return values;
}

Words suggested_arguments(const Command& command, const std::string& previous,
                          const std::string& typed) {
  std::vector<Option> options = command.run_unparsed ? options_in_help(command) : command.options;
  options.insert(options.end(), common_options().begin(), common_options().end());
  if (const Option* option = option_with_value(options, previous))
    return suggested_values(*option, typed);
  if (!typed.starts_with('-')) return command.suggest ? command.suggest(typed) : Words{};

  Words words;
  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) {
    for (const Option& option : options) words.push_back("--" + option.name);
  } else if (const Option* option = option_with_value(options, typed.substr(0, equals))) {
    for (const std::string& value : suggested_values(*option, typed.substr(equals + 1)))
      words.push_back(typed.substr(0, equals + 1) + value);
  }
  return words;
}

Words suggested_words(const Words& before, const std::string& typed) {
  std::string name;
  for (auto word = before.begin(); word != before.end(); ++word) {
    if (*word == "--plugin") {
      if (++word == before.end()) return {};
    } else if (*word != "help" && !word->starts_with("--plugin=")) {
      name += *word;
      if (Registry<Command>::all().contains(name))
        return suggested_arguments(Registry<Command>::find(name), before.back(), typed);
      name += ' ';
    }
  }
  if (name.empty() && typed.starts_with('-')) return {"--help", "--plugin", "--version"};
  Words words;
  for (const std::string& command : Registry<Command>::names()) {
    if (command.starts_with(name)) words.push_back(words_in(command.substr(name.size())).front());
  }
  return words;
}

}  // namespace

std::vector<std::string> complete_line(std::string_view line) {
  const std::size_t last_blank = line.find_last_of(" \t\n");
  if (last_blank == std::string_view::npos) return {};
  const std::string typed(line.substr(last_blank + 1));
  Words before = words_in(line.substr(0, last_blank));
  if (before.empty()) return {};
  before.erase(before.begin());

  Words words = suggested_words(before, typed);
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(typed); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

}  // namespace ssdtlm
