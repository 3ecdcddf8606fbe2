#include "tb/app/config/settings_reference.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hw/base/settings/setting_list.hpp"
#include "tb/app/config/presets.hpp"
#include "tb/app/config/settings_file.hpp"
#include "tb/app/config/settings_reader.hpp"

namespace ssdtlm {
namespace {

constexpr std::string_view introduction = R"(# Settings

<!-- The output of `ssdtlm config reference`; scripts/dev/update-docs writes it here. -->

Settings come from five places, and each overrides those before it:

1. the defaults below;
2. the drive of `run --snapshot`;
3. each `-c`, in order: the name of a preset, or else the path of a file;
4. the shorthands `--ftl`, `--trace`, `--fio`, `--format` and `--time-unit`;
5. each `--set KEY=VALUE`, in order.

`ssdtlm config show` takes the same options and prints the outcome as a settings file.
`ssdtlm config schema` prints a JSON Schema, to which a file may point an editor with `"$schema"`.

## The default drive, and `plain`

The defaults are those of a drive of today: 4 KiB mapping units, a write buffer, reads before
writes, suspend and multi-plane operations. `-c plain` takes the defaults of the bare drive
instead, which the tables below show in brackets. It overrides nothing that is given, wherever
it stands. `tiny`, `mqsim`, `dftl-paper` and `ideal` include it.

`ftl.mapping_unit=scheme` and `buffer.size=auto` yield to what is given. If the scheme cannot work
with them, for instance within a small `ftl.ram`, the drive takes whole pages as units, and if that
is not enough, goes without the buffer too. The summary's first lines show the outcome, and the results have
it in `drive.mapping_unit_bytes` and `buffer.size_bytes`. A size that you give never yields.
`ftl.recovery=auto` yields before both: it is off where the scheme cannot [recover](power-loss.md).

## Files

A settings file is a JSON object in UTF-8 or UTF-16, of at most {size} and {depth} levels. It may
have comments, and its keys are nested or dotted. An unknown or repeated key is an error. It may
state its `"format_version"`, which is 1; `config show` and `config import` do.

```jsonc
{{
  "geometry": {{ "channels": 4, "page_size": "16KiB" }},
  "nand.t_read": ["50us", "75us", "100us"]  // With --set: nand.t_read=50us,75us,100us
}}
```
)";

std::string_view type_name(SettingKind kind) {
  static const std::map<SettingKind, std::string_view> names{
      {SettingKind::flag, "flag"},
      {SettingKind::count, "count"},
      {SettingKind::number, "number"},
      {SettingKind::choice, "choice"},
      {SettingKind::text, "text"},
      {SettingKind::duration, "time"},
      {SettingKind::durations, "time or list"},
      {SettingKind::size, "size"},
      {SettingKind::byte_rate, "byte rate"},
      {SettingKind::transfer_rate, "transfer rate"},
      {SettingKind::frequency, "frequency"},
      {SettingKind::energy, "energy"},
      {SettingKind::power, "power"}};
  return names.at(kind);
}

std::string table_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += fmt::format(" {} |", fmt::join(split(cell, '|'), "\\|"));
  }
  return row + '\n';
}

std::string table_head(std::string_view title, const std::vector<std::string>& columns) {
  return fmt::format("\n## {}\n\n{}{}", title, table_row(columns),
                     table_row(std::vector<std::string>(columns.size(), "---")));
}

std::string units_section() {
  std::string section = table_head("Units", {"Type", "Units"});
  for (const SettingKind kind : {SettingKind::duration, SettingKind::size, SettingKind::byte_rate,
                                 SettingKind::transfer_rate, SettingKind::frequency,
                                 SettingKind::energy, SettingKind::power}) {
    if (const auto dimension = SettingSpec{.kind = kind}.dimension()) {
      section += table_row({std::string(type_name(kind)), unit_names(*dimension)});
    }
  }
  return section;
}

std::string presets_section() {
  std::string section = table_head("Presets", {"Name", "Description"});
  for (const auto& [name, preset] : Registry<Preset>::all()) {
    section += table_row({'`' + name + '`', preset.description});
  }
  return section;
}

std::string lists_section() {
  std::string section = table_head("Lists", {"Key", "Entries", "Description"});
  for (const auto& [name, list] : Registry<SettingList>::all()) {
    section += table_row(
        {'`' + name + '`', fmt::format("at most {}", list.most_entries), list.description});
  }
  return section +
         "\nAn entry is an object that overrides settings. A list in a later file replaces the "
         "whole of an\nearlier one. `--set flows.1.workload.pattern=read` changes one entry, and "
         "adds it if it is missing.\n";
}

std::string default_text(const SettingSpec& spec) {
  std::string text = spec.initial.empty() ? "" : '`' + spec.initial + '`';
  if (spec.plain.empty() || spec.key == "defaults") return text;
  return fmt::format("{} (plain: `{}`)", text, spec.plain);
}

std::string settings_sections() {
  std::map<std::string, std::string> rows_by_group;
  for (const auto& [key, spec] : declared_settings()) {
    const std::size_t dot = key.find('.');
    rows_by_group[dot == std::string::npos ? "" : key.substr(0, dot)] +=
        table_row({'`' + key + '`', std::string(type_name(spec.kind)), default_text(spec),
                   range_of(spec), spec.description});
  }
  std::string sections;
  for (const auto& [group, rows] : rows_by_group) {
    sections += table_head(group.empty() ? "General" : '`' + group + '`',
                           {"Key", "Type", "Default", "Range", "Description"});
    sections += rows;
  }
  return sections;
}

}  // namespace

std::string range_of(const SettingSpec& spec) {
  if (spec.kind == SettingKind::flag) return "true, false";
  if (spec.kind == SettingKind::choice) return join(spec.choices(), ", ");
  std::string range;
  if (!spec.min.empty()) {
    range = spec.max.empty() ? "at least " + spec.min : spec.min + " to " + spec.max;
  } else if (!spec.max.empty()) {
    range = "at most " + spec.max;
  }
  if (spec.word.empty()) return range;
  return fmt::format("{}, or {}", range.empty() ? "any" : range, join(spec.words(), " or "));
}

std::string settings_reference() {
  return fmt::format(introduction, fmt::arg("size", readable_size(max_settings_file_size)),
                     fmt::arg("depth", max_settings_nesting)) +
         units_section() + presets_section() + lists_section() + settings_sections();
}

}  // namespace ssdtlm
