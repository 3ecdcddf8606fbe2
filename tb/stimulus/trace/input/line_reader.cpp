#include "tb/stimulus/trace/input/line_reader.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <xxhash.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {
namespace {

/// Nearly all lines are, and need no closer look.
bool is_ordinary(std::string_view line) {
  return !line.empty() && static_cast<signed char>(line.front()) >= '/' && line.front() != ';' &&
         line.back() > ' ';
}

std::string_view without_wrapping(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr char dos_end_of_file = '\x1a';
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  while (line.ends_with('\r') || line.ends_with(' ') || line.ends_with(dos_end_of_file)) {
    line.remove_suffix(1);
  }
  // Tabs stay, as they may part empty cells.
  while (line.starts_with(' ')) line.remove_prefix(1);
  // A spreadsheet that took a whole line for one cell saves it in quotes. Without this,
  // a comma-separated trace that has passed through one set for semicolons would be unreadable.
  if (line.starts_with('"') && line.find('"', 1) == line.size() - 1) {
    line = line.substr(1, line.size() - 2);
  }
  return line;
}

/// A spreadsheet writes a cell that it cannot show as "#N/A", "#DIV/0!" or "####". Taken for a
/// comment, a row that begins so would lose its request without a word.
bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::string_view cell = line.substr(0, line.find_first_of(" \t,;\""));
  const bool too_narrow =
      cell.size() > 2 && cell.find_first_not_of('#') == std::string_view::npos &&
      line.find_first_of("0123456789") == cell.size() + 1 && line[cell.size()] != ' ';
  return !too_narrow && cell != "#N/A" && !cell.ends_with('!') && !cell.ends_with('?');
}

template <class Step>
auto naming_file(const std::string& name, Step step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

LineReader::LineReader(const TraceInput& input)
    : name_(input.name()),
      source_(naming_file(name_, [&] { return input.open(); })),
      hash_(XXH3_createState(), &XXH3_freeState),
      buffer_(2 * max_trace_line) {
  if (XXH3_64bits_reset(hash_.get()) != XXH_OK) throw std::bad_alloc();
  refill();
  if (std::ranges::count(unread_, '\n') == 0) line_end_ = '\r';
}

bool LineReader::next(std::string_view& line) {
  while (next_raw(line)) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    while (line.starts_with(' ')) line.remove_prefix(1);
    if (!is_ordinary(line)) {
      line = without_wrapping(line);
      const std::size_t first = line.find_first_not_of(" \t,;\"");
      if (first == std::string_view::npos) continue;
      if (is_comment(line.substr(first))) {
        last_comment_ = line.substr(first + 1);
        continue;
      }
    }
    if (!line_is_ended_) unended_line_ = number_;
    return true;
  }
  return false;
}

bool LineReader::next_raw(std::string_view& line) {
  std::size_t end = unread_.find(line_end_);
  if (end == std::string_view::npos && unread_.size() <= max_trace_line) {
    refill();
    if (unread_.empty()) return false;
    end = unread_.find(line_end_);
    line_is_ended_ = end != std::string_view::npos;
  }
  ++number_;
  line = unread_.substr(0, end);
  if (line.size() > max_trace_line) {
    throw InputError(fmt::format("{}, line {}: the line is longer than the limit of {}", name_,
                                 number_, readable_size(max_trace_line)));
  }
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  return true;
}

bool LineReader::refill() {
  std::size_t filled = unread_.size();
  if (unread_.data() != buffer_.data()) std::ranges::copy(unread_, buffer_.begin());
  while (!ended_ && filled < buffer_.size()) {
    const std::span<char> room = std::span(buffer_).subspan(filled);
    const std::size_t got = naming_file(name_, [&] { return source_->read(room); });
    XXH3_64bits_update(hash_.get(), room.data(), got);
    filled += got;
    ended_ = got == 0;
  }
  unread_ = {buffer_.data(), filled};
  return !ended_;
}

void LineReader::check_ahead() {
  constexpr std::size_t beyond_any_block = 4U << 20U;
  for (std::size_t read = 0; read < beyond_any_block; read += buffer_.size()) {
    unread_ = {};
    refill();
  }
}

std::uint64_t LineReader::finish() {
  unread_ = {};
  while (refill()) unread_ = {};
  return XXH3_64bits_digest(hash_.get());
}

}  // namespace ssdtlm
