#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "firmware/hal/task.hpp"

namespace ssdtlm {

/// Lets one thread at a time wait for the appends that have begun, and not for later ones.
class AppendBarrier {
 public:
  /// Lives as long as an append.
  class UnderWay {
   public:
    explicit UnderWay(AppendBarrier& barrier) : barrier_(barrier), epoch_(barrier.epoch_) {
      ++barrier.appends_[epoch_];
    }
    UnderWay(const UnderWay&) = delete;
    UnderWay& operator=(const UnderWay&) = delete;
    ~UnderWay() {
      if (--barrier_.appends_[epoch_] == 0 && barrier_.waiter_ != nullptr) barrier_.waiter_->wake();
    }

   private:
    AppendBarrier& barrier_;
    unsigned epoch_;
  };

  void wait(Task& task) {
    const unsigned earlier = std::exchange(epoch_, 1 - epoch_);
    waiter_ = &task;
    task.wait_until({Stage::lock_wait, TrafficClass::host_write}, "the writes under way",
                    [&] { return appends_[earlier] == 0; });
    waiter_ = nullptr;
  }

 private:
  std::array<std::uint32_t, 2> appends_{};
  unsigned epoch_ = 0;
  Task* waiter_ = nullptr;
};

}  // namespace ssdtlm
