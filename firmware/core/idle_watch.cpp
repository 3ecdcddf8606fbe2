#include "firmware/core/idle_watch.hpp"

#include <utility>

namespace ssdtlm {
namespace {

const DurationSetting idle_time{
    {.key = "controller.idle_time",
     .initial = "1ms",
     .min = "1ns",
     .max = "3600s",
     .description = "How long the drive must be without a command before idle-time work begins."}};

}  // namespace

void IdleWatch::subscribe(std::function<void()> handler) {
  handlers_.push_back(std::move(handler));
  if (signal_) return;
  signal_ = environment_.signals.declare_flag("firmware.idle");
  periods_ = &environment_.statistics.counter(
      "controller.idle_periods", "Times that the host was silent for controller.idle_time.");
  delay_ = environment_.settings.get(idle_time);
}

void IdleWatch::last_command_issued() {
  last_issued_ = true;
  if (signal_) end_period();
}

void IdleWatch::set_alarm(Time now) {
  hal_.set_alarm(now + delay_, [this] {
    idle_ = true;
    ++*periods_;
    signal_->set(1);
    for (const auto& handler : handlers_) handler();
  });
}

void IdleWatch::end_period() {
  hal_.cancel_alarm();
  if (std::exchange(idle_, false)) signal_->set(0);
}

}  // namespace ssdtlm
