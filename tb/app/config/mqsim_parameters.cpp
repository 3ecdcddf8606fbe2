#include "tb/app/config/mqsim_parameters.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

MqsimParameters::MqsimParameters(const XmlElement& root, std::string source, Settings& settings,
                                 std::string prefix)
    : source_(std::move(source)), settings_(settings), prefix_(std::move(prefix)), latest_(&root) {
  collect(root);
}

void MqsimParameters::collect(const XmlElement& element) {
  for (const XmlElement& child : element.children) {
    if (child.children.empty()) parameters_.push_back({&child});
    collect(child);
  }
}

void MqsimParameters::fail(const std::string& cause) const {
  throw InputError(
      fmt::format("{}: line {}: {}: {}", source_, latest_->line, latest_->name, cause));
}

std::optional<std::string> MqsimParameters::take(const std::string& name) {
  std::optional<std::string> text;
  for (Parameter& parameter : parameters_) {
    if (parameter.element->name != name) continue;
    parameter.taken = true;
    latest_ = parameter.element;
    text = latest_->text;
  }
  return text;
}

std::string MqsimParameters::take_word(const std::string& name, const std::string& otherwise,
                                       const std::vector<std::string>& allowed) {
  std::string word = take(name).value_or(otherwise);
  for (char& c : word) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (!allowed.empty() && std::ranges::count(allowed, word) == 0) {
    fail(fmt::format("{} is not known; the choices are {}", quote(word), join(allowed, ", ")));
  }
  return word;
}

bool MqsimParameters::take_flag(const std::string& name) {
  return take_word(name, "FALSE", {"TRUE", "FALSE"}) == "TRUE";
}

std::optional<double> MqsimParameters::take_number(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  try {
    const SettingSpec numbers{.min = "0", .max = "1e18", .kind = SettingKind::number};
    return std::get<double>(numbers.parse(*text));
  } catch (const InputError& error) {
    fail(error.what());
  }
}

void MqsimParameters::give(const std::string& key, const std::string& value) {
  try {
    settings_.set(prefix_ + key, value);
  } catch (const InputError& error) {
    fail(error.what());
  }
}

void MqsimParameters::give(const std::string& key, double value, const std::string& unit) {
  give(key, unit.empty() ? fmt::format("{}", value) : fmt::format("{:.0f}{}", value, unit));
}

void MqsimParameters::copy(const std::string& name, const std::string& key,
                           const std::string& unit) {
  if (const auto text = take(name)) give(key, *text + unit);
}

void MqsimParameters::choose(const std::string& name, const std::string& key,
                             const std::map<std::string, std::string>& choices) {
  if (const auto found = choices.find(take_word(name)); found != choices.end()) {
    give(key, found->second);
  } else {
    give_back(name);
  }
}

void MqsimParameters::give_back(const std::string& name) {
  for (Parameter& parameter : parameters_) parameter.taken &= parameter.element->name != name;
}

std::vector<std::string> MqsimParameters::remaining() const {
  std::vector<std::string> lines;
  for (const auto& [element, taken] : parameters_) {
    if (!taken) lines.push_back(quote(element->name) + " = " + quote(element->text));
  }
  return lines;
}

}  // namespace ssdtlm
