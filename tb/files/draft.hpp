#pragma once

#include <filesystem>

#include "tb/files/command_files.hpp"

namespace ssdtlm {

/// The new content of a file, open for writing. Unless it is put in place, it leaves no trace.
///
/// It has no name where the file system allows that, so that not even SIGKILL leaves it behind. A
/// target that cannot be replaced, such as a pipe, a device or standard output, is written
/// directly.
class Draft {
 public:
  /// Throws an InputError if the place cannot be written, or the command has another use for it.
  explicit Draft(std::filesystem::path path);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// The file that it will replace, with links followed. Empty if it is written directly.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// Gives it another target, on the same file system.
  void divert(const std::filesystem::path& target) { target_ = target; }

  /// Closes it under a temporary name. After this, a full disk does not stop `put_in_place`.
  void close();
  void put_in_place();

  /// Throws `errno` as a std::system_error that names the file.
  [[noreturn]] void fail() const;

 private:
  int open_target();
  int open_temporary();

  std::filesystem::path path_;
  OutputClaim claim_{path_};
  std::filesystem::path target_;
  std::filesystem::path temporary_;  ///< Empty while it has no name.
  int descriptor_ = -1;
};

}  // namespace ssdtlm
