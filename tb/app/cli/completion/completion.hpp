#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ssdtlm {

/// The words that the last of `line`, a command line up to the cursor, may become. There are none
/// where a file's name is wanted.
std::vector<std::string> complete_line(std::string_view line);

/// For each shell, by its name, the script that has it ask `ssdtlm completion --line`.
std::map<std::string, std::string> completion_scripts();

}  // namespace ssdtlm
