#pragma once

#include <string>
#include <utility>
#include <vector>

#include <boost/property_tree/ptree_fwd.hpp>

#include "hw/base/settings/settings.hpp"

namespace ssdtlm {

/// The parameters under an element of MQSim's XML, on their way into settings. Those that are never
/// taken have no counterpart.
class MqsimParameters {
 public:
  /// Keys are given behind `prefix`. Messages begin with `source`.
  MqsimParameters(const boost::property_tree::ptree& element, std::string source,
                  Settings& settings, std::string prefix = "");

  // `otherwise` stands for a parameter that is omitted. They throw an InputError that names the
  // source and the parameter.
  std::string take(const std::string& name, const std::string& otherwise = "");
  /// In capitals, as MQSim compares its keywords. The first of `allowed` is the default.
  std::string take_word(const std::string& name, const std::vector<std::string>& allowed);
  bool take_flag(const std::string& name, bool otherwise);
  double take_number(const std::string& name, double otherwise);
  /// What the keyword stands for. The first of `choices` is the default.
  std::string choose(const std::string& name,
                     const std::vector<std::pair<std::string, std::string>>& choices);

  /// Sets a key from the parameter that was taken last.
  void give(const std::string& key, const std::string& value);
  void give(const std::string& key, double value, const std::string& unit = "");
  /// The parameter is without a counterpart after all.
  void give_back(const std::string& name);

  /// "Name = value" for each that has not been taken, in the order of the file.
  [[nodiscard]] std::vector<std::string> remaining() const;

 private:
  struct Parameter {
    std::string name;
    std::string text;
    bool taken = false;
  };

  void collect(const boost::property_tree::ptree& element);
  [[noreturn]] void fail(const std::string& cause) const;

  std::string source_;
  Settings& settings_;
  std::string prefix_;
  std::vector<Parameter> parameters_;
  std::string latest_;
};

}  // namespace ssdtlm
