#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <queue>
#include <vector>

namespace ssdtlm {

/// A priority queue for entries of which most are soon due. The earliest few are kept sorted in
/// front of a heap, so that such an entry comes and goes in a few steps.
template <class Entry>
class TimeQueue {
 public:
  [[nodiscard]] bool empty() const { return soon_size_ == 0; }
  [[nodiscard]] const Entry& top() const { return soon_[soon_size_ - 1]; }

  void push(const Entry& entry) {
    if (soon_size_ == soon_.size() || (!later_.empty() && entry > later_.top()))
      return push_beyond(entry);
    insert(entry);
  }

  void pop() {
    if (--soon_size_ == 0 && !later_.empty()) refill();
  }

 private:
  void insert(const Entry& entry) {
    std::size_t place = soon_size_++;
    for (; place != 0 && entry > soon_[place - 1]; --place) soon_[place] = soon_[place - 1];
    soon_[place] = entry;
  }

  [[gnu::noinline]] void push_beyond(Entry entry) {
    if (entry > soon_.front()) return later_.push(entry);
    later_.push(soon_.front());
    std::shift_left(soon_.begin(), soon_.end(), 1);
    --soon_size_;
    insert(entry);
  }

  [[gnu::noinline]] void refill() {
    soon_[soon_size_++] = later_.top();
    later_.pop();
  }

  std::array<Entry, 16> soon_{};  ///< The latest first, and all before any of `later_`.
  std::size_t soon_size_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> later_;
};

}  // namespace ssdtlm
