#pragma once

#include <cstdint>
#include <map>

#include "tb/stimulus/trace/trace_record.hpp"

namespace ssdtlm {

/// Follows the write pointers through a trace, to find before a run what the drive would refuse.
/// A zone's first write tells how much it held when the trace began.
class ZoneWalk {
 public:
  struct Zone {
    std::uint64_t written = 0;  ///< In sectors.
    bool known = false;         ///< It has been written, finished or reset.
    bool full = false;
    bool opened = false;  ///< Explicitly.
    bool was_opened =
        false;  ///< Since its reset. A close then leaves it active, even without data.
    bool changed = false;

    [[nodiscard]] bool active() const { return !full && (was_opened || written != 0); }
  };

  /// The size and capacity of the trace's zones, in sectors, and the drive for its limits.
  ZoneWalk(std::uint64_t zone_sectors, std::uint64_t capacity_sectors, const ZoneLayout& drive)
      : zone_sectors_(zone_sectors), capacity_(capacity_sectors), drive_(drive) {}

  /// Returns whether the request fills its zone. Throws an InputError with the cause.
  bool follow(const TraceRecord& record);

  /// Those that the trace has touched, by their numbers.
  [[nodiscard]] const std::map<std::uint64_t, Zone>& zones() const { return zones_; }
  /// The first writes of zones that the trace has not reset before.
  [[nodiscard]] const LineTally& written_unreset() const { return written_unreset_; }
  /// Those of them that do not begin at their zone's start.
  [[nodiscard]] const LineTally& begun_before() const { return begun_before_; }

 private:
  Zone& zone_at(std::uint64_t sector);
  Zone& zone_named_by(const TraceRecord& record);
  void read(const TraceRecord& record);
  bool write(const TraceRecord& record);
  void manage(const TraceRecord& record);
  void act(Zone& zone, ZoneAction action);
  void require_resources(const Zone& zone);
  void change(Zone& zone, const Zone& to);

  std::uint64_t zone_sectors_;
  std::uint64_t capacity_;
  ZoneLayout drive_;
  std::map<std::uint64_t, Zone> zones_;
  bool all_were_reset_ = false;
  std::uint64_t active_ = 0;
  std::uint64_t most_active_ = 0;
  std::uint64_t opened_ = 0;
  LineTally written_unreset_;
  LineTally begun_before_;
};

}  // namespace ssdtlm
