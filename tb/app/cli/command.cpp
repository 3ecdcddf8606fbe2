#include "tb/app/cli/command.hpp"

#include <algorithm>
#include <cstdio>
#include <new>
#include <sstream>

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include "tb/app/plugins/identity.hpp"
#include "tb/app/plugins/plugins.hpp"
#include "tb/files/command_files.hpp"
#include "tb/files/stop_signals.hpp"

namespace ssdtlm {
namespace {

namespace po = boost::program_options;

using Commands = Registry<Command>;

void print_overview(std::FILE* stream, const std::string& group) {
  fmt::print(stream,
             "ssdtlm simulates an SSD: host interface, controller, firmware, channels and dies.\n\n"
             "Usage: ssdtlm COMMAND [OPTIONS]\n\nCommands:\n");
  for (const auto& [name, command] : Commands::all()) {
    if (name.starts_with(group)) fmt::print(stream, "  {:<18}{}\n", name, command.description);
  }
  fmt::print(stream, "\n'ssdtlm COMMAND --help' shows a command's options, with examples.\n");
}

std::vector<Option> all_options(const Command& command) {
  std::vector<Option> options = command.options;
  options.insert(options.end(), common_options().begin(), common_options().end());
  return options;
}

po::options_description describe_options(const Command& command) {
  constexpr unsigned width = 100;
  po::options_description options("Options", width);
  for (const Option& option : all_options(command)) {
    const std::string names = option.letter != 0 ? option.name + ',' + option.letter : option.name;
    if (option.value.empty()) {
      options.add_options()(names.c_str(), option.help.c_str());
    } else {
      options.add_options()(names.c_str(), po::value<std::string>()->value_name(option.value),
                            option.help.c_str());
    }
  }
  return options;
}

void print_help(const Command& command) {
  std::ostringstream options;
  options << describe_options(command);
  std::vector<std::string> usage{command.name, "[OPTIONS]"};
  usage.insert(usage.end(), command.operands.begin(), command.operands.end());
  fmt::print("{}\n\nUsage: ssdtlm {}\n\n{}\nExamples:\n", command.description, join(usage, " "),
             options.str());
  for (const std::string& example : command.examples) fmt::print("  {}\n", example);
}

std::vector<po::option> parse_words(const Command& command, const std::vector<std::string>& words) {
  // An abbreviation that works today would break when a later option shares its beginning.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::options_description options = describe_options(command);
  try {
    return po::command_line_parser(words).options(options).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const Option& option : all_options(command)) names.push_back("--" + option.name);
    const std::string given = error.get_option_name();
    throw InputError(fmt::format("'{}' has no option {}; did you mean '{}'?", command.name,
                                 quote(given), nearest(given, names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

/// Loads the plugins that `words` name, wherever they stand, and returns the other words.
std::vector<std::string> load_named_plugins(const std::vector<std::string>& words) {
  constexpr std::string_view joined = "--plugin=";
  std::vector<std::string> rest;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    if (word->starts_with(joined)) {
      load_plugin(word->substr(joined.size()));
    } else if (*word == "--plugin") {
      if (++word == words.end()) throw InputError("--plugin needs a FILE");
      load_plugin(*word);
    } else {
      rest.push_back(*word);
    }
  }
  rest.insert(rest.end(), word, words.end());
  return rest;
}

/// Such a command starts other processes, and hands the plugins on to them.
ExitStatus run_with_own_parser(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> all;
  for (const std::string& plugin : loaded_plugins()) all.push_back("--plugin=" + plugin);
  all.insert(all.end(), words.begin(), words.end());
  return command.run_unparsed(all);
}

ExitStatus run_command(const Command& command, const std::vector<std::string>& words) {
  if (command.run_unparsed) return run_with_own_parser(command, words);
  const std::string see_help = fmt::format("; see 'ssdtlm {} --help'", command.name);
  Arguments::Values values;
  std::size_t operands = 0;
  for (const po::option& given : parse_words(command, words)) {
    std::string name = given.string_key;
    const std::string value = given.value.empty() ? "" : given.value.front();
    if (name.empty()) {
      if (operands == command.operands.size())
        throw InputError("unexpected " + quote(value) + see_help);
      name = command.operands[operands++];
    }
    values[name].push_back(value);
  }
  if (values.contains("help")) {
    print_help(command);
    return exit_done;
  }
  if (operands < command.operands.size() && !command.operands[operands].starts_with('[')) {
    throw InputError(command.operands[operands] + " is missing" + see_help);
  }
  for (const Option& option : command.options) {
    if (!option.repeatable && values.contains(option.name) && values[option.name].size() > 1) {
      throw InputError(fmt::format("--{} is given more than once", option.name));
    }
  }
  return command.run(Arguments(std::move(values)));
}

bool asks_for_help(const std::string& word) {
  return word == "help" || word == "--help" || word == "-h";
}

ExitStatus dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    print_overview(stderr, "");
    return exit_bad_input;
  }
  if (words.front() == "--version") {
    fmt::print("ssdtlm {}\n", SSDTLM_VERSION);
    return exit_done;
  }
  if (asks_for_help(words.front())) std::rotate(words.begin(), words.begin() + 1, words.end());
  if (words.back() == "help") words.back() = "--help";

  std::string name;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (asks_for_help(*word)) {
      print_overview(stdout, name);
      return exit_done;
    }
    name += *word;
    if (Commands::all().contains(name))
      return run_command(Commands::find(name), {word + 1, words.end()});
    const auto longer = Commands::all().lower_bound(name + ' ');
    if (longer == Commands::all().end() || !longer->first.starts_with(name + ' ')) break;
    name += ' ';
  }
  throw InputError("the command " + unknown_choice(trim(name), Commands::names()));
}

ExitStatus report_failure(const char* message, ExitStatus status) {
  std::fputs(fmt::format("ssdtlm: error: {}\n", message).c_str(), stderr);  // It must not throw.
  return status;
}

}  // namespace

const std::vector<Option>& common_options() {
  static const std::vector<Option> options{
      {.name = "plugin",
       .value = "FILE",
       .help = "Load a library with your own schemes or policies. It may be repeated.",
       .repeatable = true},
      {.name = "help", .help = "Show this help.", .letter = 'h'}};
  return options;
}

ExitStatus run_command_line(const std::vector<std::string>& words) {
  constexpr const char* stdout_failed = "cannot write to standard output";
  explain_signals();
  forget_inputs();
  try {
    note_input("/proc/self/exe", "simulator");
    note_input(library_path(), "simulator");
    simulator_hash();  // Now, before a rebuild can replace the library during a long run.
    const ExitStatus status = dispatch(load_named_plugins(words));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      return report_failure(stdout_failed, exit_failed);
    return status;
  } catch (const InputError& error) {
    return report_failure(error.what(), exit_bad_input);
  } catch (const Fault& error) {
    return report_failure(error.what(), exit_fault);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory", exit_failed);
  } catch (const std::exception& error) {
    return report_failure(std::ferror(stdout) != 0 ? stdout_failed : error.what(), exit_failed);
  }
}

}  // namespace ssdtlm
