#pragma once

// The rule for every command, and for the drives of a platform: no output replaces an input or
// another output, and a file whose name the user did not give is replaced or removed only if ssdtlm
// wrote it. scripts/ssdtlm/outputs.py has the same rule for the commands in Python.
//
// Readers call `note_input` and each `Draft` holds an `OutputClaim`, so a command need only open
// its files before it starts its work. Files count as the same under any spelling and through any
// link. Pipes and devices hold nothing to lose, and are exempt.

#include <filesystem>
#include <string>
#include <string_view>

namespace ssdtlm {

/// `kind` is what messages call it, such as "trace". Throws an InputError if it is an output.
void note_input(const std::filesystem::path& path, std::string_view kind);

/// For the start of a command: what its process has read before is no input of it.
void forget_inputs();

/// While it lives, the command means to replace or remove this file.
class OutputClaim {
 public:
  /// Throws an InputError if it is an input, or is claimed already.
  explicit OutputClaim(std::filesystem::path path);
  ~OutputClaim();
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Tells by a file's first bytes whether ssdtlm wrote it.
using Signature = bool (*)(std::string_view start);

/// Whether it is a regular file that begins so.
bool has_signature(const std::filesystem::path& path, Signature signature);
/// Whether it holds something that ssdtlm did not write.
bool is_foreign(const std::filesystem::path& path, Signature signature);
/// For an output whose name ssdtlm has chosen. Throws an InputError if it is foreign.
void refuse_foreign(const std::filesystem::path& path, Signature signature);

/// The absolute path with all links followed, even one to a file that does not exist yet.
std::filesystem::path real_path(const std::filesystem::path& path);

}  // namespace ssdtlm
