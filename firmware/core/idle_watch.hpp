#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "firmware/hal/hal.hpp"
#include "hw/base/environment.hpp"

namespace ssdtlm {

/// Tells background work when the host has been silent for `controller.idle_time`. The last
/// completion sets an alarm and the next command cancels it, so nothing polls.
class IdleWatch {
 public:
  IdleWatch(const Environment& environment, Hal& hal) : environment_(environment), hal_(hal) {}

  /// `handler` is called at the start of each idle period, and must not block. Only while the drive
  /// is being built.
  void subscribe(std::function<void()> handler);

  /// Whether an idle period lasts.
  explicit operator bool() const { return idle_; }

  [[nodiscard]] bool suspended() const { return suspended_; }
  /// No time may pass while preconditioning, so the drive is never idle then.
  void suspend(bool suspended) { suspended_ = suspended; }

  /// The host has issued its last command. Work ahead would serve no other, so no idle period lasts
  /// or begins from now on.
  void last_command_issued();
  [[nodiscard]] bool more_commands_may_come() const { return !last_issued_; }
  /// Whether that command has ended too.
  [[nodiscard]] bool load_ended() const { return last_issued_ && commands_ == 0; }

  void command_began() {
    if (commands_++ == 0 && signal_) end_period();
  }
  void command_ended(Time now) {
    if (--commands_ == 0 && signal_ && !suspended_ && !last_issued_) set_alarm(now);
  }

 private:
  void set_alarm(Time now);
  void end_period();

  Environment environment_;
  Hal& hal_;
  std::vector<std::function<void()>> handlers_;
  std::optional<Signal> signal_;  ///< From the first subscription on.
  std::uint64_t* periods_ = nullptr;
  Time delay_{};
  std::uint32_t commands_ = 0;
  bool idle_ = false;
  bool suspended_ = false;
  bool last_issued_ = false;
};

}  // namespace ssdtlm
