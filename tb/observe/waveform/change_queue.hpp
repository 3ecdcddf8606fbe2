#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hw/base/kernel/event_queue.hpp"
#include "tb/observe/waveform/wave_writer.hpp"
#include "tb/observe/waveform/window.hpp"
#include "tb/observe/waveform/write_behind.hpp"

namespace ssdtlm {

/// Takes changes that are known ahead of their time, and passes them to writers in order.
///
/// It collects a batch and then sorts what has become the past, which costs a fraction of a heap.
/// It holds no more than that batch and what still lies in the future.
class ChangeQueue {
 public:
  ChangeQueue(const EventQueue& event_queue, Window window)
      : event_queue_(event_queue), window_(window) {}

  /// Comes before the first change.
  void start(const WaveLayout& layout, std::vector<std::unique_ptr<WaveWriter>> writers);

  /// It withdraws the variable's changes for that time and later. `at` is not in the past.
  void change(std::uint32_t variable, Time at, std::uint64_t value) {
    if (at > window_.to) return;
    batch_[filled_] = {std::max(at, window_.from), value, variable};
    if (++filled_ == batch_.size()) write_before(event_queue_.now());
  }

  void commit(Time end, OutputSet& set);

 private:
  void write_before(Time limit);
  /// Moves the changes that still stand to the end of the batch, and returns the first one's place.
  std::size_t drop_withdrawn();
  void order_first_values();

  const EventQueue& event_queue_;
  Window window_;
  std::optional<WriteBehind> writers_;
  std::vector<WaveChange> batch_;  ///< In the order of the calls.
  std::size_t filled_ = 0;
  std::vector<WaveChange> due_;
  bool begun_ = false;
  // For each variable.
  std::vector<Time> withdrawn_from_;
  std::vector<std::uint64_t> written_;
};

}  // namespace ssdtlm
