#include "tb/stimulus/trace/parse/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr int most_digits = 25;  // Times the picoseconds of a second, still within 127 bits.

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<std::int8_t> read_exponent(std::string_view text) {
  std::int8_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

/// The usual spelling of a number: up to 19 digits, which cannot overflow. Eight are read at once.
inline bool read_plain_digits(std::string_view text, std::uint64_t& value) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  if (text.empty() || text.size() > std::numeric_limits<std::uint64_t>::digits10) return false;
  value = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    std::uint64_t word =
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(text.data())) ^
        '0' * ones;
    if (((word | (word + 6 * ones)) & 0xf0 * ones) != 0) return false;
    word = (word * 10 + (word >> 8U)) & 0x00ff'00ff'00ff'00ffU;
    word = (word * 100 + (word >> 16U)) & 0x0000'ffff'0000'ffffU;
    value = value * 100'000'000 + ((word * 10'000 + (word >> 32U)) & 0xffff'ffffU);
  }
  for (const char c : text) {
    if (!is_digit(c)) return false;
    value = value * 10 + static_cast<unsigned>(c - '0');
  }
  return true;
}

bool has_hex_prefix(std::string_view text) {
  return text.size() >= 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/// By character; 16 for what is no digit.
constexpr auto hex_digits = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(16);
  for (std::uint8_t digit = 0; digit < 16; ++digit) {
    values[static_cast<unsigned char>("0123456789abcdef"[digit])] = digit;
    values[static_cast<unsigned char>("0123456789ABCDEF"[digit])] = digit;
  }
  return values;
}();

[[noreturn]] void refuse_number(std::string_view text, std::string_view what,
                                std::string_view problem) {
  if (text.empty()) throw BadNumber(fmt::format("the {} is missing", what));
  throw BadNumber(fmt::format("the {} {} {}", what, quote(text), problem));
}

Wide power_of_ten(int exponent) {
  Wide power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

bool could_group_thousands(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return at >= 1 && at <= 3 && text.front() != '0' && (text.size() - at) % 4 == 0 &&
         looks_numeric(text) && text.find_first_of("eE") == std::string_view::npos;
}

/// The number `digits` / 10^`decimals`.
struct Decimal {
  Wide digits = 0;
  int decimals = 0;
};

Decimal read_decimal(std::string_view text, std::string_view what, bool decimal_comma) {
  if (!decimal_comma && could_group_thousands(text, ',')) {
    throw UnclearNumber(fmt::format(
        "the comma in the {} {} may group thousands or mark decimals; save the numbers without "
        "grouping, and with a decimal point",
        what, quote(text)));
  }
  Decimal number;
  int count = 0;
  bool in_fraction = false;
  std::string_view rest = text.substr(text.starts_with('+') ? 1 : 0);
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if ((rest.front() == '.' || rest.front() == ',') && !in_fraction) {
      in_fraction = true;
    } else if (!is_digit(rest.front())) {
      break;
    } else if (count < most_digits) {
      number.digits = number.digits * 10 + static_cast<unsigned>(rest.front() - '0');
      number.decimals += in_fraction ? 1 : 0;
      ++count;
    } else if (!in_fraction) {
      refuse_number(text, what, "is too large");
    }
  }
  std::optional<std::int8_t> exponent = 0;
  if (rest.starts_with('e') || rest.starts_with('E')) {
    exponent = read_exponent(rest.substr(rest.substr(1).starts_with('+') ? 2 : 1));
    rest = {};
  }
  if (count == 0 || !rest.empty() || !exponent) {
    refuse_number(text, what, "is not a number of zero or more, without grouping of thousands");
  }
  number.decimals -= *exponent;
  if (number.decimals < 0) {
    throw UnclearNumber(fmt::format(
        "the {} {} has lost its last digits, as when a spreadsheet rounds a long number; use the "
        "original file, or import the column as text",
        what, quote(text)));
  }
  return number.decimals > most_digits + 12 ? Decimal{} : number;
}

std::uint64_t read_unusual_whole(std::string_view text, std::string_view what) {
  if (could_group_thousands(text, '.')) {
    throw UnclearNumber(
        fmt::format("the point in the {} {} may group thousands; save the numbers without grouping",
                    what, quote(text)));
  }
  const Decimal number = read_decimal(text, what, false);
  const Wide divisor = power_of_ten(number.decimals);
  if (number.digits % divisor != 0) refuse_number(text, what, "is not a whole number");
  if (number.digits / divisor > std::numeric_limits<std::uint64_t>::max()) {
    refuse_number(text, what, "is too large");
  }
  return static_cast<std::uint64_t>(number.digits / divisor);
}

/// Plain digits with a point, the usual spelling, need no division of 128 bits.
std::optional<TraceTime> read_plain_time(std::string_view text, std::uint64_t unit) {
  std::uint64_t whole = 0;
  if (read_plain_digits(text, whole)) return TraceTime{whole} * unit;
  const std::size_t point = text.find('.');
  if (!read_plain_digits(text.substr(0, point), whole)) return std::nullopt;
  const TraceTime time = TraceTime{whole} * unit;
  std::uint64_t fraction = 0;
  for (const char c : text.substr(point + 1)) {
    if (!is_digit(c) || unit % 10 != 0) return std::nullopt;
    unit /= 10;
    fraction += unit * static_cast<unsigned>(c - '0');
  }
  return time + fraction;
}

}  // namespace

std::uint64_t parse_whole(std::string_view text, std::string_view what, std::uint64_t unit) {
  std::uint64_t count = 0;
  if (!read_plain_digits(text, count)) {
    count = has_hex_prefix(text) ? parse_hex(text, what) : read_unusual_whole(text, what);
  }
  const Wide value = Wide{count} * unit;
  if (value > std::numeric_limits<std::uint64_t>::max()) refuse_number(text, what, "is too large");
  return static_cast<std::uint64_t>(value);
}

std::string_view plain_whole(std::string_view text, std::string_view what, std::string& storage) {
  std::uint64_t value = 0;
  if (read_plain_digits(text, value) && (text.size() == 1 || text.front() != '0')) return text;
  return storage = std::to_string(parse_whole(text, what));
}

std::uint64_t parse_hex(std::string_view text, std::string_view what) {
  const std::string_view digits = text.substr(has_hex_prefix(text) ? 2 : 0);
  std::uint64_t value = 0;
  bool valid = !digits.empty();
  for (const char c : digits) {
    const unsigned digit = hex_digits[static_cast<unsigned char>(c)];
    valid &= digit < 16 && value >> 60U == 0;
    value = value << 4U | digit;
  }
  if (!valid) refuse_number(text, what, "is not a number in hex");
  return value;
}

TraceTime parse_time(std::string_view text, std::uint64_t unit, bool decimal_comma) {
  if (const auto plain = read_plain_time(text, unit)) return *plain;
  const Decimal number = read_decimal(text, "time", decimal_comma);
  const Wide divisor = power_of_ten(number.decimals);
  if (number.digits / divisor > std::numeric_limits<std::uint64_t>::max()) {
    refuse_number(text, "time", "is too large");
  }
  return static_cast<TraceTime>((number.digits * unit + divisor / 2) / divisor);
}

bool looks_numeric(std::string_view text) {
  if (has_hex_prefix(text)) return true;
  return std::ranges::any_of(text, is_digit) && std::ranges::all_of(text, [](char c) {
           return is_digit(c) || c == '.' || c == ',' || c == '+' || c == '-' || c == 'e' ||
                  c == 'E';
         });
}

}  // namespace ssdtlm
