#include "tb/stimulus/trace/replay/trace_workload.hpp"

#include <optional>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/stimulus/trace/replay/address_map.hpp"
#include "tb/stimulus/trace/replay/zone_map.hpp"
#include "tb/stimulus/trace/trace_settings.hpp"

namespace ssdtlm {
namespace {

const CountSetting repeat_setting{
    {.key = "trace.repeat",
     .initial = "1",
     .min = "1",
     .max = "1000000",
     .description = "How many times the trace is replayed, each after one mean pause."}};

const CountSetting trace_depth_setting{
    {.key = "trace.queue_depth",
     .initial = "open",
     .max = "65536",
     .word = "open",
     .description = "Ignores the trace's times and keeps so many requests outstanding; with open, "
                    "each arrives at its time."}};

const FlagSetting use_handles_setting{
    {.key = "trace.use_handles",
     .initial = "true",
     .description = "Whether writes keep the placement handles and reclaim groups that the trace "
                    "gives them."}};

const FlagSetting send_invalid_setting{
    {.key = "trace.send_invalid",
     .initial = "false",
     .description = "Replays a trace as it is, even if it breaks the rules of zones or names an "
                    "unknown handle, so that the drive answers with a status."}};

void require_known_handles(const TraceScan& scan, const DriveShape& shape) {
  const FdpLayout& fdp = shape.fdp;
  for (const TraceRecord& write : {scan.highest_handle, scan.highest_group}) {
    const PlacementId id = write.placement.id;
    if (fdp.knows(id)) continue;
    throw InputError(fmt::format(
        "{}, line {}: the write names handle {}{}, and the namespace has {} handle(s) in {} "
        "reclaim group(s); trace.use_handles=false replays the trace without them",
        scan.name, write.line, id.handle,
        id.group == PlacementId::any_group ? "" : fmt::format(" in group {}", id.group),
        fdp.handles, fdp.groups));
  }
}

TraceStream::Pacing pacing_of(const Settings& settings) {
  return settings.get(trace_depth_setting) == 0 ? TraceStream::Pacing::as_set
                                                : TraceStream::Pacing::order_only;
}

class TraceWorkload final : public Workload {
 public:
  TraceWorkload(const Settings& settings, const DriveShape& shape)
      : settings_(settings),
        input_(TraceInput::from_file(settings.get(trace_file_setting))),
        depth_(settings.get32(trace_depth_setting)),
        repeat_(settings.get(repeat_setting)) {
    TraceStream stream(input_, settings_, pacing_of(settings_));
    TraceScan scan(stream, shape.page_size);
    pass_length_ = scan.requests;
    first_time_ = scan.first_time;
    if (depth_ == 0) fit_clock(scan, stream);
    fit_namespace(scan, shape);
    const bool must_count = zones_ ? zones_->moves_addresses() : map_->wraps();
    const std::uint64_t moved = (must_count ? count_moved()
                                 : zones_   ? 0
                                            : map_->requests_moved()) *
                                repeat_;

    remarks_ = stream.remarks();
    remark_on_replay(scan);
    if (zones_) zones_->remark(remarks_);
    if (map_) map_->remark(remarks_, moved, requests());
    facts_ = {{"hash", scan.hash},
              {"format", stream.reader().format().name},
              {"time_unit", stream.reader().time_unit().name},
              {"requests", requests()},
              {"requests_moved", moved},
              {"devices", scan.devices.size()},
              {"duration_s", trace_seconds(scan.duration)},
              {"footprint_bytes", saturated_bytes(scan.footprint.sectors())},
              {"placement", map_                  ? map_->placement()
                            : zones_->compacted() ? "compact"
                                                  : "direct"},
              {"extent_bytes", map_         ? map_->extent()
                               : must_count ? std::uint64_t{zone_sectors_} * sector_size
                                            : 0},
              {"bad_lines", stream.reader().bad_lines()},
              {"empty_requests", scan.empty_requests.count}};
  }

  bool next(Request& request) override {
    if (finish_) {
      request = *std::exchange(finish_, std::nullopt);
      return true;
    }
    if (pass_ == repeat_) return false;
    TraceRecord record;
    read(record, request);
    if (depth_ == 0) {
      const TraceTime arrival = period_ * pass_ + record.time - first_time_;
      request.arrival = Time{static_cast<std::uint64_t>(arrival)};
    }
    if (zones_ && zones_->needs_finish(record)) {
      finish_ = {.arrival = request.arrival,
                 .sector = request.sector - request.sector % zone_sectors_,
                 .op = HostOp::zone,
                 .placement = {.action = ZoneAction::finish}};
    }
    if (!stream_) ++pass_;
    return true;
  }

  void rewind() override {
    stream_.reset();
    finish_.reset();
    pass_ = 0;
  }

  [[nodiscard]] std::uint64_t requests() const override {
    return (pass_length_ + (zones_ ? zones_->finishes() : 0)) * repeat_;
  }
  [[nodiscard]] std::uint32_t queue_depth() const override { return depth_; }
  [[nodiscard]] std::vector<std::string> description() const override { return remarks_.notes; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return remarks_.warnings; }
  void describe_trace(nlohmann::ordered_json& trace) const override { trace = facts_; }

 private:
  void fit_namespace(TraceScan& scan, const DriveShape& shape) {
    const bool names_handles = scan.highest_handle.line + scan.highest_group.line != 0;
    keeps_handles_ = names_handles && settings_.get(use_handles_setting);
    const bool zoned = shape.zones.namespaces != 0;
    const bool checked = (zoned || keeps_handles_ || scan.zone_commands.count != 0) &&
                         !settings_.get(send_invalid_setting);
    if (checked && keeps_handles_) require_known_handles(scan, shape);
    if (checked && !zoned && scan.zone_commands.count != 0) {
      throw InputError(fmt::format(
          "{}, line {}: this is a command for zones, and the load's namespace has none. The trace "
          "needs a zoned one (zns.namespaces, flow.namespace) without host_log.enabled",
          scan.name, scan.zone_commands.first_line));
    }
    if (!checked || !zoned) {
      map_.emplace(scan, settings_, shape);
      return;
    }
    const auto pass = [&](const auto& take) {
      TraceStream stream(input_, settings_, pacing_of(settings_));
      for (TraceRecord record; stream.next(record);) {
        if (!record.is_empty_transfer()) take(record);
      }
    };
    zone_sectors_ = shape.zones.zone_sectors;
    zones_.emplace(scan, pass, repeat_ > 1, settings_, shape);
  }

  bool place(const TraceRecord& record, Request& request) const {
    if (record.op == HostOp::flush) return true;
    return zones_ ? zones_->place(record, request) : map_->place(record, request);
  }

  /// Opens a pass if none is open, and closes it after its last request.
  void read(TraceRecord& record, Request& request) {
    if (!stream_) {
      stream_.emplace(input_, settings_, pacing_of(settings_));
      left_in_pass_ = pass_length_;
    }
    bool found = stream_->next(record);
    while (found && record.is_empty_transfer()) found = stream_->next(record);
    request = {.op = record.op, .fua = record.fua, .placement = record.placement};
    if (!keeps_handles_) request.placement.id = {};
    if (!found || !place(record, request)) {
      throw InputError(input_.name() + ": the file changed while it was replayed");
    }
    if (--left_in_pass_ == 0) stream_.reset();
  }

  std::uint64_t count_moved() {
    std::uint64_t moved = 0;
    TraceRecord record;
    Request request;
    for (std::uint64_t i = 0; i < pass_length_; ++i) {
      read(record, request);
      if (request.sector != record.first_sector()) ++moved;
    }
    return moved;
  }

  void fit_clock(const TraceScan& scan, const TraceStream& stream) {
    TraceTime length = scan.duration;
    if (length <= longest_replay) {
      period_ = length + (scan.requests > 1 ? length / (scan.requests - 1) : 0);
      length += period_ * (repeat_ - 1);
    }
    if (length <= longest_replay) return;
    throw InputError(fmt::format(
        "{}: with times in {} the replay would last {}, and the simulated clock holds {}; {}. "
        "Check --time-unit, or shorten it with trace.max_gap, trace.time_scale, trace.until or "
        "trace.repeat",
        scan.name, stream.reader().time_unit().name, readable_span(length),
        readable_span(longest_replay), stream.longest_pause()));
  }

  void remark_on_replay(const TraceScan& scan) {
    if (repeat_ > 1) remarks_.notes.push_back(fmt::format("It is replayed {} times.", repeat_));
    if (depth_ > 0) {
      remarks_.notes.push_back(
          fmt::format("Its times are ignored, and {} request(s) are kept outstanding.", depth_));
    }
    if (scan.empty_requests.count > 0) {
      remarks_.warnings.push_back(
          fmt::format("{} request(s) of size 0, the first on line {}, are not replayed.",
                      scan.empty_requests.count, scan.empty_requests.first_line));
    }
  }

  Settings settings_;
  TraceInput input_;
  std::uint32_t depth_;
  std::uint64_t repeat_;
  std::uint64_t pass_length_ = 0;
  TraceTime first_time_ = 0;
  TraceTime period_ = 0;
  std::optional<AddressMap> map_;  ///< Or else the next.
  std::optional<ZoneMap> zones_;
  std::uint32_t zone_sectors_ = 0;  ///< Of the drive.
  bool keeps_handles_ = false;
  TraceRemarks remarks_;
  nlohmann::ordered_json facts_;

  std::optional<TraceStream> stream_;
  std::optional<Request> finish_;  ///< It comes next.
  std::uint64_t pass_ = 0;
  std::uint64_t left_in_pass_ = 0;
};

}  // namespace

bool has_trace(const Settings& settings) { return !settings.get(trace_file_setting).empty(); }

std::unique_ptr<Workload> make_trace_workload(const Settings& settings, const DriveShape& shape) {
  return std::make_unique<TraceWorkload>(settings, shape);
}

std::uint64_t trace_capacity_needed(const Settings& settings, const DriveShape& shape) {
  TraceStream stream(TraceInput::from_file(settings.get(trace_file_setting)), settings,
                     pacing_of(settings));
  TraceScan scan(stream, shape.page_size);
  return extent_bytes_touched(scan, settings, shape);
}

}  // namespace ssdtlm
