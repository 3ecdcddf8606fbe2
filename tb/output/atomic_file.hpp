#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ssdtlm {

/// An output file that appears whole or not at all.
///
/// It is written under a temporary name beside its target, which `commit` replaces. A target that
/// cannot be replaced, such as a pipe, a device or standard output, is written directly.
class AtomicFile {
 public:
  /// Throws an InputError if the place cannot be written, so that no run is wasted on it.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Both throw std::system_error when the disk is full, and leave an earlier file as it was.
  void write(std::string_view text);
  void commit();

  /// Whether `replace_start` works. On a pipe it does not.
  [[nodiscard]] bool seekable() const;
  /// Writes over the first bytes, for a header that is known only at the end.
  void replace_start(std::string_view text);

 private:
  int open_target();
  int open_temporary();
  void flush();
  void discard() noexcept;
  [[noreturn]] void fail();

  std::filesystem::path path_;
  std::filesystem::path target_;     ///< `path_` with its links followed.
  std::filesystem::path temporary_;  ///< Empty when the target is written directly.
  std::string buffer_;
  int descriptor_ = -1;
};

}  // namespace ssdtlm
