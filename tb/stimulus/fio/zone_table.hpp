#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tb/stimulus/fio/plan.hpp"

namespace ssdtlm {

/// The zones from `first` up to `end`.
struct FioZoneRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool holds(std::uint32_t zone) const { return first <= zone && zone < end; }
  [[nodiscard]] std::uint32_t size() const { return end - first; }
  [[nodiscard]] std::uint32_t after(std::uint32_t zone) const {
    return zone + 1 == end ? first : zone + 1;
  }
};

/// What all threads with `zonemode=zbd` know of the zones of one file or device: the write
/// pointers, the *targets* that count towards `max_open_zones`, and who holds each zone's lock.
/// Threads go by their numbers in the crew.
class FioZoneTable {
 public:
  struct Zone {
    std::uint64_t written = 0;  ///< In bytes, with the writes that are in flight.
    std::size_t holder = 0;
    std::uint32_t holds = 0;
    std::optional<std::size_t> targeted_by;
    bool usable = true;  ///< It is neither read-only nor offline.
    bool reset_due = false;
  };
  enum class Knowledge : std::uint8_t { none, current, outdated };

  /// Makes room for a thread's file, and returns the zones that it addresses.
  FioZoneRange join(std::size_t thread, const FioJob& job, const FioFile& file);

  [[nodiscard]] const Zone& operator[](std::uint32_t zone) const { return zones_[zone]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(zones_.size()); }

  [[nodiscard]] Knowledge knowledge() const { return knowledge_; }
  void doubt() { knowledge_ = Knowledge::outdated; }
  /// The active zones that some thread writes become the targets.
  void learn(std::span<const ZoneDescriptor> report);
  /// The zones that reports have shown active, and that were thought full or empty.
  [[nodiscard]] std::uint64_t surprises() const { return surprises_; }

  void set_written(std::uint32_t zone, std::uint64_t bytes);
  void set_reset_due(std::uint32_t zone, bool due) { zones_[zone].reset_due = due; }
  /// Counts a write towards `zone_reset_frequency`, and says whether a reset is due.
  bool count_write(const FioJob& job, const FioFile& file);
  void restart_count() { writes_counted_ = 0; }

  /// The oldest first.
  [[nodiscard]] const std::vector<std::uint32_t>& targets() const { return targets_; }
  [[nodiscard]] std::size_t targets_of(std::size_t thread) const;
  void add_target(std::uint32_t zone, std::size_t thread);
  void drop_target(std::uint32_t zone);

  [[nodiscard]] bool is_held_by_another(std::uint32_t zone, std::size_t thread) const {
    return zones_[zone].holds != 0 && zones_[zone].holder != thread;
  }
  [[nodiscard]] bool is_idle() const { return holds_ == 0; }
  void hold(std::uint32_t zone, std::size_t thread);
  void release(std::uint32_t zone);
  /// It is called once, when a zone is next free.
  void await_release(std::function<void()> alert) { waiters_.push_back(std::move(alert)); }

 private:
  std::vector<Zone> zones_;
  std::vector<std::pair<std::size_t, FioZoneRange>> writers_;
  bool has_targets_ = false;
  std::vector<std::uint32_t> targets_;
  Knowledge knowledge_ = Knowledge::none;
  std::uint64_t surprises_ = 0;
  std::uint64_t capacity_ = 0;
  FioZoneRange counted_;  ///< The zones of `zone_reset_threshold`.
  std::uint64_t counted_bytes_ = 0;
  std::uint64_t writes_counted_ = 0;
  std::uint64_t holds_ = 0;
  std::vector<std::function<void()>> waiters_;
};

}  // namespace ssdtlm
