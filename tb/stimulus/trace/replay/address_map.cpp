#include "tb/stimulus/trace/replay/address_map.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace ssdtlm {
namespace {

const ChoiceSetting address_policy_setting{
    {.key = "trace.address_policy",
     .initial = "compact",
     .choices = one_of({"compact", "wrap", "error"}),
     .description = "For a trace that exceeds the drive: compact closes the gaps between the "
                    "extents that it touches, wrap takes addresses modulo the capacity, and error "
                    "refuses it."}};

const SizeSetting extent_setting{
    {.key = "trace.extent",
     .initial = "auto",
     .min = "512B",
     .max = "1TiB",
     .word = "auto",
     .description = "The aligned pieces in which a trace's addresses move, in whole pages; auto is "
                    "the least multiple of a block and of a translation page's reach, or less if "
                    "only that fits."}};

/// In sectors.
std::uint64_t preferred_extent(const Settings& settings, const DriveShape& shape) {
  const std::uint64_t chosen = settings.get(extent_setting);
  if (chosen % shape.page_size != 0) {
    throw InputError(fmt::format("trace.extent: {} is not a multiple of the page size, {}",
                                 format_quantity(chosen, Dimension::size),
                                 format_quantity(shape.page_size, Dimension::size)));
  }
  if (chosen != 0) return chosen / sector_size;
  return std::lcm(shape.block_size, std::max<std::uint64_t>(shape.translation_reach, 1)) /
         sector_size;
}

/// The largest divisor that is still whole blocks or, from a block down, whole pages.
std::uint64_t next_smaller_extent(std::uint64_t extent, const DriveShape& shape) {
  const std::uint64_t block = shape.block_size / sector_size;
  const std::uint64_t parts = extent / (extent > block ? block : shape.page_size / sector_size);
  std::uint64_t factor = 2;
  while (parts % factor != 0) ++factor;
  return extent / factor;
}

std::string readable_sectors(std::uint64_t sectors) {
  return readable_size(saturated_bytes(sectors));
}

}  // namespace

AddressMap::AddressMap(TraceScan& scan, const Settings& settings, const DriveShape& shape)
    : capacity_(shape.capacity / sector_size), devices_(scan.devices.size()) {
  for (const TraceScan::Device& device : scan.devices) {
    pieces_.resize(std::max<std::size_t>(pieces_.size(), device.index + 1));
  }
  if (devices_ > 1) {
    extent_ = preferred_extent(settings, shape);
    placement_ = "side-by-side";
  }
  place_side_by_side(scan);
  if (span_ <= capacity_) return;

  const std::string policy = settings.get(address_policy_setting);
  placement_ = policy;
  if (policy == "error") {
    refuse_overhang(scan);
  } else if (policy == "wrap") {
    wrap(scan);
  } else {
    extent_ = preferred_extent(settings, shape);
    compact(scan, shape, settings.get(extent_setting) == 0);
  }
}

void AddressMap::place_side_by_side(const TraceScan& scan) {
  for (const TraceScan::Device& device : scan.devices) {
    const std::uint64_t base = span_ == 0 ? 0 : divide_up(span_, extent_) * extent_;
    pieces_[device.index] = {{0, device.end_sector, base}};
    if (base != 0) moved_ += device.requests;
    span_ = base + device.end_sector;
  }
}

void AddressMap::refuse_overhang(const TraceScan& scan) const {
  const auto past_end = std::ranges::find_if(scan.devices, [&](const TraceScan::Device& device) {
    return pieces_[device.index].front().target + device.end_sector > capacity_;
  });
  throw InputError(fmt::format(
      "{}, line {}: the request lies past the end of the drive, which holds {}; the trace needs "
      "{} ({} bytes), or another trace.address_policy than 'error'",
      scan.name, past_end->farthest_line, readable_sectors(capacity_), readable_sectors(span_),
      saturated_bytes(span_)));
}

void AddressMap::wrap(const TraceScan& scan) {
  wraps_ = true;
  const TraceRecord& longest = scan.longest_transfer;
  if (divide_up(longest.size, sector_size) <= capacity_) return;
  throw InputError(fmt::format("{}, line {}: the request needs {}, and the drive holds only {}",
                               scan.name, longest.line, readable_size(longest.size),
                               readable_sectors(capacity_)));
}

void AddressMap::compact(TraceScan& scan, const DriveShape& shape, bool may_shrink) {
  first_extent_ = extent_;
  Footprint extents = scan.footprint.coarsened(extent_);
  while (extents.sectors() > capacity_ && may_shrink && this->extent() > shape.page_size) {
    extent_ = next_smaller_extent(extent_, shape);
    extents = scan.footprint.coarsened(extent_);
  }
  if (extents.sectors() > capacity_) {
    throw InputError(fmt::format(
        "{}: the trace needs {} ({} bytes) in extents of {}, and the drive holds {}; use a larger "
        "drive, {}a part of the trace (trace.requests, trace.devices) or trace.address_policy=wrap",
        scan.name, readable_sectors(extents.sectors()), saturated_bytes(extents.sectors()),
        readable_sectors(extent_), readable_sectors(capacity_),
        may_shrink ? "" : "a smaller trace.extent, "));
  }
  moved_ = 0;
  for (const TraceScan::Device& device : scan.devices) {
    pieces_[device.index].clear();
    for (const SectorRun& run :
         std::ranges::equal_range(extents.runs(), device.index, {}, &SectorRun::device)) {
      pieces_[device.index].push_back({run.first, run.end, occupied_});
      if (occupied_ != run.first) moved_ += run.requests;
      occupied_ += run.end - run.first;
    }
  }
}

bool AddressMap::place(const TraceRecord& record, Request& request) const {
  if (record.device >= pieces_.size()) return false;
  const std::vector<Piece>& pieces = pieces_[record.device];
  const std::uint64_t first = record.first_sector();
  const std::uint64_t end = record.end_sector();
  auto piece = std::ranges::upper_bound(pieces, first, {}, &Piece::end);
  if (piece == pieces.end() || first < piece->first) return false;
  request.sector = piece->target + (first - piece->first);
  if (end > piece->end) {
    if (record.op != HostOp::trim) return false;
    // The pieces under a long trim lie next to each other on the drive.
    piece = std::prev(std::ranges::lower_bound(pieces, end, {}, &Piece::first));
  }
  std::uint64_t sectors =
      piece->target + (std::min(end, piece->end) - piece->first) - request.sector;
  if (wraps_) {
    // A request stays whole, so one that would cross the end stops there.
    sectors = std::min(sectors, capacity_);
    request.sector = std::min(request.sector % capacity_, capacity_ - sectors);
  }
  request.sectors = static_cast<std::uint32_t>(sectors);
  return true;
}

void AddressMap::remark(TraceRemarks& remarks, std::uint64_t moved, std::uint64_t requests) const {
  const std::string count = fmt::format("{} of {} requests moved", moved, requests);
  if (span_ <= capacity_) {
    if (devices_ < 2) return;
    remarks.notes.push_back(fmt::format("Its {} devices lie side by side in the first {}: {}.",
                                        devices_, readable_sectors(span_), count));
    return;
  }
  const std::string excess =
      fmt::format("The trace's addresses span {} on {} device(s) and the drive holds {}",
                  readable_sectors(span_), devices_, readable_sectors(capacity_));
  if (wraps_) {
    remarks.warnings.push_back(fmt::format(
        "{}, so they wrap around, and distinct addresses may coincide: {}.", excess, count));
    return;
  }
  remarks.warnings.push_back(
      fmt::format("{}, so it is compacted into {} by whole extents of {}: {}.", excess,
                  readable_sectors(occupied_), readable_sectors(extent_), count));
  if (extent_ == first_extent_) return;
  remarks.warnings.push_back(fmt::format(
      "Extents of {} do not fit, and smaller ones change the trace's locality: data that lay "
      "apart now shares blocks or translation pages. A larger drive avoids that.",
      readable_sectors(first_extent_)));
}

bool compacts_addresses(const Settings& settings) {
  return settings.get(address_policy_setting) == "compact";
}

std::uint64_t extent_bytes_touched(TraceScan& scan, const Settings& settings,
                                   const DriveShape& shape) {
  return saturated_bytes(scan.footprint.coarsened(preferred_extent(settings, shape)).sectors());
}

}  // namespace ssdtlm
