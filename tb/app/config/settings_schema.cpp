#include "tb/app/config/settings_schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "hw/base/settings/setting_list.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/settings_json.hpp"
#include "tb/app/config/settings_reader.hpp"
#include "tb/app/config/settings_reference.hpp"

namespace ssdtlm {
namespace {

using Schema = nlohmann::ordered_json;

Schema any_of(const Schema& one, const Schema& other) {
  return {{"anyOf", Schema::array({one, other})}};
}

Schema quantity_schema(Dimension dimension) {
  const std::string names = unit_names(dimension);
  std::vector<std::string> units;
  for (const std::string_view unit : split(names, ',')) units.emplace_back(trim(unit));
  return {{"type", "string"},
          {"pattern", fmt::format(R"(^(0|([0-9]+\.?[0-9]*|\.[0-9]+) *({}))$)", join(units, "|"))}};
}

Schema numeric_schema(const SettingSpec& spec) {
  const bool whole = spec.kind == SettingKind::count;
  const auto bound = [&](const std::string& text) {
    const SettingValue value = spec.parse(text);
    return whole ? Schema(std::get<std::uint64_t>(value)) : Schema(std::get<double>(value));
  };
  Schema schema{{"type", whole ? "integer" : "number"}};
  if (whole) schema["minimum"] = 0;
  if (!spec.min.empty()) schema["minimum"] = bound(spec.min);
  if (!spec.max.empty()) schema["maximum"] = bound(spec.max);
  return schema;
}

Schema value_schema(const SettingSpec& spec) {
  if (spec.kind == SettingKind::flag) return {{"type", "boolean"}};
  if (spec.kind == SettingKind::text) return {{"type", "string"}};
  if (spec.kind == SettingKind::choice) return {{"type", "string"}, {"enum", spec.choices()}};
  const auto dimension = spec.dimension();
  Schema one = dimension ? quantity_schema(*dimension) : numeric_schema(spec);
  for (const std::string& word : spec.words()) one = any_of(one, {{"const", word}});
  if (spec.kind != SettingKind::durations) return one;
  return any_of(one, {{"type", "array"}, {"items", one}, {"minItems", 1}});
}

Schema setting_schema(const SettingSpec& spec) {
  Schema schema{{"description", spec.description},
                {"default", to_json(spec, spec.parse(spec.initial))}};
  // A schema cannot compare quantities with units, so their range is only told.
  if (const std::string range = range_of(spec); spec.dimension() && !range.empty()) {
    schema["description"] = fmt::format("{} Range: {}.", spec.description, range);
  }
  schema.update(value_schema(spec));
  return schema;
}

Schema group_schema() {
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", Schema::object()}};
}

Schema reference_to(const std::string& key) {
  return {{"$ref", fmt::format("#/properties/{}", fmt::join(split(key, '.'), "/properties/"))}};
}

/// Puts `schema` in the innermost group of the key `rest`, and `reference` under its dotted name in
/// each group around that.
void add_setting(Schema& root, std::string rest, const Schema& schema, const Schema& reference) {
  Schema* group = &root;
  for (std::size_t dot = rest.find('.'); dot != std::string::npos; dot = rest.find('.')) {
    Schema& properties = (*group)["properties"];
    const std::string name = rest.substr(0, dot);
    if (!properties.contains(name)) properties[name] = group_schema();
    properties[rest] = reference;
    group = &properties[name];
    rest.erase(0, dot + 1);
  }
  (*group)["properties"][rest] = schema;
}

Schema list_schema(const SettingList& list) {
  Schema entry = group_schema();
  for (const auto& [key, spec] : list.members()) {
    add_setting(entry, key, reference_to(spec->key), reference_to(spec->key));
  }
  for (const std::string& inner : list.lists) entry["properties"][inner] = reference_to(inner);
  return {{"description", list.description},
          {"type", "array"},
          {"maxItems", list.most_entries},
          {"items", entry}};
}

}  // namespace

nlohmann::ordered_json settings_schema() {
  Schema root{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
              {"title", "ssdtlm settings"}};
  root.update(group_schema());
  root["properties"]["$schema"] = {{"description", "Where an editor finds this schema."},
                                   {"type", "string"}};
  root["properties"]["format_version"] = {{"description", "The version of this file's format."},
                                          {"const", settings_format_version}};
  for (const auto& [key, spec] : declared_settings()) {
    add_setting(root, key, setting_schema(spec), reference_to(key));
  }
  for (const auto& [name, list] : Registry<SettingList>::all()) {
    root["properties"][name] = list_schema(list);
  }
  return root;
}

}  // namespace ssdtlm
