#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hw/base/util/registry.hpp"

namespace ssdtlm {

enum ExitStatus : int { exit_done = 0, exit_failed = 1, exit_bad_input = 2, exit_fault = 3 };

/// For a shell's completion: words that may stand where `typed` has been begun.
using Suggest = std::function<std::vector<std::string>(std::string_view typed)>;

/// One option of a command.
struct Option {
  std::string name;   ///< Without dashes.
  std::string value;  ///< What help calls its value; empty for a switch.
  std::string help;
  char letter = 0;
  bool repeatable = false;
  Suggest suggest;
};

/// Those that every command has.
const std::vector<Option>& common_options();

/// What the user gave a command, by the name of the option or operand.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }

  [[nodiscard]] std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>{};
  }

  [[nodiscard]] std::optional<std::string> one(const std::string& name) const {
    if (!has(name)) return std::nullopt;
    return values_.at(name).back();
  }

  [[nodiscard]] const std::string& operand(const std::string& name) const {
    return values_.at(name).back();
  }

 private:
  Values values_;
};

/// A command of `ssdtlm`. Each is a file with a `Registration<Command>`.
struct Command {
  std::string name;  ///< One word or two: "run", "trace stats".
  std::string description;
  std::vector<std::string> operands;  ///< "FILE", or at the end an optional "[FILE]".
  std::vector<Option> options;
  std::vector<std::string> examples;
  std::function<ExitStatus(const Arguments&)> run;
  /// In place of the four above, for a command that parses its own words and gives its own help.
  std::function<ExitStatus(const std::vector<std::string>&)> run_unparsed;
  Suggest suggest;  ///< For its operands.
};

/// Runs the command that `words` name, and turns any error into a message and an exit status.
ExitStatus run_command_line(const std::vector<std::string>& words);

}  // namespace ssdtlm
