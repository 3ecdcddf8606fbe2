#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hw/base/settings/setting.hpp"
#include "hw/base/util/registry.hpp"

namespace ssdtlm {

/// A list whose entries each override some settings. It registers itself.
struct SettingList {
  std::string name;
  std::string description;
  std::size_t most_entries = 0;
  /// An entry gives the settings of this group without the group's name. May be empty.
  std::string own_group;
  std::vector<std::string> groups;  ///< Those that an entry may override.
  std::vector<std::string> lists;   ///< Those that an entry may have of its own.

  /// The settings that an entry can give, by the keys that it gives them under.
  [[nodiscard]] std::map<std::string, const SettingSpec*> members() const;
};

/// A key, split where it leaves the last list: "flows.0." and "workload.pattern".
struct KeyPath {
  /// Throws an InputError for a bad entry number.
  explicit KeyPath(std::string_view key);

  /// Throws an InputError with the nearest valid name if `rest` is no setting here.
  [[nodiscard]] const SettingSpec& setting() const;
  /// The list that `rest` names, or null.
  [[nodiscard]] const SettingList* list() const { return list_called(rest); }

  std::vector<std::pair<std::string, std::size_t>>
      entries;  ///< Each list's key, and a place in it.
  std::string prefix;
  std::string rest;

 private:
  [[nodiscard]] const SettingList* list_called(std::string_view name) const;

  const SettingList* innermost_ = nullptr;
};

}  // namespace ssdtlm
