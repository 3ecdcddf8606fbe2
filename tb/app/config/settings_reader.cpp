#include "tb/app/config/settings_reader.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <sstream>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hw/base/settings/setting_list.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

/// Editors find the schema by this key.
constexpr std::string_view schema_key = "$schema";
constexpr std::string_view version_key = "format_version";
/// Keeps a long group name from being copied for each of many keys within it.
constexpr std::size_t longest_key = 200;

/// The first setting in the group that `key` names; empty if it names none.
std::string first_in_group(const std::string& key) {
  const KeyPath path(key);
  const auto first = declared_settings().lower_bound(path.rest + '.');
  const bool found =
      first != declared_settings().end() && first->first.starts_with(path.rest + '.');
  return found ? path.prefix + first->first : "";
}

/// What the library says, without its code, its position and its echo of unbounded input.
std::string syntax_problem(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  const std::size_t echo = std::min(message.find("; last read"), message.find(" parsing '"));
  return std::string(message.substr(0, echo));
}

void require_known_version(const std::string& version) {
  if (version == std::to_string(settings_format_version)) return;
  throw InputError(fmt::format("its format_version is {}, and this ssdtlm reads up to {}",
                               quote(version), settings_format_version));
}

/// Follows the parser's events, because a parsed tree knows no lines and hides repeated keys.
class SettingsReader : public nlohmann::json::json_sax_t {
 public:
  SettingsReader(Settings& settings, const std::string& text)
      : settings_(settings), text_(text), stream_(text) {}

  void read() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json,
                              /*strict=*/true, /*ignore_comments=*/true);
  }

  /// The line of the latest key, or of a syntax error.
  [[nodiscard]] std::size_t line() const { return line_at(offset_); }

  [[nodiscard]] std::size_t settings_given() const {
    return std::ranges::count_if(
        seen_, [](const auto& key) { return declared_settings().contains(key.first); });
  }

  bool boolean(bool value) override { return take(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return take_number(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return take_number(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    return take_number(text);
  }
  bool string(std::string& value) override { return take(value); }
  bool binary(binary_t& /*value*/) override { return null(); }

  bool null() override {
    throw InputError(current().key + ": null is not a value; leave the key out for its default");
  }

  bool key(std::string& name) override {
    offset_ = consumed();
    key_ = prefixes_.back() + name;
    if (key_.size() > longest_key) throw InputError("unknown setting " + quote(key_));
    const auto [first, added] = seen_.emplace(key_, offset_);
    if (!added && first_in_group(key_).empty()) {
      throw InputError(
          fmt::format("{} is given twice, first on line {}", quote(key_), line_at(first->second)));
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (in_list_of_entries()) {
      const std::string& list = prefixes_.back();
      const std::size_t place = settings_.length(list);
      key_ = KeyPath(fmt::format("{}.{}", list, place)).prefix;  // It checks the list's limit.
      key_.pop_back();
      settings_.resize(list, place + 1);
    } else if (const KeyPath path(key_); path.list() != nullptr) {
      throw InputError(key_ + " takes a list of objects: [{...}, {...}]");
    } else if (declared_settings().contains(path.rest)) {
      throw InputError(key_ + " takes no object");
    }
    if (prefixes_.size() >= max_settings_nesting) {
      throw InputError(fmt::format("objects may be nested at most {} deep", max_settings_nesting));
    }
    prefixes_.push_back(prefixes_.empty() ? "" : key_ + '.');
    return true;
  }

  bool end_object() override {
    prefixes_.pop_back();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (!prefixes_.empty() && !in_list_of_entries() && KeyPath(key_).list() != nullptr) {
      settings_.resize(key_, 0);
      const KeyPath path(key_);
      prefixes_.push_back(path.prefix + path.rest);
      return true;
    }
    if (current().kind != SettingKind::durations) {
      throw InputError(key_ + " takes one value, not a list");
    }
    if (list_) throw InputError(key_ + " takes no list within a list");
    list_.emplace();
    return true;
  }

  bool end_array() override {
    if (in_list_of_entries()) return end_object();
    const std::vector<std::string> items = std::exchange(list_, std::nullopt).value_or(Items{});
    if (items.empty()) throw InputError(key_ + ": the list is empty");
    return take(join(items, ","));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view read = trim(std::string_view(text_).substr(0, position));
    if (read.empty()) throw InputError("the file is empty");
    offset_ = static_cast<std::size_t>(read.data() - text_.data()) + read.size();
    if (position > text_.size()) throw InputError("the JSON is cut off: the text ends too soon");
    if ((read.ends_with('}') || read.ends_with(']')) &&
        trim(read.substr(0, read.size() - 1)).ends_with(',')) {
      throw InputError(fmt::format("JSON allows no comma before '{}'", read.back()));
    }
    const std::size_t start = read.rfind('\n') + 1;
    throw InputError(fmt::format("not valid JSON at {}: {}",
                                 quote(trim(line_from(read.data() + start))),
                                 syntax_problem(error.what())));
  }

 private:
  using Items = std::vector<std::string>;

  [[nodiscard]] std::size_t consumed() const {
    return static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
  }

  [[nodiscard]] std::size_t line_at(std::size_t offset) const {
    return 1 + std::ranges::count(std::string_view(text_).substr(0, offset), '\n');
  }

  static std::string_view line_from(std::string_view rest) {
    return rest.substr(0, rest.find('\n'));
  }

  /// The setting that the next value belongs to.
  [[nodiscard]] const SettingSpec& current() const {
    if (prefixes_.empty()) throw InputError(R"(settings are a JSON object, such as {"seed": 1})");
    if (in_list_of_entries()) throw InputError(prefixes_.back() + ": each entry is an object");
    if (const std::string first = first_in_group(key_); !first.empty()) {
      throw InputError(fmt::format("{} is a group of settings, such as '{}'", quote(key_), first));
    }
    return KeyPath(key_).setting();
  }

  [[nodiscard]] bool in_list_of_entries() const {
    return prefixes_.size() > 1 && !prefixes_.back().ends_with('.');
  }

  bool take_number(const std::string& digits) {
    // The parser has read one character past the number, and would complain of it only later.
    const std::string_view rest = trim(line_from(std::string_view(text_).substr(consumed() - 1)));
    if (!rest.empty() && std::isalpha(static_cast<unsigned char>(rest[0])) != 0) {
      throw InputError(current().key + R"(: a value with a unit stands in quotes, as "75us" does)");
    }
    return take(digits);
  }

  bool take(const std::string& value) {
    if (list_) {
      list_->push_back(value);
    } else if (key_ == version_key) {
      require_known_version(value);
    } else if (key_ != schema_key) {
      static_cast<void>(current());  // For its complaints.
      settings_.set(key_, value);
    }
    return true;
  }

  Settings& settings_;
  const std::string& text_;
  std::istringstream stream_;
  std::size_t offset_ = 0;
  std::string key_;
  /// One for each open object, and without the final dot for each open list of entries.
  std::vector<std::string> prefixes_;
  std::optional<Items> list_;                ///< The values of an open list.
  std::map<std::string, std::size_t> seen_;  ///< Where each key first stands.
};

}  // namespace

std::size_t apply_json(Settings& settings, const std::string& text, const std::string& source) {
  SettingsReader reader(settings, text);
  try {
    reader.read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}: {}", source, reader.line(), error.what()));
  }
  return reader.settings_given();
}

}  // namespace ssdtlm
