#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

/// A value for every declared setting.
///
/// It notes which settings are read. A part reads a setting only where the value can matter, so
/// a changed setting that nobody read is one that has no effect, and the user can be told.
class Settings {
 public:
  /// The key may lead into a list, which grows as needed: "flows.1.workload.pattern". Throws an
  /// InputError that names the key.
  void set(std::string_view key, std::string_view text);

  template <SettingKind Kind, class Value>
  [[nodiscard]] Value get(const Setting<Kind, Value>& setting) const {
    note_read(setting.key());
    const SettingValue stored = value(setting.key());
    if constexpr (std::is_same_v<Value, Time> || std::is_same_v<Value, Rate>) {
      return Value{std::get<std::uint64_t>(stored)};
    } else {
      return std::get<Value>(stored);
    }
  }

  /// For counts and sizes whose declared range fits in 32 bits.
  template <SettingKind Kind>
  [[nodiscard]] std::uint32_t get32(const Setting<Kind, std::uint64_t>& setting) const {
    return static_cast<std::uint32_t>(get(setting));
  }

  /// For showing a value: it does not count as a read.
  [[nodiscard]] SettingValue value(std::string_view key) const;

  /// Whether the value is the one that `text` spells. It does not count as a read.
  [[nodiscard]] bool holds(std::string_view key, std::string_view text) const;
  /// Whether it has been set, be it to its default.
  [[nodiscard]] bool given(std::string_view key) const { return changed_.contains(key); }

  /// Sets what is not given to its `plain` value: a stored drive has none of the features that
  /// came after it.
  void fill_with_plain();

  /// For a value that the drive itself has chosen, and that is so not to count as without effect.
  void note_read(const std::string& key) const;
  /// The keys that differ from their defaults, and that nothing has read from this or a copy.
  [[nodiscard]] std::vector<std::string> without_effect() const;

  /// Of a list: "flows", or "flows.0.phases".
  [[nodiscard]] std::size_t length(std::string_view list) const;
  void resize(const std::string& list, std::size_t entries);

  /// These settings as each entry of a list overrides them.
  [[nodiscard]] std::vector<Settings> entries(const std::string& list) const;

  /// The keys that have been set and begin with `prefix`, without it.
  [[nodiscard]] std::vector<std::string> given_under(const std::string& prefix) const;

  /// A copy that also notes, in `consulted`, each key whose value is taken from it in any way.
  [[nodiscard]] Settings watched(std::set<std::string>& consulted) const;
  /// A copy that notes none, for a value that cannot shape what a snapshot holds.
  [[nodiscard]] Settings unwatched() const;
  /// Notes the key there after all.
  void depend_on(std::string_view key) const {
    if (consulted_ != nullptr) consulted_->emplace(key);
  }
  /// A copy for a trial: what is read from it does not count as read here.
  [[nodiscard]] Settings apart() const;

 private:
  [[nodiscard]] SettingValue default_of(const SettingSpec& spec) const;
  [[nodiscard]] const std::string& origin(const std::string& key) const;

  std::map<std::string, std::size_t, std::less<>> lengths_;
  /// For the keys that an entry overrides: the key as the user gave it.
  std::map<std::string, std::string> origins_;
  std::map<std::string, SettingValue, std::less<>> changed_;
  std::shared_ptr<std::set<std::string>> read_ = std::make_shared<std::set<std::string>>();
  std::set<std::string>* consulted_ = nullptr;
};

}  // namespace ssdtlm
