#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "firmware/core/ftl.hpp"
#include "firmware/core/range_locks.hpp"

namespace ssdtlm {

/// Adjacent mapping units that one thread reads ahead.
struct ReadChunk {
  /// Whether it has the unit's present data, or is reading it.
  [[nodiscard]] bool holds(std::uint32_t unit) const {
    return unit - first < pieces.size() && pieces[unit - first].sectors != 0;
  }

  std::uint32_t first = 0;
  std::uint32_t end = 0;
  /// Empty until the thread has its range locked. A unit that is written later gets no sectors.
  std::vector<Piece> pieces;
  bool loaded = false;
  std::uint32_t users = 0;  ///< Its stream, its thread and the pieces of reads.
  std::vector<Task*> waiting;
};

/// The read cache's RAM, and the threads that fill it.
///
/// A thread locks its range as a host's read does. So it calls the scheme for no unit that is being
/// written, and a later write or trim begins only when the chunk is there to be invalidated.
class ReadAhead {
 public:
  ReadAhead(FirmwareContext& context, Ftl& source, RangeLocks& locks, std::uint32_t capacity);

  [[nodiscard]] std::uint32_t capacity() const { return capacity_; }
  [[nodiscard]] bool has_room(std::uint32_t units) const { return held_ + units <= capacity_; }

  /// Starts a thread for those units. The caller is a user of the chunk.
  ReadChunk& start(std::uint32_t first, std::uint32_t end);
  /// Blocks until a chunk that `holds` some unit is loaded. The wait takes on the stages of its
  /// thread.
  void await(Task& task, ReadChunk& chunk);
  void release(ReadChunk& chunk);

 private:
  void load(Task& task, ReadChunk& chunk);

  Hal& hal_;
  const IdleWatch& idle_;
  Ftl& source_;
  RangeLocks& locks_;
  std::uint32_t unit_sectors_;
  std::uint32_t capacity_;
  std::uint64_t held_ = 0;  ///< Units.
  std::deque<ReadChunk> chunks_;
  std::vector<ReadChunk*> vacant_;
  Signal held_signal_;
  std::uint64_t& units_read_;
  std::uint64_t& waits_;
};

}  // namespace ssdtlm
