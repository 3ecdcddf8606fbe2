#pragma once

#include <array>
#include <csignal>

namespace ssdtlm {

inline constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};

/// From now on these signals end the process with a message, and a limit on the size of files fails
/// a write instead of killing it.
void explain_signals();

/// For a moment in which the files are not whole. Blocking would cover only one thread.
class StopSignalsIgnored {
 public:
  StopSignalsIgnored();
  ~StopSignalsIgnored();
  StopSignalsIgnored(const StopSignalsIgnored&) = delete;
  StopSignalsIgnored& operator=(const StopSignalsIgnored&) = delete;

 private:
  std::array<void (*)(int), stop_signals.size()> before_{};
};

}  // namespace ssdtlm
