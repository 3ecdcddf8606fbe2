#include "hw/base/settings/setting.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t longest_list = 16;

std::map<std::string, SettingSpec, std::less<>>& declarations() {
  static std::map<std::string, SettingSpec, std::less<>> instance;
  return instance;
}

template <class Number>
std::optional<Number> read_whole_text(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

double parse_number(std::string_view text) {
  const auto value = read_whole_text<double>(text);
  if (!value || !std::isfinite(*value)) throw InputError(quote(text) + " is not a number");
  return *value;
}

std::uint64_t parse_count(std::string_view text) {
  if (const auto value = read_whole_text<std::uint64_t>(text)) return *value;
  constexpr double exact_limit = 0x1p53;
  const auto value = read_whole_text<double>(text);  // 1e6 and 8.0 are counts too.
  if (!value || !(*value >= 0 && *value <= exact_limit) || *value != std::floor(*value)) {
    throw InputError(quote(text) + " is not a whole number of zero or more");
  }
  return static_cast<std::uint64_t>(*value);
}

template <class Parse>
auto parse_in_range(const SettingSpec& spec, std::string_view text, Parse parse) {
  try {
    const auto value = parse(text);
    if (!spec.min.empty() && value < parse(spec.min)) {
      throw InputError(fmt::format("{} is below the least value, {}", quote(text), spec.min));
    }
    if (!spec.max.empty() && value > parse(spec.max)) {
      throw InputError(fmt::format("{} is above the greatest value, {}", quote(text), spec.max));
    }
    return value;
  } catch (const InputError& error) {
    if (spec.word.empty()) throw;
    throw InputError(fmt::format("{} (or '{}')", error.what(), join(spec.words(), "' or '")));
  }
}

std::uint64_t parse_integer(const SettingSpec& spec, std::string_view text) {
  if (!spec.word.empty() && boost::iequals(text, spec.word)) return spec.word_value;
  for (const auto& [word, value] : spec.other_words) {
    if (boost::iequals(text, word)) return value;
  }
  const auto dimension = spec.dimension();
  return parse_in_range(spec, text, [&](std::string_view part) {
    return dimension ? parse_quantity(part, *dimension) : parse_count(part);
  });
}

std::vector<Time> parse_durations(const SettingSpec& spec, std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<Time> times;
  for (std::string_view part : split(text, ',')) {
    part = trim(part);
    if (part.size() > 1 && part.starts_with('"') && part.ends_with('"')) {
      part = part.substr(1, part.size() - 2);
    }
    times.emplace_back(parse_integer(spec, part));
  }
  if (times.size() > longest_list) {
    throw InputError(fmt::format("a list may hold at most {} values", longest_list));
  }
  return times;
}

std::string parse_choice(std::string_view text, const std::vector<std::string>& names) {
  if (std::ranges::find(names, text) != names.end()) return std::string(text);
  for (const std::string& name : names) {
    if (boost::iequals(name, text)) return name;
  }
  throw InputError(unknown_choice(text, names));
}

bool parse_flag(std::string_view text) {
  if (boost::iequals(text, "true") || boost::iequals(text, "on")) return true;
  if (boost::iequals(text, "false") || boost::iequals(text, "off")) return false;
  throw InputError(quote(text) + " is neither true nor false");
}

}  // namespace

std::optional<Dimension> SettingSpec::dimension() const {
  switch (kind) {
    case SettingKind::duration:
    case SettingKind::durations:
      return Dimension::time;
    case SettingKind::size:
      return Dimension::size;
    case SettingKind::byte_rate:
      return Dimension::byte_rate;
    case SettingKind::transfer_rate:
      return Dimension::transfer_rate;
    case SettingKind::frequency:
      return Dimension::frequency;
    case SettingKind::energy:
      return Dimension::energy;
    case SettingKind::power:
      return Dimension::power;
    default:
      return std::nullopt;
  }
}

std::vector<std::string> SettingSpec::words() const {
  std::vector<std::string> all;
  if (!word.empty()) all.push_back(word);
  for (const auto& [other_word, value] : other_words) all.push_back(other_word);
  return all;
}

SettingValue SettingSpec::parse(std::string_view text) const {
  if (kind == SettingKind::text) return std::string(text);
  text = trim(text);
  switch (kind) {
    case SettingKind::flag:
      return parse_flag(text);
    case SettingKind::number:
      if (!word.empty() && boost::iequals(text, word)) return static_cast<double>(word_value);
      return parse_in_range(*this, text, parse_number);
    case SettingKind::choice:
      return parse_choice(text, choices());
    case SettingKind::durations:
      return parse_durations(*this, text);
    default:
      return parse_integer(*this, text);
  }
}

std::string SettingSpec::format(const SettingValue& value) const {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* number = std::get_if<double>(&value)) {
    return *number == static_cast<double>(word_value) && !word.empty() ? word
                                                                       : fmt::format("{}", *number);
  }
  const auto format_integer = [&](std::uint64_t integer) {
    if (integer == word_value && !word.empty()) return word;
    for (const auto& [other_word, meaning] : other_words) {
      if (integer == meaning) return other_word;
    }
    const auto measured = dimension();
    return measured ? format_quantity(integer, *measured) : std::to_string(integer);
  };
  if (const auto* integer = std::get_if<std::uint64_t>(&value)) return format_integer(*integer);
  std::vector<std::string> parts;
  for (const Time time : std::get<std::vector<Time>>(value)) {
    parts.push_back(format_integer(time.count()));
  }
  return join(parts, ",");
}

std::function<std::vector<std::string>()> one_of(std::vector<std::string> names) {
  return [names = std::move(names)] { return names; };
}

const std::map<std::string, SettingSpec, std::less<>>& declared_settings() {
  return declarations();
}

const SettingSpec& find_setting(std::string_view key) {
  if (const auto found = declarations().find(key); found != declarations().end()) {
    return found->second;
  }
  std::vector<std::string> keys;
  for (const auto& [name, spec] : declarations()) keys.push_back(name);
  throw InputError(
      fmt::format("unknown setting {}; did you mean '{}'?", quote(key), nearest(key, keys)));
}

const SettingSpec& declare_setting(SettingSpec spec, SettingKind kind) {
  spec.kind = kind;
  const std::string key = spec.key;
  const auto [place, added] = declarations().emplace(key, std::move(spec));
  if (!added) throw std::logic_error("the setting '" + key + "' is declared twice");
  return place->second;
}

}  // namespace ssdtlm
