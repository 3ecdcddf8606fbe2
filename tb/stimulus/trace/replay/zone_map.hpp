#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "tb/stimulus/trace/replay/trace_scan.hpp"
#include "tb/stimulus/trace/replay/zone_walk.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// Where the zones of a trace lie in a zoned namespace. An address keeps its place in its zone.
class ZoneMap {
 public:
  /// Gives each request of one pass over the trace to its argument.
  using Pass = std::function<void(const std::function<void(const TraceRecord&)>&)>;

  /// Throws an InputError that names the first line that the drive would refuse, and why.
  ZoneMap(const TraceScan& scan, const Pass& pass, bool repeats, const Settings& settings,
          const DriveShape& shape);

  /// Sets the sectors of `request`. False if the scan saw nothing there.
  bool place(const TraceRecord& record, Request& request) const;
  /// Whether a write fills the trace's zone and not the drive's, so that a finish must follow it.
  [[nodiscard]] bool needs_finish(const TraceRecord& record) const {
    return record.op == HostOp::write && filling_lines_.contains(record.line);
  }
  [[nodiscard]] std::uint64_t finishes() const { return filling_lines_.size(); }
  [[nodiscard]] bool moves_addresses() const {
    return compacted_ || zone_sectors_ != drive_.zone_sectors;
  }
  [[nodiscard]] bool compacted() const { return compacted_; }

  void remark(TraceRemarks& remarks) const;

 private:
  void walk_through(const TraceScan& scan, const Pass& pass, ZoneWalk& walk);
  [[nodiscard]] std::string ways_out(const TraceScan& scan) const;
  void place_zones(const TraceScan& scan, const ZoneWalk& walk, const Settings& settings);

  ZoneLayout drive_;
  std::uint64_t zone_sectors_;  ///< Of the trace, as is the next.
  std::uint64_t capacity_;
  std::map<std::uint64_t, std::uint64_t> places_;  ///< The drive's zone for each of the trace's.
  std::set<std::uint64_t> filling_lines_;
  std::uint64_t begun_before_ = 0;
  bool compacted_ = false;
};

}  // namespace ssdtlm
