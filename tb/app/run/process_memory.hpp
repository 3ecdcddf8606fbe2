#pragma once

#include <cstdint>
#include <filesystem>

namespace ssdtlm {

/// In bytes. Where the system does not tell, nothing is used and there is no end to what is left.
struct ProcessMemory {
  std::uint64_t used = 0;
  /// The least of what the machine, the control groups and `ulimit -v` still allow.
  std::uint64_t left = 0;

  /// `root` holds `proc` and `sys`.
  static ProcessMemory now(const std::filesystem::path& root = "/");
};

}  // namespace ssdtlm
