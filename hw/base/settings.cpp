#include "hw/base/settings.hpp"

#include <algorithm>

#include "hw/base/errors.hpp"
#include "hw/base/setting_list.hpp"

namespace ssdtlm {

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

SettingValue Settings::value(std::string_view key) const {
  if (consulted_ != nullptr) consulted_->emplace(key);
  if (const auto found = changed_.find(key); found != changed_.end()) return found->second;
  const SettingSpec& spec = find_setting(key);
  return spec.parse(spec.initial);
}

std::vector<std::string> Settings::without_effect() const {
  std::vector<std::string> keys;
  for (const auto& [key, changed] : changed_) {
    if (read_->contains(origin(key))) continue;
    const SettingSpec& spec = KeyPath(key).setting();
    if (changed != spec.parse(spec.initial)) keys.push_back(key);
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
      const std::string key = path.prefix.substr(prefix.size()) + path.setting().key;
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
