#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tb/stimulus/trace/input/trace_input.hpp"

struct XXH3_state_s;

namespace ssdtlm {

/// The lines of a trace that hold something: not the blank ones, nor comments that begin with '#'.
class LineReader {
 public:
  explicit LineReader(const TraceInput& input);

  /// False at the end. The line has no blanks around it, and lasts until the next call.
  bool next(std::string_view& line);

  /// Of the line last given, from 1.
  [[nodiscard]] std::uint64_t number() const { return number_; }

  /// The latest comment that was passed over, without its '#'.
  [[nodiscard]] const std::string& last_comment() const { return last_comment_; }

  /// The number of a last line that was given and has no line end, or else 0.
  [[nodiscard]] std::uint64_t unended_line() const { return unended_line_; }

  /// Gives up on the lines, but first reads far enough to meet a checksum: a corrupt archive
  /// yields bad lines before it fails, and is the cause to report.
  void check_ahead();

  /// Reads on to the end, which checks an archive, and returns the XXH3 hash of the whole text.
  std::uint64_t finish();

 private:
  bool next_raw(std::string_view& line);
  bool refill();

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  std::shared_ptr<XXH3_state_s> hash_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::string last_comment_;
  char line_end_ = '\n';
  bool ended_ = false;
  bool line_is_ended_ = true;
  std::uint64_t number_ = 0;
  std::uint64_t unended_line_ = 0;
};

}  // namespace ssdtlm
