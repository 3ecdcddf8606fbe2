#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace ssdtlm {

/// As a separator, any run of spaces and tabs.
inline constexpr char any_blanks = ' ';

/// The cells of one line, without the blanks and quotes around them.
class Cells {
 public:
  explicit Cells(char separator) : separator_(separator) {}

  /// The line must outlive the use of its cells. Those after the first `most` are left out.
  void split(std::string_view line, std::size_t most = std::numeric_limits<std::size_t>::max());

  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] auto begin() const { return cells_.begin(); }
  [[nodiscard]] auto end() const { return cells_.end(); }

  /// Empty past the last cell.
  std::string_view operator[](std::size_t index) const {
    return index < cells_.size() ? cells_[index] : std::string_view{};
  }

  /// The size without the empty cells at the end, with which spreadsheets pad rows.
  [[nodiscard]] std::size_t filled() const;

  /// Whether these are words rather than a row of data, even a damaged one.
  [[nodiscard]] bool are_words() const;

 private:
  char separator_;
  std::vector<std::string_view> cells_;
};

/// The semicolon, tab, bar or comma that parts most of the lines, or else `any_blanks`.
char separator_of(const std::vector<std::string>& lines);

inline char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Compares in any letter case; `lower` is in lower case.
inline bool same_word(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, ascii_lower);
}

/// In lower case, with one space for each run of blanks.
std::string folded_name(std::string_view text);

/// Only the letters and digits, in lower case: "Time (us)" is "timeus".
std::string plain_name(std::string_view text);

}  // namespace ssdtlm
