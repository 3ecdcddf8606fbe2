// Windows event traces as CSV, such as Microsoft's Exchange and LiveMaps. A header block names
// the fields of each kind of event. A disk event is logged when it completes, so the request
// arrived its elapsed time earlier.

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {
namespace {

std::optional<std::size_t> place_of_field(const Cells& cells, std::string_view field) {
  const auto found = std::ranges::find(cells, field, plain_name);
  if (found == cells.end()) return std::nullopt;
  return static_cast<std::size_t>(found - cells.begin());
}

bool is_header_of(std::string_view event, const Cells& cells) {
  return std::ranges::any_of(cells, [&](auto cell) { return same_word(cell, event); }) &&
         place_of_field(cells, "timestamp");
}

class EtwParser final : public LineParser {
 public:
  EtwParser(const TraceSample& sample, const Settings& settings)
      : cells_(separator_of(sample.lines)), unit_(chosen_time_unit(settings, in_microseconds)) {}

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override {
    cells_.split(line, cells_needed_);
    if (same_word(cells_[0], "beginheader")) cells_needed_ = every_cell;
    const auto event = std::ranges::find_if(
        events_, [&](const Event& known) { return same_word(cells_[known.kind], known.name); });
    const bool may_be_header = cells_needed_ == every_cell ||
                               (event != events_.end() && !looks_numeric(cells_[event->time]));
    if (may_be_header && read_header(line)) return false;
    if (event == events_.end()) {
      if (std::ranges::any_of(cells_, looks_numeric)) ++other_events_;
      return false;
    }
    if (cells_needed_ == every_cell) cells_needed_ = last_needed_cell() + 1;
    record.op = event->op;
    record.time = read_time(event->time) - read_time(event->elapsed);
    if (record.op != HostOp::flush) {
      record.offset = parse_whole(cells_[event->offset], "offset");
      record.size = parse_whole(cells_[event->size], "size");
    }
    device = plain_whole(cells_[event->disk], "disk number", device_);
    return true;
  }

  [[nodiscard]] TimeUnit time_unit() const override { return unit_; }

  void remark(TraceRemarks& remarks) const override {
    remarks.notes.push_back(fmt::format(
        "A request arrives at its event's time less its elapsed time; {} other event(s) are "
        "passed over.",
        other_events_));
  }

 private:
  /// With the usual places of its fields, for a file that lacks the header block.
  struct Event {
    std::string_view name;
    HostOp op;
    std::size_t elapsed = 7, disk = 8, offset = 5, size = 6, kind = 0, time = 1;
  };

  static constexpr std::size_t every_cell = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] TraceTime read_time(std::size_t place) const {
    return parse_time(cells_[place], unit_.picoseconds);
  }

  [[nodiscard]] std::size_t last_needed_cell() const {
    std::size_t last = 0;
    for (const Event& e : events_) {
      last = std::max({last, e.elapsed, e.disk, e.offset, e.size, e.kind, e.time});
    }
    return last;
  }

  /// False if the line does not name the fields of a disk event.
  bool read_header(std::string_view line) {
    cells_.split(line);
    const auto place_of = [&](std::string_view field) {
      const auto place = place_of_field(cells_, field);
      if (!place) throw InputError(fmt::format("the header lacks '{}'", field));
      return *place;
    };
    for (Event& event : events_) {
      if (!is_header_of(event.name, cells_)) continue;
      cells_needed_ = every_cell;
      event.kind = place_of(event.name);
      event.time = place_of("timestamp");
      event.elapsed = place_of("elapsedtime");
      event.disk = place_of("disknum");
      if (event.op == HostOp::flush) return true;
      event.offset = place_of("byteoffset");
      event.size = place_of("iosize");
      return true;
    }
    return false;
  }

  Cells cells_;
  std::size_t cells_needed_ = every_cell;  ///< Fewer once the events begin, as lines are long.
  TimeUnit unit_;
  std::array<Event, 3> events_{{{"diskread", HostOp::read},
                                {"diskwrite", HostOp::write},
                                {"diskflush", HostOp::flush, 5, 6}}};
  std::string device_;
  std::uint64_t other_events_ = 0;
};

bool has_etw_events(const TraceSample& sample, const Settings& /*settings*/) {
  Cells cells(separator_of(sample.lines));
  return std::ranges::any_of(sample.lines, [&](std::string_view line) {
    const std::string first = plain_name(line.substr(0, line.find_first_of(",;\t")));
    cells.split(line);
    return first == "beginheader" || first == "diskread" || first == "diskwrite" ||
           is_header_of("diskread", cells) || is_header_of("diskwrite", cells);
  });
}

const Registration<TraceFormat> etw_format{
    {.name = "etw",
     .description =
         "Windows ETW CSV (Exchange, LiveMaps): DiskRead, DiskWrite and DiskFlush events",
     .make_parser = make_line_parser<EtwParser>,
     .has_signature = has_etw_events,
     .time_unit_varies = true}};

}  // namespace
}  // namespace ssdtlm
