#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>

#include "hw/base/kernel/event_queue.hpp"
#include "tb/app/run/memory_estimate.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

/// Shows a terminal how far the run is, and stops it cleanly on SIGINT. A second signal
/// ends the process at once. A run that is about to use up the memory ends with an estimate.
class Progress final : public CompletionListener {
 public:
  explicit Progress(EventQueue& event_queue);
  ~Progress() override;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `requests` is zero if it is not known.
  void begin(std::string activity, std::uint64_t requests);
  void completed(const Completion& completion) override;

  [[nodiscard]] bool interrupted() const { return interrupted_; }
  /// Whether SIGINT has come, even if no request has completed since.
  [[nodiscard]] static bool signalled();

  /// Throws what has left the model; in place of a failed allocation, the estimate.
  [[noreturn]] void rethrow(const std::exception_ptr& failure) const;

 private:
  void look();
  void show();

  EventQueue& event_queue_;
  bool on_terminal_;
  void (*on_interrupt_)(int);  ///< The handler from before.
  bool shown_ = false;
  bool interrupted_ = false;
  std::string activity_;
  std::uint64_t requests_ = 0;
  std::uint64_t done_ = 0;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
  MemoryWatch memory_{{}};
};

}  // namespace ssdtlm
