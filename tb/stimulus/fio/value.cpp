#include "tb/stimulus/fio/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/fio/arithmetic.hpp"

namespace ssdtlm {
namespace {

constexpr Time longest_fio_time = std::chrono::days(50);

/// Reads the whole number at the start of `text`, and leaves its unit there.
Wide take_whole_number(std::string_view& text) {
  const bool hex = text.starts_with("0x");
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] =
      std::from_chars(text.data() + (hex ? 2 : 0), end, number, hex ? 16 : 10);
  if (error != std::errc{}) throw InputError(quote(text) + " does not begin with a whole number");
  if (stop != end && *stop == '.')
    throw InputError(quote(text) + " is no whole number, and fio would drop all from the point on");
  text = {stop, end};
  return number;
}

Time time_in(std::string_view unit) {
  using namespace std::chrono_literals;
  static const std::map<std::string_view, Time> units{{"us", 1us},   {"usec", 1us}, {"ms", 1ms},
                                                      {"msec", 1ms}, {"s", 1s},     {"m", 1min},
                                                      {"h", 1h},     {"d", 24h}};
  if (units.contains(unit)) return units.at(unit);
  throw InputError(quote(unit) + " is none of fio's units of time: us, ms, s, m, h and d");
}

}  // namespace

std::string FioValue::word() const { return boost::to_lower_copy(std::string(text_)); }

std::string FioValue::one_of(std::string_view choices) const {
  const std::vector<std::string_view> words = split(choices, ' ');
  if (std::ranges::count(words, word()) == 0)
    throw InputError(unknown_choice(text_, {words.begin(), words.end()}));
  return word();
}

std::uint64_t FioValue::bytes_in(std::string_view unit) const {
  if (unit.empty() || unit == "b") return 1;
  if (unit == "z")
    throw InputError(
        "only size, io_size, offset, offset_increment and zoneskip count in zones, and not in an "
        "expression");
  const std::size_t power = std::string_view("kmgtp").find(unit[0]);
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos ||
      !(rest.empty() || rest == "b" || rest == "i" || rest == "ib"))
    throw InputError(quote(unit) + " is none of fio's units of size: k, m, g, t and p");
  const std::uint64_t base = (rest == "ib") == (kb_base_ == 1000) ? 1024 : 1000;
  return static_cast<std::uint64_t>(std::pow(base, power + 1));
}

std::uint64_t FioValue::count() const {
  const std::string lowered = word();
  std::string_view rest = lowered;
  Wide result = 0;
  if (rest.starts_with('(')) {
    result = evaluate_fio_arithmetic(rest, [&](std::string_view unit) { return bytes_in(unit); });
  } else {
    result = take_whole_number(rest);
    result *= bytes_in(rest);
  }
  if (result > largest_fio_count) throw InputError(quote(text_) + " is above 2^54");
  return static_cast<std::uint64_t>(result);
}

std::int64_t FioValue::signed_count() const {
  const bool negative = text_.starts_with('-');
  const auto size = static_cast<std::int64_t>(like(text_.substr(negative ? 1 : 0)).count());
  return negative ? -size : size;
}

FioAmount FioValue::amount() const {
  if (word().ends_with('z')) return {.zones = like(text_.substr(0, text_.size() - 1)).count()};
  return text_.ends_with('%') ? FioAmount{.percent = percentage()} : FioAmount{.bytes = count()};
}

std::uint64_t FioValue::percentage() const {
  const std::uint64_t percent =
      FioValue(text_.substr(0, text_.size() - (text_.ends_with('%') ? 1 : 0))).count();
  if (percent > 100) throw InputError(fmt::format("{} is above 100", percent));
  return percent;
}

double FioValue::number() const {
  double number = 0;
  const char* end = text_.data() + text_.size();
  const auto [stop, error] = std::from_chars(text_.data(), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(number) || number < 0)
    throw InputError(quote(text_) + " is no number from 0 on");
  return number;
}

Time FioValue::time(Time unit) const {
  const std::string lowered = word();
  std::string_view rest = lowered;
  TimeSum result{};
  if (rest.starts_with('(')) {
    const Time us = time_in("us");
    result = Wide{evaluate_fio_arithmetic(
                 rest, [&](std::string_view name) { return time_in(name) / us; })} *
             us;
  } else {
    const Wide number = take_whole_number(rest);
    result = number * (rest.empty() ? unit : time_in(rest));
  }
  if (result > longest_fio_time) throw InputError(quote(text_) + " is more than 50 days");
  return result;
}

std::vector<FioValue> FioValue::parts(std::string_view separators) const {
  std::vector<FioValue> parts;
  std::size_t begin = 0;
  for (const char separator : separators) {
    int depth = 0;
    for (std::size_t place = 0; place < text_.size(); ++place) {
      depth += static_cast<int>(text_[place] == '(') - static_cast<int>(text_[place] == ')');
      if (depth != 0 || text_[place] != separator) continue;
      parts.emplace_back(text_.substr(begin, place - begin), kb_base_);
      begin = place + 1;
    }
    if (!parts.empty()) break;
  }
  parts.emplace_back(text_.substr(begin), kb_base_);
  return parts;
}

std::vector<FioValue> FioValue::require_parts(std::string_view separators, std::size_t most) const {
  std::vector<FioValue> found = parts(separators);
  if (found.size() > most)
    throw InputError(fmt::format("{} has more than {} parts", quote(text_), most));
  if (std::ranges::all_of(found, &FioValue::empty)) throw InputError("it needs a value");
  return found;
}

std::array<FioValue, 2> FioValue::halves(char separator) const {
  const std::size_t place = std::min(text_.find(separator), text_.size());
  return {like(text_.substr(0, place)), like(text_.substr(std::min(place + 1, text_.size())))};
}

}  // namespace ssdtlm
