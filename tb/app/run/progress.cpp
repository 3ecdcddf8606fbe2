#include "tb/app/run/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

constexpr std::string_view clear_line = "\r\033[K";
constexpr std::chrono::milliseconds refresh_period{200};
constexpr std::uint64_t requests_per_look = 256;
constexpr std::uint64_t bar_width = 10;

volatile std::sig_atomic_t stop_requested = 0;

extern "C" void request_stop(int signal) {
  stop_requested = 1;
  std::signal(signal, SIG_DFL);
}

}  // namespace

Progress::Progress(EventQueue& event_queue)
    : event_queue_(event_queue),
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
  memory_ = MemoryWatch(ProcessMemory::now());
}

void Progress::completed(const Completion& /*completion*/) {
  if (signalled()) {
    interrupted_ = true;
    event_queue_.halt();
  }
  if (++done_ % requests_per_look == 0) look();
}

bool Progress::signalled() { return stop_requested != 0; }

void Progress::look() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_look_ < refresh_period) return;
  last_look_ = now;
  if (memory_.runs_out(ProcessMemory::now())) throw std::bad_alloc();
  if (on_terminal_) show();
}

void Progress::rethrow(const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(activity_ + ": " +
                             memory_.estimate(ProcessMemory::now(), done_, requests_));
  }
}

void Progress::show() {
  shown_ = true;
  if (requests_ == 0) {
    fmt::print(stderr, "{}{}: {} requests", clear_line, activity_, done_);
  } else {
    const std::string bar(std::min(bar_width * done_ / requests_, bar_width), '#');
    fmt::print(stderr, "{}[{:<{}}] {}: {}%, {} of {} requests, {} simulated", clear_line, bar,
               bar_width, activity_, 100 * done_ / requests_, done_, requests_,
               readable_time(event_queue_.now()));
  }
}

}  // namespace ssdtlm
