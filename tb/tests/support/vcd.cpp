#include "tb/tests/support/vcd.hpp"

#include <sstream>
#include <stdexcept>

#include "hw/base/util/text.hpp"

namespace ssdtlm::test {

Vcd::Vcd(const std::string& text) {
  std::istringstream words(text);
  const auto next = [&] {
    std::string word;
    words >> word;
    return word;
  };
  std::vector<std::string> scopes;
  std::map<std::string, std::string> paths;
  std::map<std::string, std::vector<std::string>> states;
  std::vector<std::string> comment;
  for (std::string word = next(); word != "$enddefinitions" && words; word = next()) {
    if (word == "$scope") {
      next();
      scopes.push_back(next());
    } else if (word == "$upscope") {
      scopes.pop_back();
    } else if (word == "$comment") {  // "values of NAME from 0: STATE..."
      for (comment = {next()}; comment.back() != "$end";) comment.push_back(next());
    } else if (word == "$var") {
      next();
      next();
      const std::string code = next();
      paths[code] = join(scopes, ".") + "." + next();
      if (comment.size() > 5) states[code].assign(comment.begin() + 5, comment.end() - 1);
      comment.clear();
    }
  }
  for (std::string word = next(); words; word = next()) {
    if (word[0] == '#') {
      const std::uint64_t ps = std::stoull(word.substr(1));
      if (ps < end_ps) throw std::runtime_error("time runs backward at " + word);
      end_ps = ps;
    } else if (word[0] == 'b') {
      const std::string code = next();
      std::string value = word.substr(1);
      if (states.contains(code) && value != "z")
        value = states[code].at(std::stoul(value, nullptr, 2));
      signals[paths.at(code)].push_back({end_ps, value});
    } else if (word[0] != '$') {
      signals[paths.at(word.substr(1))].push_back({end_ps, word.substr(0, 1)});
    }
  }
}

double Vcd::ns_at(const std::string& signal, const std::string& value) const {
  const std::vector<Change>& changes = signals.at(signal);
  std::uint64_t ps = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (changes[i].value == value)
      ps += (i + 1 < changes.size() ? changes[i + 1].ps : end_ps) - changes[i].ps;
  }
  return static_cast<double>(ps) / 1e3;
}

}  // namespace ssdtlm::test
