#include "tb/files/stop_signals.hpp"

#include <unistd.h>

#include <string_view>
#include <tuple>

namespace ssdtlm {
namespace {

/// A child that gets the signal too leaves the message to this process.
pid_t speaker = 0;

extern "C" void stop_with_message(int signal) {
  constexpr std::string_view message =
      "ssdtlm: error: stopped by a signal; no output file is left half written\n";
  if (getpid() == speaker) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void explain_signals() {
  speaker = getpid();
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : stop_signals) {
    if (std::signal(signal, stop_with_message) == SIG_IGN) std::signal(signal, SIG_IGN);  // nohup
  }
}

StopSignalsIgnored::StopSignalsIgnored() {
  for (std::size_t index = 0; index < before_.size(); ++index)
    before_[index] = std::signal(stop_signals[index], SIG_IGN);
}

StopSignalsIgnored::~StopSignalsIgnored() {
  for (std::size_t index = 0; index < before_.size(); ++index)
    std::signal(stop_signals[index], before_[index]);
}

}  // namespace ssdtlm
