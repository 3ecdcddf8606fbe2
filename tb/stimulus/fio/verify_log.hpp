#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "tb/stimulus/fio/pattern.hpp"

namespace ssdtlm {

/// The writes that a thread with `verify` has yet to read back. They come in the order of writing,
/// or, where they may overlap, only the latest and in the order of their addresses.
class FioVerifyLog {
 public:
  explicit FioVerifyLog(const FioThreadPlan& plan) {
    const FioJob& job = *plan.job;
    by_address_ = job.norandommap || job.softrandommap || job.skip != 0 || job.run_length > 1 ||
                  job.io_size.bytes > plan.size;
  }

  [[nodiscard]] std::size_t size() const { return writes_.size(); }

  void add(const FioRequest& write) {
    if (by_address_) {
      auto other = writes_.lower_bound(write.offset + write.bytes);
      while (other != writes_.begin() && (--other)->first + other->second.bytes > write.offset)
        other = writes_.erase(other);
    }
    writes_.emplace(by_address_ ? write.offset : added_++, write);
  }

  /// The read for the next write, which must not be `in_flight`.
  template <class InFlight>
  std::optional<FioRequest> take(InFlight in_flight) {
    auto write = writes_.begin();
    while (by_address_ && write != writes_.end() && in_flight(write->second)) ++write;
    if (write == writes_.end() || in_flight(write->second)) return std::nullopt;
    const FioRequest read{HostOp::read, write->second.offset, write->second.bytes};
    writes_.erase(write);
    return read;
  }

 private:
  bool by_address_ = false;
  std::uint64_t added_ = 0;
  std::map<std::uint64_t, FioRequest> writes_;
};

}  // namespace ssdtlm
