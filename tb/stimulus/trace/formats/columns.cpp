// Any other table, with its columns and its words for operations described in the settings.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/table_parser.hpp"

namespace ssdtlm {
namespace {

const TextSetting columns_setting{
    {.key = "trace.columns",
     .description =
         "Where a table in no known format has time, op, offset, size and optionally "
         "device, fua, handle and group, by heading or by number from 1: 'time=1,op=Type,...'."}};

const TextSetting operations_setting{
    {.key = "trace.operations",
     .description =
         "That table's words for read, write, trim and flush, and with 'skip' for rows "
         "to leave out: 'read=0,write=1'. With none, they are those of the native format."}};

/// Splits "a=1,b=2", and looks up each name in `meanings`.
template <class Meaning>
std::vector<std::pair<Meaning, std::string>> read_assignments(
    const Settings& settings, const TextSetting& setting,
    const std::map<std::string, Meaning>& meanings) {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : meanings) names.push_back(name);
  std::vector<std::pair<Meaning, std::string>> result;
  const std::string text = settings.get(setting);
  for (const std::string_view part : split(text, ',')) {
    if (trim(part).empty()) continue;
    const std::vector<std::string_view> sides = split(part, '=');
    if (sides.size() != 2 || trim(sides[1]).empty()) {
      throw InputError(fmt::format("{}: {} is not NAME=VALUE", setting.key(), quote(part)));
    }
    const auto found = meanings.find(std::string(trim(sides[0])));
    if (found == meanings.end()) {
      throw InputError(setting.key() + ": " + unknown_choice(trim(sides[0]), names));
    }
    result.emplace_back(found->second, trim(sides[1]));
  }
  return result;
}

std::vector<Column> described_columns(const Settings& settings) {
  const std::map<std::string, Role> roles{{"time", Role::time},          {"op", Role::op},
                                          {"offset", Role::offset},      {"size", Role::size},
                                          {"device", Role::device_name}, {"fua", Role::fua},
                                          {"handle", Role::handle},      {"group", Role::group}};
  std::vector<Column> columns;
  for (const auto& [role, place] : read_assignments(settings, columns_setting, roles)) {
    Column& column = columns.emplace_back(Column{role, {plain_name(place)}});
    if (!looks_numeric(place)) continue;
    const std::uint64_t number = parse_whole(place, "column number");
    if (number == 0) throw InputError("trace.columns: columns are numbered from 1");
    column.position = number - 1;
  }
  for (const auto& [name, role] : roles) {
    const auto count = std::ranges::count(columns, role, &Column::role);
    const bool optional = role == Role::fua || role == Role::handle || role == Role::group;
    if (count == 1 || role == Role::device_name || (count == 0 && optional)) continue;
    throw InputError(fmt::format("trace.columns must place '{}' once", name));
  }
  return columns;
}

decltype(TableLayout::operation) described_operations(const Settings& settings) {
  const auto words = read_assignments<std::optional<HostOp>>(settings, operations_setting,
                                                             {{"read", HostOp::read},
                                                              {"write", HostOp::write},
                                                              {"trim", HostOp::trim},
                                                              {"flush", HostOp::flush},
                                                              {"skip", std::nullopt}});
  if (words.empty()) return named_operation;
  return [words](std::string_view word) {
    for (const auto& [op, spelling] : words) {
      if (word == spelling) return op;
    }
    for (const auto& [op, spelling] : words) {
      if (folded_name(word) == folded_name(spelling)) return op;
    }
    throw InputError(fmt::format("the operation {} is not in trace.operations", quote(word)));
  };
}

const Registration<TraceFormat> columns_format{
    {.name = "columns",
     .description = "Any other table, as trace.columns and trace.operations describe it",
     .make_parser =
         [](const TraceSample& sample, const Settings& settings) {
           return table_of({.columns = described_columns(settings),
                            .operation = described_operations(settings),
                            .left_out = "row(s) that trace.operations skips",
                            .names_zone_commands = settings.get(operations_setting).empty(),
                            .needs_header = true,
                            .allows_extra_cells = true})(sample, settings);
         },
     .has_signature =
         [](const TraceSample&, const Settings& settings) {
           return !settings.get(columns_setting).empty();
         }}};

}  // namespace
}  // namespace ssdtlm
