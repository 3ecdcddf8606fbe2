// `ssdtlm counters`

#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/format.h>

#include "tb/app/cli/settings_options.hpp"
#include "tb/drive/drive_model.hpp"

namespace ssdtlm {
namespace {

/// "dies.N.reads" for "dies.17.reads".
std::string without_numbers(const std::string& name) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(name, '.')) {
    const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
    parts.emplace_back(std::ranges::all_of(part, is_digit) ? "N" : part);
  }
  return join(parts, ".");
}

ExitStatus list_counters(const Arguments& arguments) {
  const DriveModel drive("drive", settings_from(arguments));
  std::map<std::string, std::string_view> descriptions;
  std::size_t width = 0;
  for (const Statistics::Figure& figure : drive.statistics().figures()) {
    const auto place = descriptions.emplace(without_numbers(figure.name), figure.description).first;
    width = std::max(width, place->first.size());
  }
  for (const auto& [name, description] : descriptions) {
    fmt::print("{:<{}}  {}\n", name, width, description);
  }
  return exit_done;
}

const Registration<Command> counters_command{
    {.name = "counters",
     .description = "List the figures that a drive with these settings puts in results.json.",
     .options = settings_options(),
     .examples = {"ssdtlm counters | grep ^gc", "ssdtlm counters --set host.interface=sata"},
     .run = list_counters}};

}  // namespace
}  // namespace ssdtlm
