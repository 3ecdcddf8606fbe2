#include "tb/stimulus/trace/write/trace_writer.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/zone_commands.hpp"

namespace ssdtlm {
namespace {

/// No such name needs quotes, or is a formula to a spreadsheet.
bool is_safe_name(std::string_view name) {
  return !name.starts_with('-') && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./:").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

/// "3" of "hm:3" or of "device3.img".
std::string_view last_digits_of(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  name = name.substr(0, name.find_last_of(digits) + 1);
  return name.substr(name.find_last_not_of(digits) + 1);
}

}  // namespace

TraceWriter::TraceWriter(const OutputFormat& format, Droppable droppable, Sink sink,
                         bool with_handles)
    : format_(format),
      droppable_(droppable),
      sink_(std::move(sink)),
      with_handles_(with_handles && !format.header_with_handles.empty()),
      text_(with_handles_ ? format.header_with_handles : format.header) {}

void TraceWriter::require_droppable(const TraceRecord& record) const {
  const bool loses_trims = !format_.has_trim_and_flush && !droppable_.trims;
  const bool loses_flushes = !format_.has_trim_and_flush && !droppable_.flushes;
  const auto refuse = [&](std::string_view what, std::string_view word) {
    throw InputError(fmt::format(
        "{} cannot hold the {}{}; give --to native to keep everything, or --drop {} to leave such "
        "out (--drop takes any of trims,flushes,fua,zones,handles)",
        format_.name, what, record.line == 0 ? "" : fmt::format(" of line {}", record.line), word));
  };
  if (record.placement.id != PlacementId{} && !with_handles_ && !droppable_.handles)
    refuse("placement handle", "handles");
  if (record.is_for_zones() && !format_.has_zones) {
    if (!droppable_.zones) refuse("zone " + operation_name(record.op, record.placement), "zones");
  } else if (record.op == HostOp::trim) {
    if (loses_trims) refuse("trim", "trims");
  } else if (record.op == HostOp::flush) {
    if (loses_flushes) refuse("flush", "flushes");
  } else if (record.fua && !format_.has_fua && !droppable_.fua) {
    refuse("FUA flag", "fua");
  }
}

void TraceWriter::write(TraceRecord record, std::string_view device) {
  require_droppable(record);
  if (!format_.has_trim_and_flush && (record.op == HostOp::trim || record.op == HostOp::flush)) {
    ++left_out_;
    return;
  }
  if (record.is_for_zones() && !format_.has_zones) {
    ++lost_zone_commands_;
    return;
  }
  fit_to_format(record);
  const WrittenDevice& written_device = device_called(device, record);
  (with_handles_ ? format_.request_with_handle : format_.request)(text_, record, written_device);
  if (record.op == HostOp::trim && trims_++ == 0 && !format_.trims_need.empty()) {
    // fio ignores what follows a line's last field, but objects to a line that is only a comment.
    text_.insert(text_.size() - 1, " # trims need " + format_.trims_need);
  }
  sink_(text_);
  text_.clear();
  last_ = record;
  ++written_;
}

void TraceWriter::fit_to_format(TraceRecord& record) {
  if (record.op == HostOp::zone) record.size = 0;
  if (record.placement.id != PlacementId{} && !with_handles_) ++lost_handles_;
  if (record.fua && !format_.has_fua) ++lost_fua_;
  if (record.time % format_.tick != 0) ++rounded_times_;
  record.time = (record.time + format_.tick / 2) / format_.tick;
  if ((format_.offsets_in_sectors && record.offset % sector_size != 0) ||
      (format_.sizes_in_sectors && record.size % sector_size != 0)) {
    ++widened_;
    if (record.size > 0) record.size = (record.end_sector() - record.first_sector()) * sector_size;
    record.offset = record.first_sector() * sector_size;
  }
}

const WrittenDevice& TraceWriter::device_called(std::string_view name, const TraceRecord& record) {
  if (const auto known = devices_.find(name); known != devices_.end()) return known->second;
  std::uint32_t own = 0;
  const std::string_view digits = last_digits_of(name);
  const bool numbered =
      std::from_chars(digits.data(), digits.data() + digits.size(), own).ec == std::errc{};
  WrittenDevice device{.number = own};
  if (!numbered || numbers_.contains(own)) {
    device.number = numbers_.empty() ? 0 : *numbers_.rbegin() + 1;
  }
  numbers_.insert(device.number);
  // Files whose names differ only in letter case must not be read back as one device.
  const bool keeps_name =
      digits != name && is_safe_name(name) && folded_names_.insert(folded_name(name)).second;
  device.name = keeps_name ? std::string(name) : std::to_string(device.number);
  if (format_.open_device != nullptr) format_.open_device(text_, record, device);
  return devices_.emplace(name, device).first->second;
}

std::vector<std::string> TraceWriter::finish() {
  if (format_.close_device != nullptr) {
    for (const auto& [name, device] : devices_) format_.close_device(text_, last_, device);
  }
  sink_(text_);
  std::vector<std::string> warnings;
  const auto warn = [&](std::uint64_t count, const std::string& loss) {
    if (count > 0) warnings.push_back(fmt::format("In {}, {} {}.", format_.name, count, loss));
  };
  warn(left_out_, "trim(s) and flush(es) are left out");
  if (!format_.trims_need.empty()) warn(trims_, "trim(s) need " + format_.trims_need);
  warn(lost_zone_commands_, "zone command(s) and append(s) are left out");
  warn(lost_handles_, "write(s) lose their placement handle");
  warn(lost_fua_, "request(s) lose their FUA flag");
  warn(rounded_times_, "time(s) are rounded to " + readable_time(Time{format_.tick}));
  warn(widened_, "request(s) are widened to whole sectors");
  return warnings;
}

}  // namespace ssdtlm
