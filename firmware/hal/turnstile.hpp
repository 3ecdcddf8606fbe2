#pragma once

#include "firmware/hal/task.hpp"
#include "hw/base/util/fifo.hpp"

namespace ssdtlm {

/// A line of threads that wait, in order, for something that is in short supply.
class Turnstile {
 public:
  /// Returns when this thread is first in line and `available()` holds. It must take what it needs
  /// without blocking, and then call `signal` if some is left.
  template <class Condition>
  void pass(Task& task, Account stage, const char* reason, Condition available) {
    if (line_.empty() && available()) return;
    line_.push(&task);
    task.wait_until(stage, reason, [&] { return line_.front() == &task && available(); });
    line_.pop();
  }

  /// Lets the first in line look again.
  void signal() {
    if (!line_.empty()) line_.front()->wake();
  }

  [[nodiscard]] bool empty() const { return line_.empty(); }

 private:
  Fifo<Task*> line_;
};

}  // namespace ssdtlm
