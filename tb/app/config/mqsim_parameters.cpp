#include "tb/app/config/mqsim_parameters.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/property_tree/ptree.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

MqsimParameters::MqsimParameters(const boost::property_tree::ptree& element, std::string source,
                                 Settings& settings, std::string prefix)
    : source_(std::move(source)), settings_(settings), prefix_(std::move(prefix)) {
  collect(element);
}

void MqsimParameters::collect(const boost::property_tree::ptree& element) {
  const std::string attributes = "<xmlattr>";
  for (const auto& [name, child] : element) {
    if (name == attributes) continue;
    if (child.size() > child.count(attributes) || name.ends_with("Parameter_Set")) {
      collect(child);
    } else {
      parameters_.push_back({name, std::string(trim(child.data()))});
    }
  }
}

void MqsimParameters::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: {}: {}", source_, latest_, cause));
}

std::string MqsimParameters::take(const std::string& name, const std::string& otherwise) {
  latest_ = name;
  std::string text = otherwise;
  for (Parameter& parameter : parameters_) {
    if (parameter.name != name) continue;
    parameter.taken = true;
    text = parameter.text;
  }
  return text;
}

std::string MqsimParameters::take_word(const std::string& name,
                                       const std::vector<std::string>& allowed) {
  std::string word = boost::to_upper_copy(take(name, allowed.front()));
  if (std::ranges::count(allowed, word) == 0) {
    fail(fmt::format("{} is not known; the choices are {}", quote(word), join(allowed, ", ")));
  }
  return word;
}

bool MqsimParameters::take_flag(const std::string& name, bool otherwise) {
  std::vector<std::string> words{"TRUE", "FALSE"};
  if (!otherwise) std::ranges::reverse(words);
  return take_word(name, words) == "TRUE";
}

double MqsimParameters::take_number(const std::string& name, double otherwise) {
  try {
    const SettingSpec numbers{.min = "0", .max = "1e18", .kind = SettingKind::number};
    return std::get<double>(numbers.parse(take(name, fmt::format("{}", otherwise))));
  } catch (const InputError& error) {
    fail(error.what());
  }
}

std::string MqsimParameters::choose(
    const std::string& name, const std::vector<std::pair<std::string, std::string>>& choices) {
  std::vector<std::string> words(choices.size());
  std::ranges::transform(choices, words.begin(), [](const auto& choice) { return choice.first; });
  return choices[std::ranges::find(words, take_word(name, words)) - words.begin()].second;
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

void MqsimParameters::give_back(const std::string& name) {
  for (Parameter& parameter : parameters_) parameter.taken &= parameter.name != name;
}

std::vector<std::string> MqsimParameters::remaining() const {
  std::vector<std::string> lines;
  for (const auto& [name, text, taken] : parameters_) {
    if (!taken) lines.push_back(quote(name) + " = " + quote(text));
  }
  return lines;
}

}  // namespace ssdtlm
