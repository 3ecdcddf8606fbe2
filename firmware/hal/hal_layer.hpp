#pragma once

#include <utility>

#include "firmware/hal/hal.hpp"

namespace ssdtlm {

/// Shows the firmware above it another flash than the one below, and passes all else on.
class HalLayer : public Hal {
 public:
  explicit HalLayer(Hal& below) : below_(below) {}

  void start(Duty duty, std::function<void(Task&)> job) final {
    below_.start(duty, std::move(job));
  }
  void set_alarm(Time at, std::function<void()> ring) final {
    below_.set_alarm(at, std::move(ring));
  }
  void cancel_alarm() final { below_.cancel_alarm(); }
  void pause(Task& task, Time duration) final { below_.pause(task, duration); }
  FlashOp& acquire_op() final { return below_.acquire_op(); }
  void release_op(FlashOp& op) final { below_.release_op(op); }
  void move_data(HostCommand& command, std::uint32_t sectors) final {
    below_.move_data(command, sectors);
  }
  void complete(HostCommand& command) final { below_.complete(command); }

 protected:
  Hal& below_;
};

}  // namespace ssdtlm
