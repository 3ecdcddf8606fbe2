#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "tb/app/config/xml.hpp"

namespace ssdtlm {

/// The parameters under an element of MQSim's XML, on their way into settings. Each is taken once,
/// and those that remain have no counterpart.
class MqsimParameters {
 public:
  /// Keys are given behind `prefix`. Messages call the file `source`.
  MqsimParameters(const XmlElement& root, std::string source, Settings& settings,
                  std::string prefix = "");

  // Empty if the parameter is missing. They throw an InputError that names file, line and
  // parameter.
  std::optional<std::string> take(const std::string& name);
  /// In capitals, as MQSim compares its keywords; `otherwise` if it is missing. A word that is not
  /// `allowed` is an error; with none listed, the caller gives back what it does not know.
  std::string take_word(const std::string& name, const std::string& otherwise = "",
                        const std::vector<std::string>& allowed = {});
  /// False if it is missing.
  bool take_flag(const std::string& name);
  std::optional<double> take_number(const std::string& name);

  /// Sets a key from the parameter that was taken last.
  void give(const std::string& key, const std::string& value);
  void give(const std::string& key, double value, const std::string& unit = "");
  /// The parameter's text, followed by `unit`.
  void copy(const std::string& name, const std::string& key, const std::string& unit = "");
  /// A keyword that `choices` lacks stays without a counterpart.
  void choose(const std::string& name, const std::string& key,
              const std::map<std::string, std::string>& choices);
  /// The parameter is without a counterpart after all.
  void give_back(const std::string& name);

  /// "Name = value" for each that has not been taken, in the order of the file.
  [[nodiscard]] std::vector<std::string> remaining() const;

 private:
  struct Parameter {
    const XmlElement* element;
    bool taken = false;
  };

  void collect(const XmlElement& element);
  [[noreturn]] void fail(const std::string& cause) const;

  std::string source_;
  Settings& settings_;
  std::string prefix_;
  std::vector<Parameter> parameters_;
  const XmlElement* latest_;
};

}  // namespace ssdtlm
