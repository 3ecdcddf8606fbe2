#include "tb/app/config/settings_json.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "hw/base/settings/setting_list.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/config/settings_reader.hpp"

namespace ssdtlm {
namespace {

nlohmann::ordered_json& nested(nlohmann::ordered_json& root, const std::string& key) {
  nlohmann::ordered_json* place = &root;
  for (const std::string_view part : split(key, '.')) place = &(*place)[std::string(part)];
  return *place;
}

/// The settings given at `prefix`, with those of the lists there.
nlohmann::ordered_json given_json_at(const Settings& settings, const std::string& prefix) {
  auto root = nlohmann::ordered_json::object();
  for (const std::string& key : settings.given_under(prefix)) {
    const KeyPath path(prefix + key);
    if (path.prefix != prefix) continue;
    nested(root, key) = to_json(path.setting(), settings.value(prefix + key));
  }
  for (const std::string& list : Registry<SettingList>::names()) {
    for (std::size_t place = 0; place < settings.length(prefix + list); ++place) {
      root[list].push_back(
          given_json_at(settings, prefix + list + '.' + std::to_string(place) + '.'));
    }
  }
  return root;
}

}  // namespace

nlohmann::ordered_json given_json(const Settings& settings) { return given_json_at(settings, ""); }

nlohmann::ordered_json to_json(const Settings& settings) {
  auto root = nlohmann::ordered_json::object();
  for (const auto& [key, spec] : declared_settings()) {
    nested(root, key) = to_json(spec, settings.value(key));
  }
  const nlohmann::ordered_json given = given_json(settings);
  for (const std::string& list : Registry<SettingList>::names()) {
    root[list] = given.value(list, nlohmann::ordered_json::array());
  }
  return root;
}

nlohmann::ordered_json as_settings_file(const nlohmann::ordered_json& settings) {
  nlohmann::ordered_json file{{"format_version", settings_format_version}};
  file.update(settings);
  return file;
}

nlohmann::ordered_json to_json(const SettingSpec& spec, const SettingValue& value) {
  const std::string text = spec.format(value);
  if (std::ranges::count(spec.words(), text) != 0) return text;
  switch (spec.kind) {
    case SettingKind::flag:
      return std::get<bool>(value);
    case SettingKind::count:
      return std::get<std::uint64_t>(value);
    case SettingKind::number:
      return std::get<double>(value);
    case SettingKind::durations:
      if (const auto parts = split(text, ','); parts.size() > 1) return parts;
      return text;
    default:
      return text;
  }
}

}  // namespace ssdtlm
