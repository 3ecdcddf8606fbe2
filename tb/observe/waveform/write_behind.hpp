#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "tb/observe/waveform/wave_writer.hpp"

namespace ssdtlm {

/// Sorts batches of changes and writes them on a thread of its own, beside the simulation.
/// What a writer throws comes out of a later call.
class WriteBehind {
 public:
  using Batch = std::vector<WaveChange>;

  explicit WriteBehind(std::vector<std::unique_ptr<WaveWriter>> writers);

  /// Takes changes that are all later than the last batch's, and leaves a spare batch in their
  /// place. It waits while too many are queued.
  void hand_over(Batch& batch);

  void commit(Time end, OutputSet& set);

 private:
  void work(const std::stop_token& stop);
  /// Until no more than so many changes are still to write.
  void wait_for(std::unique_lock<std::mutex>& lock, std::size_t most_changes);

  std::vector<std::unique_ptr<WaveWriter>> writers_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> queued_;
  std::size_t unwritten_ = 0;
  std::vector<Batch> spare_;
  std::exception_ptr failure_;
  std::jthread worker_;  ///< Last, so that it ends before all that it uses.
};

}  // namespace ssdtlm
