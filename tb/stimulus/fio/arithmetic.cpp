#include "tb/stimulus/fio/arithmetic.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t longest_fio_expression = 256;

struct FioExpression {
  bool takes(char sign) {
    rest = trim(rest);
    const bool found = rest.starts_with(sign);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  double sum() {
    double value = product();
    for (bool adds = false; (adds = takes('+')) || takes('-');)
      value += adds ? product() : -product();
    return value;
  }

  double product() {
    double value = power();
    while (true) {
      if (takes('*')) {
        value *= power();
      } else if (takes('%')) {
        value = std::fmod(value, power());
      } else if (takes('/')) {
        const double by = power();
        const bool whole = value == std::trunc(value) && by == std::trunc(by);
        value = whole ? std::trunc(value / by) : value / by;
      } else {
        return value;
      }
    }
  }

  double power() {
    const double base = takes('-') ? -term() : term();
    return takes('^') ? std::pow(base, power()) : base;
  }

  double term() {
    double value = NAN;
    if (takes('(')) {
      value = sum();
      if (!takes(')')) return NAN;
    } else {
      rest = {std::from_chars(rest.data(), rest.data() + rest.size(), value).ptr,
              rest.data() + rest.size()};
    }
    rest = trim(rest);
    const std::string_view letters = rest.substr(0, rest.find_first_not_of("bcdeghikmpstu"));
    rest.remove_prefix(letters.size());
    return letters.empty() ? value : value * static_cast<double>((*unit)(letters));
  }

  std::string_view rest;
  const std::function<std::uint64_t(std::string_view)>* unit;
};

}  // namespace

std::uint64_t evaluate_fio_arithmetic(std::string_view text,
                                      const std::function<std::uint64_t(std::string_view)>& unit) {
  FioExpression expression{text, &unit};
  const double value = text.size() > longest_fio_expression ? NAN : expression.sum();
  if (!expression.rest.empty() || std::isnan(value) || value < 0 || value > 0x1p60)
    throw InputError(quote(text) + " is no expression with a value from 0 to 2^60");
  return static_cast<std::uint64_t>(value);
}

}  // namespace ssdtlm
