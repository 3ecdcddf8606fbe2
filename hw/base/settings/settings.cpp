#include "hw/base/settings/settings.hpp"

#include <algorithm>

#include "hw/base/settings/former_value.hpp"
#include "hw/base/settings/setting_list.hpp"
#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting defaults_setting{
    {.key = "defaults",
     .initial = "modern",
     .plain = "plain",
     .choices = one_of({"modern", "plain"}),
     .description = "The defaults of the settings that are not given. `modern` is a drive of "
                    "today. `plain` is the bare drive of the papers: whole pages as mapping units, "
                    "no write buffer, and dies that serve one operation at a time, in order."}};

}  // namespace

void Settings::set(std::string_view key, std::string_view text) {
  const KeyPath path(key);
  const SettingSpec& spec = path.setting();
  try {
    changed_[path.prefix + path.rest] = spec.parse(text);
  } catch (const InputError& error) {
    throw InputError(path.prefix + path.rest + ": " + error.what());
  }
  for (const auto& [list, place] : path.entries) lengths_[list] = std::max(length(list), place + 1);
}

Settings Settings::watched(std::set<std::string>& consulted) const {
  Settings copy = *this;
  copy.consulted_ = &consulted;
  return copy;
}

Settings Settings::unwatched() const {
  Settings copy = *this;
  copy.consulted_ = nullptr;
  return copy;
}

Settings Settings::apart() const {
  Settings copy = *this;
  copy.read_ = std::make_shared<std::set<std::string>>();
  return copy;
}

SettingValue Settings::value(std::string_view key) const {
  depend_on(key);
  if (const auto found = changed_.find(key); found != changed_.end()) return found->second;
  return default_of(find_setting(key));
}

SettingValue Settings::default_of(const SettingSpec& spec) const {
  const auto chosen = changed_.find(defaults_setting.key());
  const bool plain = chosen != changed_.end() && std::get<std::string>(chosen->second) == "plain";
  return plain ? spec.plain_value() : spec.parse(spec.initial);
}

bool Settings::holds(std::string_view key, std::string_view text) const {
  return value(key) == find_setting(key).parse(text);
}

void Settings::fill_with_plain() {
  for (const auto& [key, former] : Registry<FormerValue>::all()) {
    if (!given(key)) set(key, former.value);
  }
  for (const auto& [key, spec] : declared_settings()) {
    if (!spec.plain.empty() && !given(key)) set(key, spec.plain);
  }
}

std::vector<std::string> Settings::without_effect() const {
  std::vector<std::string> keys;
  for (const auto& [key, changed] : changed_) {
    if (read_->contains(origin(key))) continue;
    // Every stored drive gets the former values, also one whose scheme has no use for them.
    const auto& formers = Registry<FormerValue>::all();
    if (formers.contains(key) && holds(key, formers.at(key).value)) continue;
    if (changed != default_of(KeyPath(key).setting())) keys.push_back(key);
  }
  return keys;
}

std::size_t Settings::length(std::string_view list) const {
  const auto found = lengths_.find(list);
  return found == lengths_.end() ? 0 : found->second;
}

void Settings::resize(const std::string& list, std::size_t entries) {
  const KeyPath path(list);
  for (const auto& [outer, place] : path.entries) {
    lengths_[outer] = std::max(length(outer), place + 1);
  }
  const std::string key = path.prefix + path.rest;
  for (std::size_t place = entries; place < length(key); ++place) {
    const std::string prefix = key + '.' + std::to_string(place) + '.';
    const auto dropped = [&](const auto& item) { return item.first.starts_with(prefix); };
    std::erase_if(changed_, dropped);
    std::erase_if(lengths_, dropped);
  }
  lengths_[key] = entries;
}

std::vector<Settings> Settings::entries(const std::string& list) const {
  Settings common = *this;
  common.resize(list, 0);
  std::vector<Settings> result(length(list), common);
  for (std::size_t place = 0; place < result.size(); ++place) {
    Settings& entry = result[place];
    const std::string prefix = list + '.' + std::to_string(place) + '.';
    for (const std::string& inner : Registry<SettingList>::find(list).lists) {
      if (length(prefix + inner) == 0) continue;
      entry.resize(inner, 0);
      entry.resize(inner, length(prefix + inner));
    }
    for (const std::string& given : given_under(prefix)) {
      const KeyPath path(prefix + given);
      // Within an inner list a key stays as it is, until that list's entries are taken.
      const std::string key = path.prefix == prefix ? path.setting().key : given;
      entry.changed_[key] = changed_.at(prefix + given);
      entry.origins_[key] = origin(prefix + given);
    }
  }
  return result;
}

std::vector<std::string> Settings::given_under(const std::string& prefix) const {
  std::vector<std::string> keys;
  for (auto item = changed_.lower_bound(prefix);
       item != changed_.end() && item->first.starts_with(prefix); ++item) {
    keys.push_back(item->first.substr(prefix.size()));
  }
  return keys;
}

void Settings::note_read(const std::string& key) const { read_->insert(origin(key)); }

const std::string& Settings::origin(const std::string& key) const {
  const auto found = origins_.find(key);
  return found == origins_.end() ? key : found->second;
}

}  // namespace ssdtlm
