#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "hw/base/timeline.hpp"
#include "tb/host/host_request.hpp"

namespace ssdtlm {

/// Shows a terminal how far the run is, and stops it cleanly on SIGINT. A second signal
/// ends the process at once.
class Progress final : public CompletionListener {
 public:
  explicit Progress(Timeline& timeline);
  ~Progress() override;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `requests` is zero if it is not known.
  void begin(std::string activity, std::uint64_t requests);
  void completed(const Completion& completion) override;

  [[nodiscard]] bool interrupted() const { return interrupted_; }

 private:
  void show();

  Timeline& timeline_;
  bool on_terminal_;
  void (*on_interrupt_)(int);  ///< The handler from before.
  bool shown_ = false;
  bool interrupted_ = false;
  std::string activity_;
  std::uint64_t requests_ = 0;
  std::uint64_t done_ = 0;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace ssdtlm
