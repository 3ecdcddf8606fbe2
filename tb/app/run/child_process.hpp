#pragma once

#include <functional>
#include <string>

namespace ssdtlm {

struct ChildReport {
  std::string text;
  int signal = 0;  ///< That killed it, or zero.
};

/// Runs `body` in a copy of this process, which may simulate or crash, and returns what that wrote
/// to the descriptor `pipe`. An exception only ends the copy.
ChildReport run_in_child(const std::function<void(int pipe)>& body);

}  // namespace ssdtlm
