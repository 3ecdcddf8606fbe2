#include "tb/stimulus/trace/replay/zone_map.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tb/stimulus/trace/replay/address_map.hpp"

namespace ssdtlm {
namespace {

const SizeSetting traced_zone_size{
    {.key = "trace.zone_size",
     .initial = "drive",
     .min = "4KiB",
     .max = "1TiB",
     .word = "drive",
     .description = "From one zone's start to the next on the drive that was traced. Each of its "
                    "zones is replayed in one of this drive's."}};

const SizeSetting traced_zone_capacity{
    {.key = "trace.zone_capacity",
     .initial = "auto",
     .min = "512B",
     .max = "1TiB",
     .word = "auto",
     .description = "What a zone held on the drive that was traced; auto is as much as both a "
                    "traced zone and one of this drive can. A zone that the trace fills is "
                    "finished if this drive's holds more."}};

std::uint64_t sectors_of(const Settings& settings, const SizeSetting& setting,
                         std::uint64_t otherwise) {
  const std::uint64_t bytes = settings.get(setting);
  if (bytes % sector_size != 0)
    throw InputError(fmt::format("{}: {} bytes are no whole sectors", setting.key(), bytes));
  return bytes == 0 ? otherwise : bytes / sector_size;
}

std::string exact_size(std::uint64_t sectors) {
  return format_quantity(sectors * sector_size, Dimension::size);
}

}  // namespace

ZoneMap::ZoneMap(const TraceScan& scan, const Pass& pass, bool repeats, const Settings& settings,
                 const DriveShape& shape)
    : drive_(shape.zones),
      zone_sectors_(sectors_of(settings, traced_zone_size, drive_.zone_sectors)),
      capacity_(sectors_of(settings, traced_zone_capacity, zone_sectors_)) {
  if (capacity_ > zone_sectors_) {
    throw InputError(fmt::format("trace.zone_capacity: {} is more than the zone's size, {}",
                                 exact_size(capacity_), exact_size(zone_sectors_)));
  }
  capacity_ = std::min<std::uint64_t>(capacity_, drive_.capacity_sectors);
  if (scan.devices.size() > 1) {
    throw InputError(fmt::format(
        "{}: it has {} devices, and a zoned namespace takes one. Choose it with trace.devices, in "
        "a flow for each; or set host_log.enabled=true for a trace of conventional drives",
        scan.name, scan.devices.size()));
  }

  ZoneWalk walk(zone_sectors_, capacity_, drive_);
  walk_through(scan, pass, walk);
  begun_before_ = walk.begun_before().count;
  if (begun_before_ != 0 && settings.holds("precondition.mode", "none")) {
    throw InputError(fmt::format(
        "{}, line {}: the trace begins in the middle of this zone, and precondition.mode=none "
        "leaves it empty; any other mode writes it up to there",
        scan.name, walk.begun_before().first_line));
  }
  if (repeats && walk.written_unreset().count != 0) {
    throw InputError(fmt::format(
        "{}, line {}: the trace writes this zone before it resets it, so trace.repeat would not "
        "find the zone as it was; begin the trace with a reset_all",
        scan.name, walk.written_unreset().first_line));
  }
  if (repeats) walk_through(scan, pass, walk);  // The zones that it leaves active count too.
  place_zones(scan, walk, settings);
}

void ZoneMap::walk_through(const TraceScan& scan, const Pass& pass, ZoneWalk& walk) {
  pass([&](const TraceRecord& record) {
    try {
      if (walk.follow(record) && capacity_ < drive_.capacity_sectors)
        filling_lines_.insert(record.line);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}, line {}: {}. {}", scan.name, record.line, error.what(), ways_out(scan)));
    }
  });
}

std::string ZoneMap::ways_out(const TraceScan& scan) const {
  std::string text;
  if (scan.zone_commands.count == 0) {
    text =
        "The namespace is zoned and the trace has no zone command; host_log.enabled=true turns a "
        "block trace into writes to zones. ";
    if (!scan.zone_caveat.empty()) text += scan.zone_caveat + " ";
  }
  if (scan.zone_step % (zone_sectors_ * sector_size) != 0) {
    text += fmt::format("The zones that it names lie multiples of {} apart. ",
                        format_quantity(scan.zone_step, Dimension::size));
  }
  return text + fmt::format(
                    "This drive's zones hold {} of {} (zns.zone_capacity); if the traced ones "
                    "differ, set trace.zone_size and trace.zone_capacity",
                    exact_size(drive_.capacity_sectors), exact_size(drive_.zone_sectors));
}

void ZoneMap::place_zones(const TraceScan& scan, const ZoneWalk& walk, const Settings& settings) {
  const std::uint64_t writable = drive_.zones - drive_.read_only;
  compacted_ = std::ranges::any_of(walk.zones(), [&](const auto& numbered) {
    return numbered.first >= (numbered.second.changed ? writable : drive_.zones);
  });
  if (compacted_ && (walk.zones().size() > writable || !compacts_addresses(settings))) {
    throw InputError(fmt::format(
        "{}: the trace uses {} zone(s), up to number {}, and the namespace has {} that can be "
        "written; {}",
        scan.name, walk.zones().size(), walk.zones().rbegin()->first, writable,
        walk.zones().size() > writable ? "use a larger drive, or a part of the trace"
                                       : "trace.address_policy=compact closes them up"));
  }
  for (const auto& [number, zone] : walk.zones())
    places_.emplace(number, compacted_ ? places_.size() : number);
}

bool ZoneMap::place(const TraceRecord& record, Request& request) const {
  const std::uint64_t first = record.first_sector();
  const auto found = places_.find(first / zone_sectors_);
  if (record.placement.all_zones) return true;
  if (found == places_.end()) {
    // Only a report may name a zone that the trace does not use.
    const std::uint64_t zone = first / zone_sectors_;
    request.sector = compacted_ || zone >= drive_.zones ? 0 : zone * drive_.zone_sectors;
    return record.op == HostOp::zone;
  }
  request.sector = found->second * drive_.zone_sectors;
  if (record.op == HostOp::zone) return true;
  request.sector += first % zone_sectors_;
  request.sectors = static_cast<std::uint32_t>(record.end_sector() - first);
  return true;
}

void ZoneMap::remark(TraceRemarks& remarks) const {
  remarks.notes.push_back(fmt::format("It uses {} zone(s) of {}, and begins in the middle of {}.",
                                      places_.size(), exact_size(zone_sectors_), begun_before_));
  if (compacted_) {
    remarks.warnings.push_back(fmt::format(
        "The trace's zones go up to number {} and the namespace has {}, so those that it uses are "
        "closed up.",
        places_.rbegin()->first, drive_.zones - drive_.read_only));
  }
  if (finishes() == 0) return;
  remarks.warnings.push_back(fmt::format(
      "The trace's zones hold {} and the drive's {}, so {} finish command(s) are added, which take "
      "time and fill flash; zns.zone_capacity avoids that.",
      exact_size(capacity_), exact_size(drive_.capacity_sectors), finishes()));
}

}  // namespace ssdtlm
