#include "hw/base/util/text.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

constexpr std::size_t longest_quote = 120;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string quote(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text.substr(0, longest_quote)) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7f) {
      quoted += fmt::format("\\x{:02x}", code);
    } else {
      quoted += c;
    }
  }
  return quoted + (text.size() > longest_quote ? "...'" : "'");
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  word = word.substr(0, longest_quote);
  std::string best;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    // A key given without its group, or in the wrong one, is near to the key that ends like it.
    const std::size_t dot = candidate.rfind('.');
    std::size_t distance = edit_distance(word, candidate);
    if (dot != std::string::npos) {
      const std::string_view leaf = word.substr(word.rfind('.') + 1);
      distance = std::min(distance, 2 + 2 * edit_distance(leaf, candidate.substr(dot + 1)));
    }
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string unknown_choice(std::string_view word, const std::vector<std::string>& choices) {
  return fmt::format("{} is not known; did you mean '{}'? The choices are {}", quote(word),
                     nearest(word, choices), join(choices, ", "));
}

}  // namespace ssdtlm
