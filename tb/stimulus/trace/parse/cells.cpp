#include "tb/stimulus/trace/parse/cells.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include <boost/endian/conversion.hpp>

#include "tb/stimulus/trace/parse/numbers.hpp"

namespace ssdtlm {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr std::string_view no_break_space = "\xc2\xa0";

/// No blank, quote or part of a no-break space.
bool is_plain(char c) { return static_cast<signed char>(c) > '\''; }

std::string_view without_quotes(std::string_view cell) {
  for (bool unquoted = false;; unquoted = true) {
    while (!cell.empty() && is_blank(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    if (cell.starts_with(no_break_space)) cell.remove_prefix(no_break_space.size());
    if (cell.ends_with(no_break_space)) cell.remove_suffix(no_break_space.size());
    const bool quoted = cell.size() > 1 && cell.front() == cell.back() &&
                        (cell.front() == '"' || cell.front() == '\'');
    if (unquoted || !quoted) return cell;
    cell = cell.substr(1, cell.size() - 2);
  }
}

inline std::string_view bare_cell(const char* first, const char* end) {
  while (first != end && *first == ' ') ++first;
  const std::string_view cell(first, end);
  return cell.empty() || (is_plain(*first) && is_plain(end[-1])) ? cell : without_quotes(cell);
}

/// Eight characters from `at` on, the first in the lowest byte, and zeros past the end.
inline std::uint64_t eight_characters(std::string_view line, std::size_t at) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(line.data());
  if (at + 8 <= line.size()) return boost::endian::load_little_u64(bytes + at);
  if (line.size() >= 8) {
    return boost::endian::load_little_u64(bytes + line.size() - 8) >> 8 * (at + 8 - line.size());
  }
  std::uint64_t word = 0;
  for (std::size_t i = line.size(); i > at; --i) word = word << 8U | bytes[i - 1];
  return word;
}

/// The top bit of each byte that is `c`.
constexpr std::uint64_t places_of(char c, std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  constexpr std::uint64_t low_bits = 0x7f * ones;
  word ^= static_cast<unsigned char>(c) * ones;
  return ~(((word & low_bits) + low_bits) | word | low_bits);
}

}  // namespace

void Cells::split(std::string_view line, std::size_t most) {
  cells_.clear();
  const char separator = separator_;
  const bool by_blanks = separator == any_blanks;
  const char other_separator = by_blanks ? '\t' : separator;
  const char* start = line.data();
  bool in_quotes = false;
  for (std::size_t at = 0; at < line.size(); at += 8) {
    const std::uint64_t word = eight_characters(line, at);
    std::uint64_t marks =
        places_of(separator, word) | places_of(other_separator, word) | places_of('"', word);
    for (; marks != 0; marks &= marks - 1) {
      const char* const mark = line.data() + at + std::countr_zero(marks) / 8;
      if (*mark == '"') {
        in_quotes = !in_quotes;
      } else if (!in_quotes) {
        if (!by_blanks || mark != start) {
          cells_.push_back(bare_cell(start, mark));
          if (--most == 0) return;
        }
        start = mark + 1;
      }
    }
  }
  const char* const end = line.data() + line.size();
  if (!by_blanks || end != start) cells_.push_back(bare_cell(start, end));
}

std::size_t Cells::filled() const {
  std::size_t count = cells_.size();
  while (count > 0 && cells_[count - 1].empty()) --count;
  return count;
}

bool Cells::are_words() const {
  const auto numbers = std::ranges::count_if(cells_, looks_numeric);
  const auto words = std::ssize(cells_) - std::ranges::count(cells_, "") - numbers;
  return numbers < 3 && numbers < words && !looks_numeric((*this)[0]);
}

char separator_of(const std::vector<std::string>& lines) {
  // Commas come last, since they also mark decimals where another sign parts the cells.
  char best = any_blanks;
  std::ptrdiff_t most = 0;
  for (const char separator : {';', '\t', '|', ',', any_blanks}) {
    Cells cells(separator);
    const auto parted = std::ranges::count_if(lines, [&](const std::string& line) {
      cells.split(line);
      return cells.filled() > 2 && std::ranges::any_of(cells, looks_numeric);
    });
    if (parted > 2 * most) {
      most = parted;
      best = separator;
    }
  }
  return best;
}

std::string folded_name(std::string_view text) {
  std::string name(text);
  char* const first = name.data();
  char* end = first;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool no_break =
        text[at] == no_break_space[0] && text.substr(at).starts_with(no_break_space);
    if (no_break) ++at;
    if (!no_break && !is_blank(text[at])) {
      *end++ = ascii_lower(text[at]);
    } else if (end == first || end[-1] != ' ') {
      *end++ = ' ';
    }
  }
  name.resize(end - first);
  return name;
}

std::string plain_name(std::string_view text) {
  std::string name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = ascii_lower(text[at]);
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) name += c;
    if (text.substr(at).starts_with("µ") || text.substr(at).starts_with("μ")) name += 'u';
  }
  return name;
}

}  // namespace ssdtlm
