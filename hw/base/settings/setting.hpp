#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

enum class SettingKind {
  flag,
  count,
  number,
  choice,
  text,
  duration,
  durations,  ///< One duration or a list of them.
  size,
  byte_rate,
  transfer_rate,
  frequency,
  energy,
  power,
};

/// Counts and quantities are integers in base units.
using SettingValue = std::variant<bool, std::uint64_t, double, std::string, std::vector<Time>>;

/// The one declaration of a setting, from which validation, the schema and the reference come.
/// Values are spelled as users spell them.
struct SettingSpec {
  std::string key;
  std::string initial;
  /// The default under `defaults=plain`, if that is another one. It turns the feature off, so it is
  /// also the value for a snapshot or a result that was stored before the setting existed.
  std::string plain;
  std::string min;
  std::string max;
  /// A word, such as "auto" or "unlimited", that is accepted besides the range.
  std::string word;
  std::uint64_t word_value = 0;  ///< What it reads as.
  /// Further words of a count or a quantity, and what they read as.
  std::map<std::string, std::uint64_t> other_words;
  std::function<std::vector<std::string>()> choices;
  std::string description;
  SettingKind kind = SettingKind::text;

  /// Throws an InputError that says what is wrong with `text`; the caller adds the key.
  [[nodiscard]] SettingValue parse(std::string_view text) const;
  [[nodiscard]] std::string format(const SettingValue& value) const;
  [[nodiscard]] std::optional<Dimension> dimension() const;
  /// `word` and `other_words`.
  [[nodiscard]] std::vector<std::string> words() const;
  [[nodiscard]] SettingValue plain_value() const { return parse(plain.empty() ? initial : plain); }
};

/// The `choices` of a setting whose values are a fixed list.
std::function<std::vector<std::string>()> one_of(std::vector<std::string> names);

/// Every declared setting, by key.
const std::map<std::string, SettingSpec, std::less<>>& declared_settings();

/// Throws an InputError with the nearest valid name if there is no such key.
const SettingSpec& find_setting(std::string_view key);

const SettingSpec& declare_setting(SettingSpec spec, SettingKind kind);

/// Declares a setting when it is a constant at namespace scope, and is the handle to read it by.
template <SettingKind Kind, class Value>
class Setting {
 public:
  explicit Setting(SettingSpec spec) : spec_(&declare_setting(std::move(spec), Kind)) {}
  [[nodiscard]] const std::string& key() const { return spec_->key; }

 private:
  const SettingSpec* spec_;
};

using FlagSetting = Setting<SettingKind::flag, bool>;
using CountSetting = Setting<SettingKind::count, std::uint64_t>;
using NumberSetting = Setting<SettingKind::number, double>;
using ChoiceSetting = Setting<SettingKind::choice, std::string>;
using TextSetting = Setting<SettingKind::text, std::string>;
using DurationSetting = Setting<SettingKind::duration, Time>;
using DurationsSetting = Setting<SettingKind::durations, std::vector<Time>>;
using SizeSetting = Setting<SettingKind::size, std::uint64_t>;
using ByteRateSetting = Setting<SettingKind::byte_rate, Rate>;
using TransferRateSetting = Setting<SettingKind::transfer_rate, Rate>;
using FrequencySetting = Setting<SettingKind::frequency, Rate>;
using EnergySetting = Setting<SettingKind::energy, std::uint64_t>;
using PowerSetting = Setting<SettingKind::power, std::uint64_t>;

}  // namespace ssdtlm
