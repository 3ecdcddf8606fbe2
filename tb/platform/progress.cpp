#include "tb/platform/progress.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

constexpr std::string_view clear_line = "\r\033[K";
constexpr std::chrono::milliseconds refresh_period{200};
constexpr std::uint64_t requests_per_look = 256;

volatile std::sig_atomic_t stop_requested = 0;

extern "C" void request_stop(int signal) {
  stop_requested = 1;
  std::signal(signal, SIG_DFL);
}

}  // namespace

Progress::Progress(Timeline& timeline)
    : timeline_(timeline),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      on_interrupt_(std::signal(SIGINT, request_stop)) {}

Progress::~Progress() {
  std::signal(SIGINT, on_interrupt_);
  if (shown_) std::fputs(clear_line.data(), stderr);
}

void Progress::begin(std::string activity, std::uint64_t requests) {
  activity_ = std::move(activity);
  requests_ = requests;
  done_ = 0;
}

void Progress::completed(const Completion& /*completion*/) {
  if (stop_requested != 0) {
    interrupted_ = true;
    timeline_.halt();
  }
  if (++done_ % requests_per_look == 0 && on_terminal_) show();
}

void Progress::show() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < refresh_period) return;
  last_shown_ = now;
  shown_ = true;
  if (requests_ == 0) {
    fmt::print(stderr, "{}{}: {} requests", clear_line, activity_, done_);
  } else {
    fmt::print(stderr, "{}{}: {}%, {} of {} requests, {} simulated", clear_line, activity_,
               100 * done_ / requests_, done_, requests_, readable_time(timeline_.now()));
  }
}

}  // namespace ssdtlm
