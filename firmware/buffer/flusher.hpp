#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "firmware/buffer/buffer_entries.hpp"
#include "firmware/core/gauge.hpp"
#include "firmware/core/index_lists.hpp"
#include "firmware/core/placement_handles.hpp"
#include "firmware/hal/scratch.hpp"
#include "firmware/hal/turnstile.hpp"

namespace ssdtlm {

/// The shares of the buffer between which it is written out.
struct Watermarks {
  /// Throws an InputError if both are given, and contradict each other.
  static Watermarks of(const Settings& settings);

  double low;
  double high;
};

/// Keeps the buffer's dirty entries in order, and writes them out to the scheme in the background:
/// a program unit to a thread, and enough threads to keep every plane busy.
///
/// Each dirty version takes a unit of room until it is in flash, so a unit that is overwritten
/// while it is being written out takes two.
class Flusher {
 public:
  Flusher(FirmwareContext& context, BufferEntries& entries, Ftl& scheme, std::uint32_t capacity);

  /// Blocks until there is room for a version, which the caller must then add without blocking.
  void wait_for_room(Task& task);
  /// The entry has been written to, and is now the most recently used.
  void written(BufferEntry& entry, PlacementId placement);
  /// Its dirty version is of no more use. The entry goes too, unless it is being written out.
  void discard(BufferEntry& entry);
  /// It is written out at once, whatever the watermarks say.
  void force(BufferEntry& entry);

  /// A pinned entry is not written out. One that is `leaving` must not be pinned.
  void pin(BufferEntry& entry);
  void unpin(BufferEntry& entry);
  [[nodiscard]] bool leaving(const BufferEntry& entry) const {
    return entry.writing != 0 || due(entry);
  }
  /// Blocks until the unit has no entry that is leaving.
  void wait_until_settled(Task& task, LogicalUnit unit);

  /// Blocks until all that is in the buffer now has been written out.
  void flush(Task& task);

  /// Starts a thread if there is work for one. The calls above leave that to their caller, so that
  /// a command's units leave together.
  void kick();

 private:
  /// Each lane has a list by use, from this one on.
  static constexpr std::uint32_t by_use = 1;
  static constexpr std::uint32_t urgent = 0;

  struct PendingFlush {
    Task* task;
    std::uint64_t last_version;
    std::uint64_t owed;
  };

  [[nodiscard]] bool due(const BufferEntry& entry) const {
    return entry.forced || entry.dirty <= flushed_version_;
  }
  static bool listed(const BufferEntry& entry) {
    return entry.dirty != 0 && entry.writing == 0 && entry.readers == 0;
  }
  /// Units of different lanes cannot share a page: they are for other dies, or of other handles.
  [[nodiscard]] std::uint32_t lane_of(const BufferEntry& entry) const {
    const std::uint32_t part = reserved_.part_of_address(raw(entry.unit));
    return handles_ == nullptr ? part : handles_->lane_of(entry.placement, part);
  }
  void enlist(const BufferEntry& entry);
  void delist(const BufferEntry& entry);
  void count_dirty(std::uint32_t dirty);
  [[nodiscard]] bool has_work() const;

  void work(Task& task);
  Piece take(BufferEntry& entry);
  /// The listed entry with the rest of a write that `piece` begins and that is no longer than a
  /// unit.
  BufferEntry* other_half(const Piece& piece);
  bool top_up(std::uint32_t pages, PlacementId id);
  void gather(Scratch<Piece>& pieces, std::uint32_t most_units, std::optional<std::uint32_t> lane);
  void write_batch(Task& task, std::uint32_t most_units, std::optional<std::uint32_t> lane = {});
  void fill_gaps(Task& task, Piece& piece);
  void finish(BufferEntry& entry);
  void release(std::uint64_t version);

  Hal& hal_;
  BufferEntries& entries_;
  Ftl& scheme_;
  std::uint32_t units_;
  std::uint32_t unit_sectors_;
  std::uint32_t batch_pages_;
  std::uint32_t batch_units_;
  bool pages_are_units_;
  ReservedDies reserved_;
  const PlacementHandles* handles_;
  std::uint32_t capacity_;
  std::uint32_t high_;
  std::uint32_t low_;
  std::uint32_t most_threads_;

  std::vector<std::uint32_t> by_lane_;  ///< The listed entries.
  IndexLists lists_;
  std::uint32_t lanes_with_batch_ = 0;
  std::uint32_t listed_ = 0;
  std::uint32_t dirty_ = 0;
  std::uint64_t versions_ = 0;
  std::uint64_t flushed_version_ = 0;  ///< A flush has asked for all up to this one.
  bool draining_ = false;              ///< On the way from the high watermark to the low.
  bool thread_starting_ = false;
  Turnstile writers_;
  std::vector<PendingFlush*> flushes_;
  std::vector<std::pair<LogicalUnit, Task*>> waiting_;

  Gauge used_;
  Gauge threads_;
  Cost write_out_;
  std::uint64_t& stalls_;
  std::uint64_t& units_written_;
  std::uint64_t& gaps_filled_;
};

}  // namespace ssdtlm
