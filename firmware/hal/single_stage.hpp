#pragma once

#include "firmware/hal/task.hpp"

namespace ssdtlm {

/// While it lasts, all of a thread's time goes to one stage, its flash operations included.
class SingleStage {
 public:
  SingleStage(Task& task, Account account)
      : task_(task), whole_(task.breakdown()), account_(account) {
    task.settle();
    whole_.branch(account, part_);
    task.serve(task.request(), part_);
  }
  SingleStage(const SingleStage&) = delete;
  SingleStage& operator=(const SingleStage&) = delete;
  ~SingleStage() {
    whole_.absorb(account_, part_);
    task_.serve(task_.request(), whole_);
  }

 private:
  Task& task_;
  LatencyBreakdown& whole_;
  Account account_;
  LatencyBreakdown part_;
};

}  // namespace ssdtlm
