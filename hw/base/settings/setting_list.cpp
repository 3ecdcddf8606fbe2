#include "hw/base/settings/setting_list.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace ssdtlm {

std::map<std::string, const SettingSpec*> SettingList::members() const {
  std::map<std::string, const SettingSpec*> result;
  for (const auto& [key, spec] : declared_settings()) {
    const std::string group = key.substr(0, key.find('.'));
    if (group == own_group) result[key.substr(group.size() + 1)] = &spec;
    if (std::ranges::find(groups, group) != groups.end()) result[key] = &spec;
  }
  return result;
}

KeyPath::KeyPath(std::string_view key) : rest(key) {
  for (std::size_t dot = rest.find('.'); dot != std::string::npos; dot = rest.find('.')) {
    const SettingList* entered = list_called(std::string_view(rest).substr(0, dot));
    if (entered == nullptr) break;
    const std::size_t end = std::min(rest.find('.', dot + 1), rest.size());
    std::size_t place = 0;
    const auto [stop, error] = std::from_chars(rest.data() + dot + 1, rest.data() + end, place);
    if (error != std::errc{} || stop != rest.data() + end || place >= entered->most_entries) {
      throw InputError(fmt::format("{}: '{}' is a list, and takes an entry's number from 0 to {}",
                                   quote(key), entered->name, entered->most_entries - 1));
    }
    entries.emplace_back(prefix + entered->name, place);
    prefix += fmt::format("{}.{}.", entered->name, place);
    rest.erase(0, end + 1);
    innermost_ = entered;
  }
}

const SettingList* KeyPath::list_called(std::string_view name) const {
  const auto found = Registry<SettingList>::all().find(name);
  if (found == Registry<SettingList>::all().end()) return nullptr;
  const bool allowed = innermost_ == nullptr || std::ranges::count(innermost_->lists, name) != 0;
  return allowed ? &found->second : nullptr;
}

const SettingSpec& KeyPath::setting() const {
  if (list() != nullptr) {
    throw InputError(
        fmt::format("{0}{1} is a list of objects, whose settings have keys such as {0}{1}.0.{2}",
                    prefix, rest, list()->members().rbegin()->first));
  }
  if (innermost_ == nullptr) return find_setting(rest);
  std::vector<std::string> keys;
  for (const auto& [key, spec] : innermost_->members()) {
    if (key == rest) return *spec;
    keys.push_back(key);
  }
  const std::string in_group = innermost_->groups.front() + '.' + rest;
  throw InputError(
      fmt::format("{} is no setting of an entry of '{}'; did you mean '{}{}'?",
                  quote(prefix + rest), innermost_->name, prefix,
                  declared_settings().contains(in_group) ? in_group : nearest(rest, keys)));
}

}  // namespace ssdtlm
