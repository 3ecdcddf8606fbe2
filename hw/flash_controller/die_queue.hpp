#pragma once

#include <cstddef>
#include <cstdint>

#include "hw/base/util/fifo.hpp"
#include "hw/flash_controller/plane_set.hpp"
#include "hw/protocol/flash_op.hpp"

namespace ssdtlm {

/// The operations that wait for one die, oldest first. Under one-shot programs the first page of a
/// word line stands for all of it.
class DieQueue {
 public:
  static constexpr std::size_t none = ~std::size_t{0};

  [[nodiscard]] bool empty() const { return ops_.empty(); }
  [[nodiscard]] std::size_t size() const { return ops_.size(); }
  const FlashOp& operator[](std::size_t place) const { return *ops_[place]; }

  /// The place of the oldest read that a request waits for, or `none`.
  [[nodiscard]] std::size_t first_urgent_read() const {
    if (urgent_reads_ == 0) return none;
    std::size_t place = 0;
    while (!is_urgent_read(*ops_[place])) ++place;
    return place;
  }

  /// The same among those planes.
  [[nodiscard]] std::size_t first_urgent_read(PlaneSet planes) const {
    for (std::size_t place = 0, left = urgent_reads_; left != 0; ++place) {
      if (!is_urgent_read(*ops_[place])) continue;
      if (planes.contains(*ops_[place])) return place;
      --left;
    }
    return none;
  }

  /// The operations that have left before the oldest, since it became the oldest.
  [[nodiscard]] std::uint32_t overtakes() const { return overtakes_; }

  void add(FlashOp& op) {
    ops_.push(&op);
    urgent_reads_ += is_urgent_read(op) ? 1 : 0;
  }

  /// For a read that must be tried again, or an operation that was taken too early.
  void add_in_front(FlashOp& op) {
    add(op);
    ops_.pop_back();
    ops_.push_front(&op);
  }

  FlashOp& take(std::size_t place) {
    FlashOp& op = *ops_[place];
    urgent_reads_ -= is_urgent_read(op) ? 1 : 0;
    if (place == 0) {
      ops_.pop_front();
      overtakes_ = 0;
    } else {
      ops_.rerase(ops_.begin() + static_cast<std::ptrdiff_t>(place));
      ++overtakes_;
    }
    return op;
  }

 private:
  Fifo<FlashOp*> ops_;
  std::uint32_t urgent_reads_ = 0;
  std::uint32_t overtakes_ = 0;
};

}  // namespace ssdtlm
