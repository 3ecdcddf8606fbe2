#pragma once

#include <string>
#include <vector>

#include "tb/stimulus/trace/replay/trace_scan.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// Where on the drive the addresses of a trace's devices lie.
class AddressMap {
 public:
  /// Throws an InputError with the size needed if the trace cannot be placed.
  AddressMap(TraceScan& scan, const Settings& settings, const DriveShape& shape);

  /// Sets the sectors of `request`. False if the scan saw nothing there.
  bool place(const TraceRecord& record, Request& request) const;

  /// "direct", "side-by-side", "compact" or "wrap".
  [[nodiscard]] const std::string& placement() const { return placement_; }
  [[nodiscard]] bool wraps() const { return wraps_; }

  /// In bytes; zero if addresses are used as they are.
  [[nodiscard]] std::uint64_t extent() const { return extent_ * sector_size; }

  /// The requests whose address changes. If the map wraps, only placing each one tells.
  [[nodiscard]] std::uint64_t requests_moved() const { return moved_; }

  void remark(TraceRemarks& remarks, std::uint64_t moved, std::uint64_t requests) const;

 private:
  /// Sectors of a device that move together.
  struct Piece {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::uint64_t target = 0;
  };

  void place_side_by_side(const TraceScan& scan);
  void compact(TraceScan& scan, const DriveShape& shape, bool may_shrink);
  void refuse_overhang(const TraceScan& scan) const;
  void wrap(const TraceScan& scan);

  std::uint64_t capacity_;  ///< In sectors, as are the next four.
  std::uint64_t extent_ = 0;
  std::uint64_t first_extent_ = 0;
  std::uint64_t span_ = 0;
  std::uint64_t occupied_ = 0;
  std::size_t devices_;
  std::vector<std::vector<Piece>> pieces_;  ///< By device.
  std::string placement_ = "direct";
  bool wraps_ = false;
  std::uint64_t moved_ = 0;
};

/// Whether `trace.address_policy` allows a trace's addresses to close up.
bool compacts_addresses(const Settings& settings);

/// The bytes of the extents that the trace touches.
std::uint64_t extent_bytes_touched(TraceScan& scan, const Settings& settings,
                                   const DriveShape& shape);

}  // namespace ssdtlm
